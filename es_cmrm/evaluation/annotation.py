"""How well fixed-length captions agree with true keywords."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from es_cmrm.arrays import Flags, Floats
from es_cmrm.models.measures import AnnotationQuality, precision_and_recall


@dataclass(frozen=True)
class WordFigures:
    """Each word's precision and recall, as (words,) arrays."""

    words: list[str]
    precision: Floats
    recall: Floats

    @classmethod
    def of(
        cls,
        captions: Mapping[str, Collection[str]],
        truth: Mapping[str, Collection[str]],
        vocabulary: Collection[str],
    ) -> WordFigures:
        """Over the pictures in `truth`, for the words that both they and the vocabulary have."""
        words = sorted({word for each in truth.values() for word in each} & set(vocabulary))
        given = _table([captions.get(path, ()) for path in truth], words)
        return cls(words, *precision_and_recall(given, _table(list(truth.values()), words)))

    def summary(self, among: Collection[str] | None = None) -> AnnotationQuality:
        """Means over all the words, or over some."""
        kept = np.array([among is None or word in among for word in self.words], bool)
        return AnnotationQuality.of(self.precision[kept], self.recall[kept])


def _table(pictures: Sequence[Collection[str]], words: Sequence[str]) -> Flags:
    column = {word: number for number, word in enumerate(words)}
    table = np.zeros((len(pictures), len(words)), bool)
    for row, carried in enumerate(pictures):
        table[row, [column[word] for word in carried if word in column]] = True
    return table
