"""What every annotator takes and gives."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from es_cmrm.arrays import Floats, Ints, Sparse

CAPTION_LENGTH = 5


@dataclass(frozen=True)
class Pictures:
    """Pictures as the models see them.

    vectors: (pictures, dimensions); there are no dimensions when only blobs are known.
    blobs: (pictures, blobs), how many of a picture's regions fall on each blob.
    """

    vectors: Floats
    blobs: Sparse

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: Ints | slice) -> "Pictures":
        return Pictures(self.vectors[rows], self.blobs[rows])

    @classmethod
    def from_blobs(cls, counts: Sparse | Ints) -> "Pictures":
        """Pictures known only by their (pictures, blobs) counts."""
        blobs = csr_array(counts, dtype=np.float32)
        return cls(np.zeros((blobs.shape[0], 0), np.float32), blobs)


class Annotator(Protocol):
    """Anything that can say how well each word suits a picture."""

    def scores(self, pictures: Pictures) -> Floats:
        """(pictures, words): never negative, not normalised."""


@dataclass(frozen=True)
class Annotations:
    """All that a model says of some pictures, and the index stores.

    probabilities: (pictures, words), P(w|I); each row sums to 1.
    floors: (words,); a probability under its word's floor is not stored.
    confidence: (pictures, words), the calibrated chance that the word is right.
    blobs: (pictures, blobs), counts.
    """

    words: tuple[str, ...]
    probabilities: Floats
    floors: Floats
    confidence: Floats
    blobs: Sparse

    def best(self, count: int) -> Ints:
        """(pictures, count): each picture's likeliest words, as columns, best first."""
        return top_columns(self.probabilities, count)


def captions(probabilities: Floats) -> Ints:
    """FACMRM: each picture's five likeliest words, or half of them if five would be them all."""
    words = probabilities.shape[1]
    return top_columns(probabilities, CAPTION_LENGTH if words > CAPTION_LENGTH else words // 2)


def top_columns(values: Floats, count: int) -> Ints:
    """(rows, count): the columns of each row's largest values, largest first."""
    count = min(count, values.shape[1])
    columns = np.sort(np.argpartition(-values, count - 1, axis=1)[:, :count])
    order = np.argsort(-np.take_along_axis(values, columns, axis=1), axis=1, kind="stable")
    return np.take_along_axis(columns, order, axis=1)
