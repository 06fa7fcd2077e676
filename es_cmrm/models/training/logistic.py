"""Fit text detectors: first how far to trust each word's text, then what its examples add."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from es_cmrm.arrays import Floats
from es_cmrm.models.annotators.text import TextDetectors
from es_cmrm.models.evidence import Evidence
from es_cmrm.models.open.space import TextSpace
from es_cmrm.models.pictures import Pictures

PENALTY = 90.0
PLAUSIBLE = 1.2
"""The standard score from which a word with no example is stored."""
MOST_PICTURES = 10_000
_WORDS_AT_A_TIME = 512
_STEPS = 12
# A word is about as likely right as wrong at this standard score, so priors are stated there.
_PIVOT = 3.0
_SLOPE, _SLOPE_DEVIATION = 1.0, 0.35
_OFFSET, _OFFSET_DEVIATION = -1.6, 1.5
_PRIOR_WORDS = 3
_FEW_PICTURES = 60


@dataclass(frozen=True)
class TextStart:
    """What is known of the owner's words before any example.

    directions: (words, dimensions). commonness: (words,), from 0 to 1.
    """

    space: TextSpace
    directions: Floats
    commonness: Floats

    def fit(self, pictures: Pictures, evidence: Evidence) -> TextDetectors:
        """Detectors for all the words. One with no example keeps what its text says."""
        kept = np.arange(min(len(pictures), MOST_PICTURES))
        pictures, evidence = pictures[kept], evidence.of_pictures(kept)
        slopes = np.full(len(self.directions), _SLOPE, np.float32)
        offsets = _OFFSET + np.log(self.commonness) / 2 - _PIVOT * slopes
        weights = np.zeros(self.directions.T.shape, np.float32)
        taught = np.flatnonzero(evidence.examples)
        for start in range(0, len(taught), _WORDS_AT_A_TIME):
            words = taught[start : start + _WORDS_AT_A_TIME]
            z = self.space.standard_scores(pictures, self.directions[words])
            targets, trust = evidence.weights[:, words].toarray(), _relative(evidence.trust)
            z, vectors, targets, trust = with_strangers(z, pictures.vectors, targets, trust)
            a, b = text_trust(z, targets, trust, self.commonness[words])
            weights[:, words], shift = corrections(a * z + b, vectors, targets, trust)
            slopes[words], offsets[words] = a, b + shift
        return TextDetectors(self.space, self.directions, slopes, offsets, weights)


def with_strangers(
    z: Floats, vectors: Floats, targets: Floats, trust: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """A few pictures' rows, made up with imagined ones that are like none and have no word.

    From a few tigers and horses, a detector of `tiger` would learn only "not a horse". With more
    examples, imagined ones would only make it surer of look-alikes, such as zebras.
    """
    scores = np.array([[-1], [0], [1]], np.float32)

    def longer(rows: Floats, more: Floats | float) -> Floats:
        return np.vstack([rows, np.full((len(scores), rows.shape[1]), more, np.float32)])

    weight = max(_FEW_PICTURES - len(z), 0) / len(scores)
    return longer(z, scores), longer(vectors, 0), longer(targets, 0), longer(trust, weight)


def text_trust(
    z: Floats, targets: Floats, trust: Floats, commonness: Floats
) -> tuple[Floats, Floats]:
    """Each (words,): a and b such that expit(a·z + b) fits (pictures, words) targets.

    Each word's a and b are drawn towards their means over all the words. So a house code earns a
    slope near 0 from its own examples, or from those of the other codes.
    """
    z, lean = z - _PIVOT, np.log(commonness) / 2
    a, b = np.full_like(lean, _SLOPE), _OFFSET + lean
    for _ in range(_STEPS):
        usual_a = (a.sum() + _PRIOR_WORDS * _SLOPE) / (len(a) + _PRIOR_WORDS)
        usual_b = ((b - lean).sum() + _PRIOR_WORDS * _OFFSET) / (len(b) + _PRIOR_WORDS) + lean
        p = expit(a * z + b)
        errors, curve = trust * (p - targets), trust * p * (1 - p)
        da = (errors * z).sum(axis=0) + (a - usual_a) / _SLOPE_DEVIATION**2
        db = errors.sum(axis=0) + (b - usual_b) / _OFFSET_DEVIATION**2
        aa = (curve * z**2).sum(axis=0) + _SLOPE_DEVIATION**-2
        ab, bb = (curve * z).sum(axis=0), curve.sum(axis=0) + _OFFSET_DEVIATION**-2
        steps = np.array([bb * da - ab * db, aa * db - ab * da]) / (aa * bb - ab**2)
        steps /= np.maximum(np.abs([2 * steps[0], steps[1]]).max(axis=0), 1)
        a, b = np.maximum(a - steps[0], 0), b - steps[1]
    return a, b - _PIVOT * a


def corrections(
    logits: Floats, vectors: Floats, targets: Floats, trust: Floats
) -> tuple[Floats, Floats]:
    """w (dimensions, words) and c (words,): min log-loss(logits + w·x + c) + penalty·‖w‖²/d."""
    # On the vectors' principal axes the problem is nearly separable, so a few steps solve it.
    variances, axes = np.linalg.eigh(vectors.T @ (trust * vectors))
    x = np.pad(vectors @ axes, [(0, 0), (0, 1)], constant_values=1)
    penalty = np.append(np.full(len(axes), PENALTY / len(axes)), 0.25).astype("f")[:, None]
    p = expit(logits)
    curve = np.maximum(3 * (p * (1 - p)).mean(axis=0), 3e-4)
    scale = ((np.append(variances, trust.sum())[:, None] * curve + 2 * penalty) ** -0.5).astype("f")

    def loss(point: Floats) -> tuple[float, Floats]:
        w = point.reshape(scale.shape).astype("f") * scale
        found = logits + x @ w
        softplus = np.maximum(found, 0) + np.log1p(np.exp(-np.abs(found)))
        value = (trust * (softplus - targets * found)).sum(dtype="d") + (penalty * w**2).sum()
        slope = x.T @ (trust * (expit(found) - targets)) + 2 * penalty * w
        return float(value), (slope * scale).ravel().astype("d")

    options = {"maxiter": _STEPS, "maxcor": 5}
    best = minimize(loss, np.zeros(scale.size), jac=True, method="L-BFGS-B", options=options).x
    w = best.reshape(scale.shape).astype("f") * scale
    return axes @ w[:-1], w[-1]


def _relative(trust: Floats) -> Floats:
    """(pictures, 1): where there are only clicks or captions, they count in full."""
    relative: Floats = trust[:, None] / trust.max()
    return relative
