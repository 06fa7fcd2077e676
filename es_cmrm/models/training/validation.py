"""Score training pictures as if the model had never seen them or their copies."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise, product
from typing import NamedTuple

import numpy as np

from es_cmrm.arrays import Flags, Floats, Ints
from es_cmrm.choices import CONFIDENT
from es_cmrm.models.annotations import captions
from es_cmrm.models.annotators.choosing import BASELINES, relevance_model
from es_cmrm.models.direct import QUERY_BLOBS, DirectRetrieval
from es_cmrm.models.evidence import Evidence, Scope
from es_cmrm.models.measures import (
    LONGEST_QUERY,
    AnnotationQuality,
    average_precision,
    precision_and_recall,
    shared_queries,
)
from es_cmrm.models.pictures import Pictures
from es_cmrm.models.settings import Settings
from es_cmrm.models.training.copies import groups_of_copies

MOST_EXEMPLARS = 20_000
MOST_HELD_OUT = 5000
PART_SIZE = 500
_MOST_QUERIES = 500
_FOLDS = 9
_ROWS_AT_A_TIME = 512

type Ranking = Callable[[Ints, slice], Floats]
"""From (queries, length) words and a part of the sample to (queries, part) scores."""


@dataclass(frozen=True)
class TrainingSet:
    """Tagged pictures, those most worth keeping first. Copies share a group and its trust.

    given: what people said. evidence: what is learned from, which may add guesses to that.
    """

    pictures: Pictures
    evidence: Evidence
    groups: Ints
    given: Evidence

    @classmethod
    def of(cls, pictures: Pictures, evidence: Evidence) -> TrainingSet:
        """Leave out pictures with no word and no rejection, which are not evidence against any."""
        tagged = np.flatnonzero(np.diff((evidence.weights + evidence.rejections).indptr))
        evidence = evidence.of_pictures(tagged)
        groups = groups_of_copies(pictures.vectors[tagged])
        evidence = replace(evidence, trust=evidence.trust / np.bincount(groups)[groups].astype("f"))
        # A random order in which rare words' pictures tend to come early, and copies last.
        rarity = evidence.weights @ (1 / np.maximum(evidence.examples, 1))
        arrival = np.random.default_rng(0).exponential(size=len(groups)) / np.maximum(rarity, 1e-9)
        order = np.lexsort([arrival, groups != np.arange(len(groups))])
        evidence = evidence.of_pictures(order)
        return cls(pictures[tagged[order]], evidence, groups[order], evidence)

    @cached_property
    def exemplars(self) -> tuple[Pictures, Evidence]:
        """The pictures that the relevance models keep."""
        rows = np.arange(min(len(self.groups), MOST_EXEMPLARS))
        return self.pictures[:MOST_EXEMPLARS], self.evidence.of_pictures(rows)

    @cached_property
    def examples(self) -> Ints:
        """(words,): how many pictures carry each, with a picture and its copies as one."""
        carried = self.given.weights.tocoo()
        pairs = np.unique(np.column_stack([self.groups[carried.row], carried.col]), axis=0)
        return np.bincount(pairs[:, 1], minlength=len(self.evidence.words))

    def _unseen(
        self, rows: Ints, score: Callable[[Pictures, Flags], Floats], groups: Ints
    ) -> Floats:
        """Apply a function of some pictures and of the exemplars to hide from each."""
        pieces = np.split(rows, range(_ROWS_AT_A_TIME, len(rows), _ROWS_AT_A_TIME))
        kept = groups[:MOST_EXEMPLARS]
        return np.concatenate(
            [score(self.pictures[piece], groups[piece, None] == kept) for piece in pieces]
        )

    def _by_folds(
        self, rows: Ints, score: Callable[[Pictures, Evidence, Pictures], Floats]
    ) -> Floats:
        """For models that cannot hide one picture: train on the other folds, and score this one."""
        pictures, evidence = self.exemplars
        folds = self.groups % _FOLDS
        scores = np.zeros((len(rows), len(evidence.words)), np.float32)
        for fold in np.unique(folds[rows]):
            inside, others = folds[rows] == fold, np.flatnonzero(folds[:MOST_EXEMPLARS] != fold)
            if len(others):
                training = pictures[others], evidence.of_pictures(others)
                scores[inside] = score(*training, self.pictures[rows[inside]])
        return scores

    def scores(self, rows: Ints, settings: Settings) -> Floats:
        """(rows, words), from the annotator that the settings name, without its detectors."""
        if fit := BASELINES.get(settings.annotator):
            return self._by_folds(rows, lambda *sets: fit(*sets[:2]).scores(sets[2]))
        return self._unseen(rows, relevance_model(settings, *self.exemplars).scores, self.groups)

    def direct_scores(self, rows: Ints, words: Ints, settings: Settings) -> Floats:
        """(rows, words): DRCMRM for each of some words alone, and 0 for the others."""

        def score(training: Pictures, evidence: Evidence, unseen: Pictures) -> Floats:
            direct = DirectRetrieval.of(settings, training, evidence)
            models = direct.query_models(words[:, None].tolist(), QUERY_BLOBS)
            scores = np.zeros((len(unseen), len(evidence.words)), np.float32)
            scores[:, words] = direct.scores(models, unseen).T
            return scores

        return self._by_folds(rows, score)

    def nearest(self, rows: Ints, groups: Ints) -> Floats:
        """(rows,): the cosine to the nearest exemplar outside each one's own group."""
        kept = self.exemplars[0].vectors.T
        return self._unseen(
            rows, lambda some, hide: (some.vectors @ kept * ~hide).max(axis=1), groups
        )


class _Queries(NamedTuple):
    """One part's queries of one length. words: (queries, length). relevant: (queries, part)."""

    part: slice
    words: Ints
    relevant: Flags


class Validation:
    """A seeded sample of groups, one picture from each, judged in parts as large as a test set.

    rows: (sample,), in the training set. truth: (sample, words).
    """

    def __init__(self, training: TrainingSet) -> None:
        random = np.random.default_rng(0)
        _, firsts = np.unique(training.groups, return_index=True)
        # A picture with a decision or two has too few known words to judge by, if there are others.
        fuller = firsts[training.given.scopes[firsts] > Scope.DECISIONS]
        firsts = fuller if 2 * len(fuller) > len(firsts) else firsts
        self.rows = random.permutation(firsts)[:MOST_HELD_OUT]
        self._mentions = training.given.weights[self.rows]
        guesses = training.evidence.weights[self.rows] - self._mentions
        truth = training.given.truth()[self.rows] + (guesses >= CONFIDENT)
        self.truth: Flags = truth.astype(bool).toarray()
        carried = [truth.indices[start:end].tolist() for start, end in pairwise(truth.indptr)]
        ends = np.linspace(0, len(carried), max(round(len(carried) / PART_SIZE), 1) + 1, dtype=int)
        self._parts = [slice(start, end) for start, end in pairwise(ends)]
        self._queries: dict[int, list[_Queries]] = {}
        for length, part in product(range(1, LONGEST_QUERY + 1), self._parts):
            if found := shared_queries(carried[part], length):
                words = random.permutation(np.array(found))[:_MOST_QUERIES]
                relevant = self.truth[part].T[words].all(axis=1)
                self._queries.setdefault(length, []).append(_Queries(part, words, relevant))

    @property
    def asked(self) -> Ints:
        """The words that some query holds."""
        asked = np.zeros(self.truth.shape[1], bool)
        for queries in chain.from_iterable(self._queries.values()):
            asked[queries.words] = True
        return np.flatnonzero(asked)

    def annotation(self, probabilities: Floats) -> AnnotationQuality:
        """The quality of each picture's top five words, over the words that its part has."""
        given = np.zeros_like(self.truth)
        np.put_along_axis(given, captions(probabilities), True, axis=1)
        parts = [precision_and_recall(given[part], self.truth[part]) for part in self._parts]
        used = np.concatenate([self.truth[part].any(axis=0) for part in self._parts])
        precision, recall = np.concatenate(parts, axis=1)[:, used]
        quality = AnnotationQuality.of(precision, recall)
        return replace(quality, words_recalled=quality.words_recalled // len(parts))

    def retrieval(self, ranking: Ranking) -> dict[int, float]:
        """mAP by query length."""

        def mean(asked: list[_Queries]) -> float:
            each = [average_precision(ranking(q.words, q.part), q.relevant) for q in asked]
            return float(np.concatenate(each).mean())

        return {length: mean(asked) for length, asked in self._queries.items()}

    def every_word(self, ranking: Ranking) -> float:
        """One-word mAP that counts a word which a part has only once, or only weakly."""
        each = []
        for part in self._parts:
            relevant = self._mentions[part].T.tocsr()
            words = np.flatnonzero(np.diff(relevant.indptr))
            scores = ranking(words[:, None], part)
            each.append(average_precision(scores, relevant[words].toarray() > 0))
        return float(np.concatenate(each).sum() / max(sum(map(len, each)), 1))

    def merit(self, ranking: Ranking) -> float:
        """One mAP, in which one-word queries weigh as much as all longer ones."""
        first, *longer = self.retrieval(ranking).values() or [0.0]
        return (first + float(np.mean(longer))) / 2 if longer else first


def ranking_by(values: Floats, combine: Callable[..., Floats]) -> Ranking:
    """Rank by (sample, words) values, combined over each query's words along `axis`."""
    by_word = np.ascontiguousarray(values.T)
    return lambda words, part: combine(by_word[:, part][words], axis=1)
