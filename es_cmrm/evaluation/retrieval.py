"""Topics, and how well a run answers them. The measures are trec_eval's, through ir_measures."""

import random
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import ir_measures

from es_cmrm.models.measures import LONGEST_QUERY, shared_queries

MOST_TOPICS_OF_A_LENGTH = 2000
RECALL_LEVELS = tuple(tenths / 10 for tenths in range(11))

Run = dict[str, dict[str, float]]
"""For each topic's id, each returned picture's score by its path."""


@dataclass(frozen=True)
class Topic:
    """A query as keywords, and each relevant picture's grade by its path.

    unknown: the query's other words, which the index cannot search for.
    """

    id: str
    words: tuple[str, ...]
    relevant: dict[str, int]
    unknown: tuple[str, ...] = ()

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


def measured(measure: str, topics: Sequence[Topic], run: Run) -> dict[str, float]:
    """A measure such as `AP` or `nDCG@100` for each topic. One with no hit scores 0."""
    return _measured([measure], topics, run)[0]


def precision_curve(topics: Sequence[Topic], run: Run) -> list[float]:
    """Mean interpolated precision at each of the `RECALL_LEVELS`."""
    levels = _measured([f"IPrec@{level}" for level in RECALL_LEVELS], topics, run)
    return [fmean(each.values()) for each in levels]


def _measured(names: Sequence[str], topics: Sequence[Topic], run: Run) -> list[dict[str, float]]:
    qrels = {topic.id: topic.relevant for topic in topics}
    values = {ir_measures.parse_measure(name): dict.fromkeys(qrels, 0.0) for name in names}
    if answered := {id: hits for id, hits in run.items() if hits and id in qrels}:
        for each in ir_measures.iter_calc(list(values), qrels, answered):
            values[each.measure][each.query_id] = each.value
    return list(values.values())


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
