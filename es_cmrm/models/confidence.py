"""Scores as the chance that a word is right, learned from held-out pictures."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack

from es_cmrm.arrays import Flags, Floats, Ints
from es_cmrm.models.annotations import top_columns

_CANDIDATES = 20
_TENTHS = np.linspace(0, 1, 11, dtype=np.float32)
# A tenth with fewer held-out words than this is corrected mostly as the one below it is.
_PRIOR_WORDS = 100
_FEW_WORDS = 20


@dataclass(frozen=True)
class Curve:
    """A logistic curve whose slopes all words share, with an offset for each word.

    slopes: (2,), on the fourth roots of the score and of P(w|I). offsets: (words,).
    tenths: (11,), how often a word was really right where the curve said 0, 0.1, … 1.
    """

    slopes: Floats
    offsets: Floats
    tenths: Floats

    @classmethod
    def fit(
        cls,
        scores: Floats,
        probabilities: Floats,
        truth: Flags,
        prior: Floats,
        *,
        bold: bool,
        unknown: Flags | bool = False,
    ) -> Curve | None:
        """From held-out (pictures, words) arrays and P(w), unless the scores tell nothing.

        Only a `bold` curve goes on rising past the chances that held-out pictures have shown.
        `unknown` marks the words that count as neither right nor wrong for a picture.
        """
        from sklearn.linear_model import LogisticRegression

        rows, words, counts = _sample(probabilities, truth, unknown)
        right = truth[rows, words]
        signals = _signal(np.column_stack([scores[rows, words], probabilities[rows, words]]))
        if right.all() or not right.any() or signals[right].mean() <= signals[~right].mean():
            return None
        # Scaling the signals up leaves the penalty to act on the words' own offsets.
        scale = 3 / np.maximum(signals.std(axis=0), 1e-6)
        rarity = np.log(prior * len(prior))
        own = csr_array((np.ones(len(words)), (range(len(words)), words)), (len(words), len(prior)))
        design = hstack([signals * scale, rarity[words, None], own], format="csr")
        fitted = LogisticRegression(alpha=1 / 0.3, solver="newton-cg").fit(design, right, counts)
        slopes, common, offsets = np.split(fitted.coef_[0], [2, 3])
        offsets = fitted.intercept_ + common * rarity + offsets
        tenths = _observed(fitted.predict_proba(design)[:, 1], right, counts, bold)
        return cls((slopes * scale).astype("f"), offsets.astype("f"), tenths)

    def chances(self, scores: Floats, probabilities: Floats) -> Floats:
        """(pictures, words)."""
        logits = self.slopes[0] * _signal(scores) + self.slopes[1] * _signal(probabilities)
        chances: Floats = (1 + np.tanh((logits + self.offsets) / 2)) / 2
        # Nearly every word is close to 0, where the curve needs no correction.
        likely = chances > 0.01
        chances[likely] = np.interp(chances[likely], _TENTHS, self.tenths)
        return chances


@dataclass(frozen=True)
class Calibration:
    """One curve for pictures from the training set's shoots, and one for those from others.

    strange, known: the cosines to the nearest training picture between which the second curve
        gives way to the first. headroom: how many times its score a confidence may be, or 0.
    own_weight: how far the scores are believed as they are, which only text detectors' can be.
    """

    familiar: Curve | None = None
    new: Curve | None = None
    strange: float = 0
    known: float = 0
    headroom: float = 0
    own_weight: float = 0

    def confidence(self, scores: Floats, probabilities: Floats, nearest: Floats) -> Floats:
        """(pictures, words)."""
        familiar, new = (
            curve.chances(scores, probabilities) if curve else scores * (self.own_weight > 0)
            for curve in (self.familiar, self.new)
        )
        if self.known > self.strange:
            ramp = np.clip((nearest - self.strange) / (self.known - self.strange), 0, 1)
            familiar = new + ramp[:, None] * (familiar - new)
        if self.headroom > 0:
            familiar = np.minimum(familiar, self.headroom * scores)
        chances: Floats = np.minimum(familiar + self.own_weight * (scores - familiar), 1)
        return chances


def headroom(words: int, true_score: float) -> float:
    """How many times its score a confidence may be, where `true_score` stands for certainty.

    Held-out pictures of a few subjects always show one of them, and a curve fitted to those would
    be sure of anything. The fewer the words, the less it may outbid the score.
    """
    return (0.9 + (words / _FEW_WORDS) ** 2) / true_score


def _signal(values: Floats) -> Floats:
    return np.sqrt(np.sqrt(values))


def _sample(
    probabilities: Floats, truth: Flags, unknown: Flags | bool
) -> tuple[Ints, Ints, Floats]:
    """Rows, columns and weights: each picture's likeliest and true words, and a few of the rest.

    A curve fitted to the likeliest alone would give every word of a long tail some confidence.
    """
    chosen = truth.copy()
    np.put_along_axis(chosen, top_columns(probabilities, _CANDIDATES), True, axis=1)
    step = max(truth.shape[1] // _CANDIDATES, 1)
    drawn = np.random.default_rng(0).integers(step, size=truth.shape, dtype=np.int16) == 0
    rows, words = np.nonzero((chosen | drawn) & np.logical_not(unknown))
    return rows, words, np.where(chosen[rows, words], 1.0, step)


def _observed(chances: Floats, right: Flags, counts: Floats, bold: bool) -> Floats:
    """(11,). A logistic curve climbs to 1 even where taggers give a word only half the time."""
    tenth = np.rint(10 * chances).astype(int)
    errors, totals = (np.bincount(tenth, each, 11) for each in (counts * (right - chances), counts))
    shifts = [0.0]
    for error, total in zip(errors[1:], totals[1:], strict=True):
        expected = shifts[-1] - (0 if bold else 0.1)
        shifts.append((error + _PRIOR_WORDS * expected) / (total + _PRIOR_WORDS))
    return np.maximum.accumulate((_TENTHS + shifts).clip(0, 1)).astype("f")
