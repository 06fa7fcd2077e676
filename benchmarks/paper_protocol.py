"""The 2003 paper's experiment, on its own blobs: the data, the split and the word sets."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from es_cmrm import TrainedModel, index_blobs, train_blobs
from es_cmrm.arrays import Ints
from es_cmrm.evaluation.annotation import WordFigures
from es_cmrm.models.annotations import CAPTION_LENGTH, top_columns
from es_cmrm.models.annotators.relevance import BlobRelevance
from es_cmrm.models.evidence import Evidence
from es_cmrm.models.pictures import Pictures

BLOBS = 500
HELD_OUT = 500
SMOOTHINGS = tuple(tenths / 10 for tenths in range(1, 10))
# The paper keeps every word's probability. An index needs a floor, and this one costs nothing.
FLOOR = 1e-4


@dataclass(frozen=True)
class Split:
    """(pictures, blobs) counts, and each picture's keywords by its name."""

    counts: Ints
    keywords: dict[str, list[str]]

    @classmethod
    def read(cls, path: Path) -> Split:
        """A file with one {"blobs", "keywords"} for each picture."""
        rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        counts = np.stack([np.bincount(row["blobs"], minlength=BLOBS) for row in rows])
        return cls(counts, {str(number): row["keywords"] for number, row in enumerate(rows)})

    def __getitem__(self, rows: Ints) -> Split:
        named = list(self.keywords.items())
        return Split(self.counts[rows], dict(named[row] for row in rows))

    def train(
        self, annotator: str = "blobs", fixed: Mapping[str, Any] | None = None
    ) -> TrainedModel:
        """A model of these pictures."""
        return train_blobs(self.counts, list(self.keywords.values()), annotator, fixed)

    def index(self, trained: TrainedModel, name: str, url: str) -> None:
        """Serve these pictures without their keywords."""
        index_blobs(trained, self.counts, list(self.keywords), index=name, url=url)


def smoothed(alpha: float, beta: float) -> dict[str, float]:
    """The settings of a model that, like the paper's, has one α and one β for every method."""
    own = {"word_smoothing": alpha, "blob_smoothing": beta}
    return own | {f"direct_{name}": value for name, value in own.items()} | {"floor": FLOOR}


def choose_smoothing(training: Split) -> tuple[float, float]:
    """The α and β with the best F-measure on a seeded 500, after training on the others."""
    order = np.random.default_rng(0).permutation(len(training.counts))
    held, kept = training[order[:HELD_OUT]], training[order[HELD_OUT:]]
    pictures, unseen = Pictures.from_blobs(kept.counts), Pictures.from_blobs(held.counts)
    evidence = Evidence.from_keywords(kept.keywords)

    def f_measure(smoothing: tuple[float, float]) -> float:
        scores = BlobRelevance(pictures, evidence, *smoothing).scores(unseen)
        best = np.array(evidence.words)[top_columns(scores, CAPTION_LENGTH)].tolist()
        captions = dict(zip(held.keywords, best, strict=True))
        return WordFigures.of(captions, held.keywords, evidence.words).summary().f1

    return max(product(SMOOTHINGS, SMOOTHINGS), key=f_measure)


def recalled(models: Iterable[WordFigures]) -> set[str]:
    """The words that any of the models gets right at least once. The paper had 70."""
    return {each.words[n] for each in models for n in np.flatnonzero(each.recall)}


def best_words(figures: WordFigures, count: int) -> set[str]:
    """A model's own best words, by recall and then by precision."""
    return {figures.words[n] for n in np.lexsort([-figures.precision, -figures.recall])[:count]}
