"""Logistic detectors that start from each word's text, and that examples then move."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from es_cmrm.arrays import Floats
from es_cmrm.models.open.space import TextSpace
from es_cmrm.models.pictures import Pictures

_FITTING, _FADING = 2.5, 0.5


@dataclass(frozen=True)
class TextDetectors:
    """directions: (words, dimensions). weights: (dimensions, words), what the examples add.

    slopes: (words,), how far each word's text is trusted. offsets: (words,).
    """

    space: TextSpace
    directions: Floats
    slopes: Floats
    offsets: Floats
    weights: Floats

    def scores(self, pictures: Pictures) -> Floats:
        """(pictures, words): expit(slope·z + offset + w·x), where z is the text's score."""
        return self.scores_at(
            self.space.standard_scores(pictures, self.directions), pictures.vectors @ self.weights
        )

    def agreement(self, pictures: Pictures) -> Floats:
        """(pictures, words): 1 where a word's text fits a picture, or is not trusted; else less."""
        z = self.space.standard_scores(pictures, self.directions)
        agreement: Floats = np.exp(_FADING * self.slopes * np.minimum(z - _FITTING, 0))
        return agreement

    def scores_at(self, z: Floats | float, learned: Floats | float = 0) -> Floats:
        """The scores for some standard scores z, and for what the examples add."""
        scores: Floats = expit(self.slopes * z + self.offsets + learned)
        return scores
