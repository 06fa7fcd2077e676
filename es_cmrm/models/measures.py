"""The field's measures, on arrays, quick enough to tune with."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from es_cmrm.arrays import Flags, Floats

LONGEST_QUERY = 4
# A picture with more words than this lends only its first to queries of several words.
_MOST_COMBINED = 12


@dataclass(frozen=True)
class AnnotationQuality:
    """Means over words; F1 comes from the two means."""

    precision: float
    recall: float
    f1: float
    words_recalled: int

    @classmethod
    def of(cls, precision: Floats, recall: Floats) -> AnnotationQuality:
        """The summary of some words' own figures."""
        p, r = (float(each.mean()) if len(each) else 0.0 for each in (precision, recall))
        return cls(p, r, 2 * p * r / (p + r) if p + r else 0.0, int((recall > 0).sum()))


def precision_and_recall(given: Flags, truth: Flags) -> tuple[Floats, Floats]:
    """Each (words,), from (pictures, words). A word that is never given has precision 0."""
    right = (given & truth).sum(axis=0)
    return right / np.maximum(given.sum(axis=0), 1), right / np.maximum(truth.sum(axis=0), 1)


def shared_queries[Word: (int, str)](
    pictures: Iterable[Sequence[Word]], length: int
) -> list[tuple[Word, ...]]:
    """Every set of this many words that two or more pictures carry."""
    most = _MOST_COMBINED if length > 1 else None
    counts = Counter(
        query for words in pictures for query in combinations(sorted(words[:most]), length)
    )
    return sorted(query for query, count in counts.items() if count > 1)


def average_precision(scores: Floats, relevant: Flags) -> Floats:
    """(queries,), from (queries, pictures) of each. A picture that scores 0 is not returned."""
    found = np.take_along_axis(relevant & (scores > 0), np.argsort(-scores, axis=1), axis=1)
    queries, places = np.nonzero(found)
    hits = np.arange(1, len(queries) + 1) - np.searchsorted(queries, queries)
    sums = np.bincount(queries, hits / (places + 1), minlength=len(scores))
    precision: Floats = sums / np.maximum(relevant.sum(axis=1), 1)
    return precision
