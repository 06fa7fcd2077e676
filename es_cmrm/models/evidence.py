"""Who said which word suits which picture. Keywords, captions, clicks and corrections end here."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from es_cmrm.arrays import Flags, Floats, Ints, Sparse
from es_cmrm.text import fold


@dataclass(frozen=True)
class Evidence:
    """Weighted words for some pictures.

    weights: (pictures, words), from 0 to 1; a keyword is 1.
    rejections: (pictures, words), 1 where a person has said that the word is wrong.
    trust: (pictures,), how much each picture counts; a keyworded picture is 1.
    """

    pictures: tuple[str, ...]
    words: tuple[str, ...]
    weights: Sparse
    rejections: Sparse
    trust: Floats

    @classmethod
    def from_weights(
        cls, pictures: Sequence[str], words: Sequence[str], weights: Sparse, trust: float = 1.0
    ) -> "Evidence":
        """Evidence from one source, with no rejections."""
        return cls(
            tuple(pictures),
            tuple(words),
            csr_array(weights, dtype=np.float32),
            csr_array(weights.shape, dtype=np.float32),
            np.full(len(pictures), trust, np.float32),
        )

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Iterable[str]]) -> "Evidence":
        """Each picture's keywords. A keyword spelled in several cases takes the commonest."""
        listed = {picture: list(words) for picture, words in keywords.items()}
        spellings = Counter(word for words in listed.values() for word in words)
        spelling = {fold(word): word for word in sorted(spellings, key=lambda w: (spellings[w], w))}
        column = {folded: number for number, folded in enumerate(sorted(spelling))}
        rows = [sorted({column[fold(word)] for word in words}) for words in listed.values()]
        columns = np.array([number for row in rows for number in row], np.int32)
        weights = csr_array(
            (np.ones(len(columns)), columns, np.cumsum([0, *map(len, rows)])),
            shape=(len(rows), len(column)),
        )
        return cls.from_weights(list(listed), [spelling[folded] for folded in column], weights)

    def of_pictures(self, rows: Ints) -> "Evidence":
        """Only these pictures, in this order."""
        return Evidence(
            tuple(self.pictures[row] for row in rows),
            self.words,
            self.weights[rows],
            self.rejections[rows],
            self.trust[rows],
        )

    def of_words(self, kept: Flags) -> "Evidence":
        """Only the words marked in `kept`."""
        columns = np.flatnonzero(kept)
        return replace(
            self,
            words=tuple(self.words[column] for column in columns),
            weights=self.weights[:, columns],
            rejections=self.rejections[:, columns],
        )
