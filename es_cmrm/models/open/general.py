"""Scores, confidence and floors for the general words, none of which has an example.

The constants were fitted to the training pictures of Corel5k and Flickr8k.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from es_cmrm.arrays import Floats, Sparse
from es_cmrm.models.open.space import TextSpace
from es_cmrm.models.pictures import Pictures

SLOPE, COMMONNESS = 0.8, 0.6
FLOOR = 4.5e-4
_STRIKING = 4
_FEW_PICTURES = 50


@dataclass(frozen=True)
class GeneralWords:
    """An annotator, and its own calibration.

    directions: (words, dimensions). commonness: (words,), from 0 to 1.
    narrower: (words, words), 1 where the column is the row or a kind of it.
    """

    space: TextSpace
    directions: Floats
    commonness: Floats
    narrower: Sparse

    def scores(self, pictures: Pictures) -> Floats:
        """(pictures, words): each word's odds, up to a factor that is the picture's own."""
        return self.scores_at(self.space.standard_scores(pictures, self.directions))

    def scores_at(self, z: Floats | float) -> Floats:
        """exp(slope·z)·commonness^power, for standard scores z."""
        scores: Floats = np.exp(SLOPE * z) * self.commonness**COMMONNESS
        return scores

    def confidence(self, scores: Floats, probabilities: Floats, nearest: Floats) -> Floats:
        """(pictures, words)."""
        return self.chances(self.standard_scores(scores))

    def standard_scores(self, scores: Floats) -> Floats:
        """The z that some scores stand for."""
        z: Floats = np.log(np.maximum(scores, 1e-9) / self.commonness**COMMONNESS) / SLOPE
        return z

    def chances(self, every: Floats) -> Floats:
        """(pictures, words), from the standard scores of these words and then of any others.

        A word gains by its likeliest kind, as `dog` does by `terrier`, and loses by how far that
        falls short of the picture's best word.
        """
        z, kinds = every[:, : len(self.commonness)], self.narrower
        best = np.maximum.reduceat(every[:, kinds.indices], kinds.indptr[:-1], axis=1)
        # The limit leaves a word that a person has rejected no way back through its kinds.
        lift = np.minimum(best - z, 4)
        behind = every.max(axis=1, keepdims=True) - best
        breadth = np.log(np.diff(kinds.indptr), dtype=np.float32)
        usual = 0.78 * np.log(self.commonness) + 0.19 * breadth - 4.07
        chances: Floats = expit((0.93 + 0.03 * breadth) * z + 0.36 * lift - 0.18 * behind + usual)
        return chances

    def floors(self, sample: Pictures) -> Floats:
        """(words,): higher for a word that suits much of a collection, or some of it strikingly.

        Beside real tigers, a picture that is faintly like one is not worth finding.
        """
        z = self.space.standard_scores(sample, self.directions)
        usual = z.sum(axis=0) / (len(z) + _FEW_PICTURES)
        striking = np.maximum(np.quantile(z, 0.997, axis=0) - _STRIKING, 0)
        floors: Floats = FLOOR * np.exp(0.4 * usual.clip(-2, 2) + 0.2 * striking, dtype=np.float32)
        return floors
