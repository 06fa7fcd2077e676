"""Topics, and how well a run answers them. The measures are defined as in trec_eval."""

import random
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import log2
from statistics import fmean

from es_cmrm.models.measures import LONGEST_QUERY, shared_queries

MOST_TOPICS_OF_A_LENGTH = 2000
RECALL_LEVELS = tuple(tenths / 10 for tenths in range(11))

type ScoresByTopic = dict[str, dict[str, float]]
"""A TREC run: for each topic's id, each returned picture's score by its path."""


@dataclass(frozen=True)
class Topic:
    """A query as keywords, and each relevant picture's grade by its path.

    unknown: the query's other words, which the index has no keyword for. text: as it was written.
    """

    id: str
    words: tuple[str, ...]
    relevant: dict[str, int]
    unknown: tuple[str, ...] = ()
    text: str = ""

    @property
    def length(self) -> int:
        """How many words were asked for."""
        return max(len(self.words) + len(self.unknown), 1)


@dataclass(frozen=True)
class Summary:
    """Mean average precision over some queries."""

    queries: int
    map: float


def keyword_topics(truth: Mapping[str, Collection[str]]) -> list[Topic]:
    """Every set of one to four words that two pictures carry; a seeded sample if there are many."""
    carriers: dict[str, set[str]] = {}
    for path, words in truth.items():
        for word in words:
            carriers.setdefault(word, set()).add(path)
    queries: list[tuple[str, ...]] = []
    for length in range(1, LONGEST_QUERY + 1):
        found = shared_queries(map(sorted, truth.values()), length)
        queries += sorted(random.Random(0).sample(found, min(len(found), MOST_TOPICS_OF_A_LENGTH)))
    return [
        Topic(
            str(n), words, dict.fromkeys(sorted(set.intersection(*(carriers[w] for w in words))), 1)
        )
        for n, words in enumerate(queries, 1)
    ]


def ranking(hits: Mapping[str, float]) -> list[str]:
    """Paths, best first. Ties fall as they do in trec_eval."""
    return sorted(hits, key=lambda path: (hits[path], path), reverse=True)


def average_precision(ranked: Sequence[str], relevant: Collection[str]) -> float:
    """The mean of the precision at each relevant picture. One that is not ranked counts as 0."""
    return sum(_precisions(ranked, relevant)) / max(len(relevant), 1)


def interpolated_precision(ranked: Sequence[str], relevant: Collection[str], level: float) -> float:
    """The best precision at this level of recall or beyond."""
    needed = int(level * len(relevant) + 0.9)  # trec_eval's rounding.
    return max(_precisions(ranked, relevant)[max(needed - 1, 0) :], default=0.0)


def ndcg(ranked: Sequence[str], relevant: Mapping[str, int], depth: int) -> float:
    """The discounted gain of the first `depth` pictures, as a share of the best possible."""
    best = _discounted_gain(sorted(relevant.values(), reverse=True)[:depth])
    return _discounted_gain(relevant.get(path, 0) for path in ranked[:depth]) / (best or 1)


def _precisions(ranked: Sequence[str], relevant: Collection[str]) -> list[float]:
    ranks = (rank for rank, path in enumerate(ranked, 1) if path in relevant)
    return [found / rank for found, rank in enumerate(ranks, 1)]


def _discounted_gain(grades: Iterable[int]) -> float:
    return sum(grade / log2(rank + 1) for rank, grade in enumerate(grades, 1))


def measured(name: str, topics: Sequence[Topic], run: ScoresByTopic) -> dict[str, float]:
    """`AP`, `nDCG@DEPTH` or `IPrec@LEVEL` for each topic. A topic with no hit scores 0."""
    kind, _, at = name.partition("@")
    measures: dict[str, Callable[[list[str], dict[str, int]], float]] = {
        "AP": average_precision,
        "nDCG": lambda ranked, relevant: ndcg(ranked, relevant, int(at)),
        "IPrec": lambda ranked, relevant: interpolated_precision(ranked, relevant, float(at)),
    }
    return {t.id: measures[kind](ranking(run.get(t.id, {})), t.relevant) for t in topics}


def precision_curve(topics: Sequence[Topic], run: ScoresByTopic) -> list[float]:
    """Mean interpolated precision at each of the `RECALL_LEVELS`."""
    rankings = [(ranking(run.get(topic.id, {})), topic.relevant) for topic in topics]
    return [
        fmean(interpolated_precision(ranked, relevant, level) for ranked, relevant in rankings)
        for level in RECALL_LEVELS
    ]


def by_length(topics: Sequence[Topic], values: Mapping[str, float]) -> dict[int, list[float]]:
    """The topics' values, grouped by the number of query words."""
    groups: dict[int, list[float]] = {}
    for topic in topics:
        groups.setdefault(topic.length, []).append(values[topic.id])
    return dict(sorted(groups.items()))


def summarised(topics: Sequence[Topic], precision: Mapping[str, float]) -> dict[int, Summary]:
    """mAP for each number of query words."""
    return {n: Summary(len(each), fmean(each)) for n, each in by_length(topics, precision).items()}


def wilcoxon(first: Sequence[float], second: Sequence[float]) -> float:
    """The two-sided p-value of the signed-rank test, for two methods' values on the same topics."""
    from scipy import stats  # Slow to import.

    differences = [one - other for one, other in zip(first, second, strict=True) if one != other]
    return float(stats.wilcoxon(differences).pvalue) if differences else 1.0
