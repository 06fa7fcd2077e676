"""A detector for each word: one feature map, and a column of weights."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from es_cmrm.arrays import Floats, Ints
from es_cmrm.models.annotator import Pictures
from es_cmrm.models.evidence import Evidence

KERNEL_WIDTH = 2.5


def kernel(vectors: Floats, landmarks: Floats) -> Floats:
    """(pictures, landmarks): exp(γ·(cos - 1)), for unit vectors."""
    values = (KERNEL_WIDTH * vectors) @ landmarks.T
    values -= KERNEL_WIDTH
    np.exp(values, out=values)
    return values


@dataclass(frozen=True)
class Detectors:
    """landmarks: (landmarks, dimensions). weights: (landmarks, words)."""

    landmarks: Floats
    weights: Floats

    def scores(self, pictures: Pictures) -> Floats:
        """(pictures, words): each word's expected weight."""
        return np.maximum(kernel(pictures.vectors, self.landmarks) @ self.weights, 0)


@dataclass(frozen=True)
class Fit:
    """Detectors, and a way to score their training rows as if each one's group were unseen."""

    detectors: Detectors
    held_out: Callable[[Ints], Floats]


class Solver(Protocol):
    """A way to find detectors' weights."""

    def fits(self, vectors: Floats, evidence: Evidence, groups: Ints) -> Iterator[Fit]:
        """One fit for each setting that is worth validating, in an order where quality has one peak.

        Rows come in the order in which they should become landmarks. `groups` is (pictures,):
        copies of a picture share a number.
        """
