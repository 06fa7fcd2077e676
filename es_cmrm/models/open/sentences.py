"""What a document needs so that a sentence's vector can rank it."""

from dataclasses import dataclass

import numpy as np

from es_cmrm.arrays import Floats
from es_cmrm.models.annotations import Geometry
from es_cmrm.models.open.space import TextSpace
from es_cmrm.models.pictures import Pictures

NEIGHBOURS = 64
MOST_CAPTIONS, FEWEST_CAPTIONS = 1200, 200
CAPTION_WEIGHT, WORD_WEIGHT = 0.5, 0.2


@dataclass(frozen=True)
class Sentences:
    """A hub is a picture that comes high for nearly any text, so some of its lead is taken off.

    texts: (texts, dimensions), the archive's captions or else the commonest words.
    """

    space: TextSpace
    texts: Floats
    weight: float

    @classmethod
    def of(cls, space: TextSpace, captions: Floats, words: Floats) -> Sentences:
        """From the vectors of some captions, and of the words that stand in for too few."""
        if len(captions) >= FEWEST_CAPTIONS:
            return cls(space, captions, CAPTION_WEIGHT)
        return cls(space, words, WORD_WEIGHT)

    def geometry(self, pictures: Pictures) -> Geometry:
        """Hubness is a share of a picture's mean cosine with the texts nearest to it."""
        cosines = self.space.embeddings(pictures) @ self.texts.T
        hubness = np.partition(cosines, -NEIGHBOURS, axis=1)[:, -NEIGHBOURS:].mean(axis=1)
        return Geometry(pictures.vectors, self.space.distances(pictures), self.weight * hubness)
