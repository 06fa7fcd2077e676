"""Topics, and how well a run answers them. The measures are trec_eval's, through ir_measures."""

import random
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import ir_measures

from es_cmrm.models.measures import LONGEST_QUERY, shared_queries

MOST_TOPICS_OF_A_LENGTH = 2000

Run = dict[str, dict[str, float]]
"""For each topic's id, each returned picture's score by its path."""


@dataclass(frozen=True)
class Topic:
    """A query as keywords, and each relevant picture's grade by its path."""

    id: str
    words: tuple[str, ...]
    relevant: dict[str, int]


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


def measured(measure: str, topics: Sequence[Topic], run: Run) -> dict[str, float]:
    """A measure such as `AP` or `nDCG@100` for each topic. One with no hit scores 0."""
    qrels = {topic.id: topic.relevant for topic in topics}
    answered = {id: hits for id, hits in run.items() if hits and id in qrels}
    found = ir_measures.iter_calc([ir_measures.parse_measure(measure)], qrels, answered)
    return dict.fromkeys(qrels, 0.0) | {each.query_id: each.value for each in found}


def by_length(topics: Sequence[Topic], precision: Mapping[str, float]) -> dict[int, Summary]:
    """mAP for each number of query words."""
    values: dict[int, list[float]] = {}
    for topic in topics:
        values.setdefault(len(topic.words), []).append(precision[topic.id])
    return {length: Summary(len(each), fmean(each)) for length, each in sorted(values.items())}
