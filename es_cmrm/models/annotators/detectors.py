"""A detector for each word: one feature map, and a column of weights."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import expit, logit

from es_cmrm.arrays import Floats, Ints
from es_cmrm.models.evidence import Evidence
from es_cmrm.models.pictures import Pictures

KERNEL_WIDTH = 2.5
_NEWTON_STEPS = 30


def kernel(vectors: Floats, landmarks: Floats) -> Floats:
    """(pictures, landmarks): exp(γ·(cos - 1)), for unit vectors."""
    return _kernel_at(vectors @ landmarks.T)


def _kernel_at(cosines: Floats) -> Floats:
    values = KERNEL_WIDTH * cosines
    values -= KERNEL_WIDTH
    np.exp(values, out=values)
    return values


@dataclass(frozen=True)
class Detectors:
    """landmarks: (landmarks, dimensions). weights: (landmarks, words).

    offsets: (words,), for detectors whose outputs are log-odds.
    """

    landmarks: Floats
    weights: Floats
    offsets: Floats | None = None

    def scores(self, pictures: Pictures) -> Floats:
        """(pictures, words): each word's expected weight."""
        outputs: Floats = _kernel_at(pictures.cosines(self.landmarks)) @ self.weights
        return np.maximum(outputs, 0) if self.offsets is None else expit(outputs + self.offsets)


@dataclass(frozen=True)
class Fit:
    """Detectors, and a way to score their training rows as if each one's group were unseen."""

    detectors: Detectors
    held_out: Callable[[Ints], Floats]


class Solver(Protocol):
    """A way to find detectors' weights."""

    def fits(self, vectors: Floats, evidence: Evidence, groups: Ints) -> Iterator[Fit]:
        """One fit for each setting worth validating, in an order where quality has one peak.

        Rows come in the order in which they should become landmarks. `groups` is (pictures,):
        copies of a picture share a number.
        """


def platt(margins: Floats, evidence: Evidence) -> tuple[Floats, Floats]:
    """Each (words,): a and b such that expit(a·margin + b) is a word's expected weight.

    margins: (pictures, words), held out. Few examples leave a near 1/deviation.
    """
    middle, spread = margins.mean(axis=0), np.maximum(margins.std(axis=0), 1e-6)
    z, targets = (margins - middle) / spread, evidence.weights.toarray()
    totals, moments = targets.sum(axis=0), (targets * z).sum(axis=0)
    a, b = np.zeros_like(totals), logit((totals + 0.5) / (len(z) + 1))
    for _ in range(_NEWTON_STEPS):
        p = expit(a * z + b)
        curve = p * (1 - p)
        da, db = (p * z).sum(axis=0) - moments + a - 1, p.sum(axis=0) - totals
        aa, ab, bb = (
            (curve * z**2).sum(axis=0) + 1,
            (curve * z).sum(axis=0),
            curve.sum(axis=0) + 0.1,
        )
        steps = np.array([bb * da - ab * db, aa * db - ab * da]) / (aa * bb - ab**2)
        steps /= np.maximum(np.abs([2 * steps[0], steps[1]]).max(axis=0), 1)
        # A detector that its held-out pictures do not bear out is muted, never turned upside down.
        a, b = np.maximum(a - steps[0], 0.01), b - steps[1]
    return a / spread, b - a * middle / spread
