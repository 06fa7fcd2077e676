"""Words as directions among the pictures, scaled so that all their scores can be compared."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from es_cmrm.arrays import Floats, Sparse, unit
from es_cmrm.models.pictures import Pictures
from es_cmrm.text.general import GeneralVocabulary

# A word with this many narrower ones takes half as much from them as from its own text.
_FEW_NARROWER = 10


@dataclass(frozen=True)
class TextSpace:
    """centre: (dimensions,), what the codebook took from each picture's vector.

    spread: (dimensions, dimensions), the covariance of the general words' directions.
    """

    centre: Floats
    spread: Floats

    def distances(self, pictures: Pictures) -> Floats:
        """(pictures,): how far each is from the centre. The encoder's vectors have length 1."""
        along = pictures.vectors @ self.centre
        distances: Floats = np.sqrt(along**2 + 1 - self.centre @ self.centre) - along
        return distances

    def embeddings(self, pictures: Pictures) -> Floats:
        """(pictures, dimensions): the vectors as the encoder gave them."""
        return self.centre + self.distances(pictures)[:, None] * pictures.vectors

    def standard_scores(self, pictures: Pictures, directions: Floats) -> Floats:
        """(pictures, words): z, in deviations above a picture's mean over the general words."""
        x = self.embeddings(pictures)
        scores: Floats = x / np.sqrt(((x @ self.spread) * x).sum(1, keepdims=True)) @ directions.T
        return scores


class Directions:
    """Turns text vectors into directions, by the general vocabulary's own statistics.

    general: (words, dimensions), that vocabulary's. narrower: (words, words), 1 where the
    column is a kind of the row.
    """

    def __init__(self, vocabulary: GeneralVocabulary) -> None:
        weights = vocabulary.commonness / vocabulary.commonness.sum()
        self._mean = weights @ vocabulary.vectors
        self._whitening = whitening(vocabulary.vectors - self._mean, weights)
        self.narrower = _narrower(vocabulary)
        own = self._whitened(vocabulary.vectors)
        broadened = with_narrower(own, self.narrower, vocabulary.commonness)
        self._origin = broadened.mean(axis=0)
        self.general: Floats = broadened - self._origin

    def of(self, texts: Floats) -> Floats:
        """(words, dimensions): the directions of other words, from their text vectors."""
        directions: Floats = self._whitened(texts) - self._origin
        return directions

    def space(self, centre: Floats) -> TextSpace:
        """The space in which these directions score a codebook's pictures."""
        return TextSpace(centre, self.general.T @ self.general / len(self.general))

    def _whitened(self, texts: Floats) -> Floats:
        return unit((texts - self._mean) @ self._whitening)


def whitening(centred: Floats, weights: Floats) -> Floats:
    """(dimensions, dimensions): (C + λ)^-½, where λ is the mean eigenvalue of the covariance C.

    What many words share then counts for little, so a sentence's words add up as if independent.
    """
    values, axes = np.linalg.eigh((centred.T * weights) @ centred)
    matrix: Floats = (axes * (values + values.mean()) ** -0.5) @ axes.T
    return matrix


def with_narrower(directions: Floats, narrower: Sparse, commonness: Floats) -> Floats:
    """(words, dimensions): each word turned towards its kinds, as `animal` is towards `dog`."""
    counts = np.diff(narrower.indptr).astype(np.float32)[:, None]
    kinds = unit(narrower @ (directions * commonness[:, None]))
    return unit(directions + counts / (counts + _FEW_NARROWER) * kinds)


def _narrower(vocabulary: GeneralVocabulary) -> Sparse:
    column = {word: number for number, word in enumerate(vocabulary.words)}
    pairs = [(column[broad], n) for n, each in enumerate(vocabulary.broader) for broad in each]
    entries = np.ones(len(pairs), np.float32), np.array(pairs, np.int32).T
    return csr_array(entries, shape=(len(column), len(column)))
