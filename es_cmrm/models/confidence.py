"""Scores as the chance that a word is right, learned from held-out pictures."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack

from es_cmrm.arrays import Flags, Floats
from es_cmrm.models.annotator import top_columns

_CANDIDATES = 20
_STRANGEST_SHARE = 0.05
_FEW_WORDS = 20


@dataclass(frozen=True)
class Calibration:
    """A logistic curve whose slopes all words share, with an offset for each word.

    slopes: (2,), on √score and √P(w|I). offsets: (words,).
    familiar: (), the cosine to its nearest training picture that most held-out pictures reach.
    headroom: (), how many times its score a confidence may be, or 0 for no limit.
    """

    slopes: Floats
    offsets: Floats
    familiar: Floats
    headroom: Floats

    @classmethod
    def fit(
        cls,
        scores: Floats,
        probabilities: Floats,
        truth: Flags,
        prior: Floats,
        nearest: Floats,
        true_score: float | None,
    ) -> "Calibration":
        """From held-out (pictures, words) arrays, P(w), and each picture's nearest cosine.

        `true_score` is the score that stands for certainty, if the annotator has such a scale.
        """
        from sklearn.linear_model import LogisticRegression

        familiar = np.asarray(np.quantile(nearest, _STRANGEST_SHARE), np.float32)
        # Held-out pictures of a few subjects always show one of them, and a curve fitted to those
        # would be sure of anything. The fewer the words, the less it may outbid the score.
        headroom = (0.9 + (len(prior) / _FEW_WORDS) ** 2) / true_score if true_score else 0
        limits = familiar, np.asarray(headroom, np.float32)
        words = top_columns(probabilities, _CANDIDATES)
        rows, words = np.repeat(np.arange(len(words)), words.shape[1]), words.ravel()
        right = truth[rows, words]
        signals = np.sqrt(np.column_stack([scores[rows, words], probabilities[rows, words]]))
        if right.all() or not right.any() or signals[right].mean() <= signals[~right].mean():
            return cls(np.zeros(2, "f"), np.full(len(prior), -10, "f"), *limits)
        # Scaling the signals up leaves the penalty to act on the words' own offsets.
        scale = 3 / np.maximum(signals.std(axis=0), 1e-6)
        rarity = np.log(prior * len(prior))
        own = csr_array((np.ones(len(words)), (range(len(words)), words)), (len(words), len(prior)))
        design = hstack([signals * scale, rarity[words, None], own], format="csr")
        fitted = LogisticRegression(C=0.3, solver="newton-cg").fit(design, right)
        slopes, common, offsets = np.split(fitted.coef_[0], [2, 3])
        offsets = fitted.intercept_ + common * rarity + offsets
        return cls((slopes * scale).astype("f"), offsets.astype("f"), *limits)

    def confidence(self, scores: Floats, probabilities: Floats, nearest: Floats) -> Floats:
        """(pictures, words). It fades to 0 for a picture unlike any in training."""
        logits = self.slopes[0] * np.sqrt(scores) + self.slopes[1] * np.sqrt(probabilities)
        chances: Floats = (1 + np.tanh((logits + self.offsets) / 2)) / 2
        if self.headroom > 0:
            np.minimum(chances, self.headroom * scores, out=chances)
        if self.familiar > 0:
            chances *= np.clip(4 * nearest / self.familiar - 3, 0, 1)[:, None]
        return chances
