"""Choose a model's settings on pictures that it has not seen."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from es_cmrm.arrays import Floats
from es_cmrm.choices import AnnotatorKind
from es_cmrm.models.direct import combined
from es_cmrm.models.pacmrm import pacmrm, sharpened, word_floors, word_probabilities
from es_cmrm.models.settings import Settings
from es_cmrm.models.training.held_out import HeldOut
from es_cmrm.models.training.validation import Ranking, ranking_by

Choices = Mapping[str, Sequence[Any]]

_CONTINUOUS: Choices = {"sharpness": (8.0, 12.0, 26.0), "rarity": (0.15, 0.3, 0.45)}
CHOICES: Mapping[AnnotatorKind, Choices] = {
    AnnotatorKind.COMBINED: {
        "detector_share": (0.25, 0.5, 0.9),
        "contrast": (1.5, 2.0),
        **_CONTINUOUS,
    },
    AnnotatorKind.CONTINUOUS: _CONTINUOUS,
    AnnotatorKind.BLOBS: {"blob_smoothing": (0.5, 0.7, 0.95), "word_smoothing": (0.02, 0.3)},
}
TEXT_CHOICES: Choices = {"detector_noise": (0.03, 0.0)}
DIRECT_CHOICES: Choices = {
    "direct_blob_smoothing": (0.7, 0.98),
    "direct_word_smoothing": (0.01, 0.5),
}
RESCORE_WEIGHTS = (0.1, 0.3, 1.0, 3.0)
WORDS_TO_A_PICTURE: Sequence[int] = (32, 48, 64, 100, 200, 300, 440)
FLOOR_SLOPES = (0.0, 0.3)
PRUNING_LOSS = 0.01

_REAL_GAIN = 0.001
_LEAST_FLOOR = 1e-6


class Tuner:
    """Chooses settings one at a time, by the quality of held-out scores."""

    def __init__(self, held_out: HeldOut) -> None:
        self.held_out, self.recipe = held_out, held_out.recipe
        self.training, self.validation = held_out.training, held_out.validation
        given = self.training.given
        self.prior = given.prior(extra=1) if self.recipe.start else given.prior()

    def _climb(
        self, settings: Settings, choices: Choices, merit: Callable[[Settings], float]
    ) -> Settings:
        """One pass over the choices, keeping each that is a real gain."""
        choices = {
            name: values for name, values in choices.items() if name not in self.recipe.fixed
        }
        if not (self.held_out.can_choose and choices):
            return settings
        highest = merit(settings)
        for name, values in choices.items():
            for value in values:
                candidate = replace(settings, **{name: value})
                if (found := merit(candidate)) > highest + _REAL_GAIN:
                    settings, highest = candidate, found
        return settings

    def word_settings(self) -> Settings:
        """The settings behind P(w|I), for the best mAP and F1 together."""

        def merit(settings: Settings) -> float:
            probabilities = word_probabilities(self.held_out.scores(settings), self.prior, settings)
            f1 = self.validation.annotation(probabilities).f1
            return self.validation.merit(ranking_by(probabilities, np.prod)) + f1 / 2

        settings = self.held_out.initial
        settings = self._climb(settings, TEXT_CHOICES if self.recipe.start else {}, merit)
        settings = self._climb(settings, CHOICES.get(settings.annotator, {}), merit)
        if settings.annotator.uses_vectors and "least_total" not in self.recipe.fixed:
            totals = sharpened(self.held_out.scores(settings), self.prior, settings).sum(axis=1)
            middle, *others = np.quantile(totals, [0.5, 0.1, 0.9]).tolist()
            settings = replace(settings, least_total=middle)
            settings = self._climb(settings, {"least_total": others}, merit)
        return settings

    def floor_settings(self, settings: Settings, probabilities: Floats) -> Settings:
        """The floors that store fewest words and lose next to nothing by it."""
        words = len(self.prior)
        if "floor" in self.recipe.fixed or words <= WORDS_TO_A_PICTURE[0]:
            return settings

        validation, weights = self.validation, self.training.given.weights
        counts = WORDS_TO_A_PICTURE
        if settings.annotator.uses_vectors and weights.nnz <= 10 * weights.shape[0]:
            # A few keywords to a picture never earn a large document; sentences may.
            counts = counts[2:3] if self.recipe.start else counts[:2]

        def merits(ranking: Ranking) -> Floats:
            return np.maximum([validation.merit(ranking), validation.every_word(ranking)], 1e-9)

        def keeping(count: int, slope: float) -> tuple[float, Settings]:
            unit = word_floors(self.prior, replace(settings, floor=1, floor_slope=slope))
            floor = np.quantile(probabilities[:1000] / unit, max(1 - count / words, 0))
            pruned = replace(settings, floor=max(float(floor), _LEAST_FLOOR), floor_slope=slope)
            return (merits(self.pacmrm(pruned, probabilities)) / unpruned).min().item(), pruned

        unpruned = merits(ranking_by(probabilities, np.prod))
        for count in counts:
            kept, pruned = max((keeping(count, s) for s in FLOOR_SLOPES), key=lambda pair: pair[0])
            if kept >= 1 - PRUNING_LOSS:
                break
        return pruned

    def direct_settings(self, settings: Settings, probabilities: Floats) -> Settings:
        """DRCMRM's smoothing for its own sake, then its weight beside PACMRM."""
        validation = self.validation

        @lru_cache(4)
        def drcmrm(settings: Settings) -> Ranking:
            scores = self.training.direct_scores(validation.rows, validation.asked, settings)
            return ranking_by(scores + np.float32(1e-30), combined)

        settings = self._climb(settings, DIRECT_CHOICES, lambda s: self.validation.merit(drcmrm(s)))
        if not self.held_out.can_choose or "rescore_weight" in self.recipe.fixed:
            return settings
        first, second = self.pacmrm(settings, probabilities), drcmrm(settings)

        def merit(weight: float) -> float:
            return validation.merit(
                lambda *q: (hits := first(*q)) + weight * second(*q) * (hits > 0)
            )

        return replace(settings, rescore_weight=max(RESCORE_WEIGHTS, key=merit))

    def pacmrm(self, settings: Settings, probabilities: Floats) -> Ranking:
        """The ranking that the engine will give."""
        return ranking_by(pacmrm(probabilities, word_floors(self.prior, settings)), np.sum)
