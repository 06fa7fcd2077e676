"""What every annotator takes and gives."""

from dataclasses import dataclass
from typing import Protocol

from es_cmrm.arrays import Floats, Ints, Sparse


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
