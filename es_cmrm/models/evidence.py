"""Which words suit which pictures. Keywords, captions, clicks and corrections end here."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from scipy.sparse import csr_array

from es_cmrm.arrays import Flags, Floats, Ints, Sparse
from es_cmrm.text.spelling import fold


class Scope(IntEnum):
    """How much a picture's evidence covers, and so what the lack of a word says."""

    DECISIONS = 0
    """Only the words that someone accepted or rejected."""
    CLICKS = 1
    """The words that people search for."""
    LIST = 2
    """Every word: someone wrote the picture's keywords or its caption."""


@dataclass(frozen=True)
class Evidence:
    """Weighted words for some pictures.

    weights: (pictures, words), from 0 to 1; a keyword is 1.
    rejections: (pictures, words), 1 where a person has said that the word is wrong.
    trust: (pictures,), how much each picture counts; a keyworded picture is 1.
    scopes: (pictures,), a `Scope` for each.
    """

    pictures: tuple[str, ...]
    words: tuple[str, ...]
    weights: Sparse
    rejections: Sparse
    trust: Floats
    scopes: Ints

    @classmethod
    def from_weights(
        cls, pictures: Sequence[str], words: Sequence[str], weights: Sparse, trust: float = 1.0
    ) -> Evidence:
        """Evidence from one source, with no rejections."""
        return cls(
            tuple(pictures),
            tuple(words),
            csr_array(weights, dtype=np.float32),
            csr_array(weights.shape, dtype=np.float32),
            np.full(len(pictures), trust, np.float32),
            np.full(len(pictures), Scope.LIST, np.int8),
        )

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Iterable[str]]) -> Evidence:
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

    @classmethod
    def merged(cls, sources: Sequence[Evidence]) -> Evidence:
        """All the sources, with pictures and words in sorted order.

        A picture is trusted as its best source is, and the others' words count in proportion.
        A rejection overrules every weight. The first source to spell a word decides how.
        """
        pictures = sorted({picture for source in sources for picture in source.pictures})
        spelling = {fold(word): word for source in reversed(sources) for word in source.words}
        row = {picture: number for number, picture in enumerate(pictures)}
        column = {folded: number for number, folded in enumerate(sorted(spelling))}
        weights = rejections = csr_array((len(row), len(column)), dtype=np.float32)
        trust, scopes = np.zeros(len(row), np.float32), np.zeros(len(row), np.int8)
        for source in sources:
            rows = np.array([row[picture] for picture in source.pictures], int)
            columns = np.array([column[fold(word)] for word in source.words], int)
            trusted = _placed(source.weights * source.trust[:, None], rows, columns, weights.shape)
            weights = weights.maximum(trusted)
            rejections = rejections.maximum(
                _placed(source.rejections, rows, columns, weights.shape)
            )
            speaks = source.weights.sum(axis=1) > 0
            trust[rows] = np.maximum(trust[rows], source.trust * speaks)
            scopes[rows] = np.maximum(scopes[rows], source.scopes * speaks)
        trust[trust == 0] = 1
        weights = csr_array((weights - weights * rejections) / trust[:, None])
        weights.eliminate_zeros()
        words = tuple(spelling[folded] for folded in column)
        return cls(tuple(pictures), words, weights, rejections, trust, scopes)

    def within(self, scope: Scope) -> Evidence:
        """The same evidence, as covering only so much of each picture."""
        return replace(self, scopes=np.full_like(self.scopes, scope))

    def as_rejections(self) -> Evidence:
        """This evidence reversed: each of its words is one that a person rejected."""
        return replace(self, weights=self.rejections, rejections=self.weights)

    @property
    def examples(self) -> Ints:
        """(words,): how many pictures carry each."""
        return np.bincount(self.weights.indices, minlength=len(self.words))

    def prior(self, extra: float = 1e-6) -> Floats:
        """(words,): P(w), each word's share of the trusted weight, with `extra` added to each."""
        totals = self.weights.T @ self.trust + np.float32(extra)
        shares: Floats = totals / totals.sum()
        return shares

    def truth(self) -> Sparse:
        """(pictures, words): 1 for a keyword, and for the weightier half of other evidence."""
        typical = self.weights.sum(axis=0) / np.maximum(self.examples, 1)
        truth = self.weights.copy()
        truth.data = (truth.data >= typical[truth.indices] - 1e-6).astype(np.float32)
        truth.eliminate_zeros()
        return truth

    def of_pictures(self, rows: Ints) -> Evidence:
        """Only these pictures, in this order."""
        return Evidence(
            tuple(self.pictures[row] for row in rows),
            self.words,
            self.weights[rows],
            self.rejections[rows],
            self.trust[rows],
            self.scopes[rows],
        )

    def in_words(self, words: Sequence[str], spelling: Mapping[str, str] | None = None) -> Evidence:
        """The evidence for these words, in this order. `spelling` may make several of ours one."""
        column = {word: number for number, word in enumerate(words)}
        columns = np.array([column.get((spelling or {}).get(w, w), -1) for w in self.words], int)
        rows, shape = np.arange(len(self.pictures)), (len(self.pictures), len(words))
        kept = np.flatnonzero(columns >= 0)
        weights, rejections = (
            _placed(matrix[:, kept], rows, columns[kept], shape).minimum(1)
            for matrix in (self.weights, self.rejections)
        )
        weights = csr_array(weights - weights * rejections)
        weights.eliminate_zeros()
        return replace(self, words=tuple(words), weights=weights, rejections=rejections)

    def of_words(self, kept: Flags) -> Evidence:
        """Only the words marked in `kept`."""
        columns = np.flatnonzero(kept)
        return replace(
            self,
            words=tuple(self.words[column] for column in columns),
            weights=self.weights[:, columns],
            rejections=self.rejections[:, columns],
        )


def _placed(matrix: Sparse, rows: Ints, columns: Ints, shape: tuple[int, int]) -> Sparse:
    """A matrix's entries, moved to these rows and columns of a larger one."""
    entries = matrix.tocoo()
    return csr_array((entries.data, (rows[entries.row], columns[entries.col])), shape=shape)
