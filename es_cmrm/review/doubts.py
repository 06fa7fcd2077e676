"""Review's queue: keywords that look wrong, and the pictures that would teach the model most."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched, chain, islice, zip_longest
from typing import Literal, NamedTuple

import numpy as np

from es_cmrm.evidence.decisions import Decisions
from es_cmrm.evidence.gathering import NoEvidenceError, gather
from es_cmrm.evidence.options import Sources
from es_cmrm.features.presets import describing
from es_cmrm.learning.batch import Training, prepared
from es_cmrm.learning.lessons import Lesson
from es_cmrm.models.evidence import Evidence
from es_cmrm.models.model import Model
from es_cmrm.models.pictures import Pictures
from es_cmrm.review.gallery import Gallery, Picture
from es_cmrm.review.questions import most_teaching, odd_ones_out
from es_cmrm.review.tagging import indexed_sample
from es_cmrm.text.spelling import fold

QUESTIONS = 100
CANDIDATES = 2500
_ANNOTATED_AT_A_TIME = 256

Kind = Literal["wrong", "missing"]


@dataclass(frozen=True)
class Doubt:
    """A keyword that a picture may have wrongly, or may lack."""

    problem: Kind
    keyword: str
    score: float
    picture: Picture


class Asked(NamedTuple):
    """The same, of a picture that is known by its path."""

    problem: Kind
    keyword: str
    score: float
    path: str


def doubts(gallery: Gallery, sources: Sources, training: Training) -> list[Doubt]:
    """The queue, by a model that knows every decision so far."""
    collection, index = gallery.collection(), gallery.index()
    sources, training = collection.training(sources, training)
    preset, recipe = training.chosen()
    with collection.labelled(sources) as (library, labelling):
        if not gather(library, labelling, preset).evidence.weights.nnz:
            raise NoEvidenceError("No picture has a keyword yet, so there is nothing to ask about.")
        lesson = prepared(library, labelling, preset)
        evidence = lesson.gathered.evidence
        wrong = list(wrong_keywords(lesson.pictures, evidence, collection.decisions()))
        # Two beaches that were tagged `tiger` must not set the model asking about other beaches.
        model = _without(lesson, {each.path for each in wrong}).model(recipe, general_words=False)
        if index:
            sample = indexed_sample(index, collection.store, CANDIDATES, untagged=False)
        else:
            sample = list(islice(library.listing.files, CANDIDATES))
        described = library.described(describing(preset), sample)
    missing = []
    if described:
        candidates = lesson.codebook.pictures([each.features for each in described.values()])
        missing = missing_keywords(model, evidence, list(described), candidates, QUESTIONS)
    in_turn = list(islice(filter(None, chain(*zip_longest(wrong, missing))), QUESTIONS))
    shown = gallery.at(collection.store, (each.path for each in in_turn))
    return [Doubt(kind, word, score, shown[p]) for kind, word, score, p in in_turn if p in shown]


def _without(lesson: Lesson, paths: Container[str]) -> Lesson:
    evidence = lesson.gathered.evidence
    rows = np.flatnonzero([path not in paths for path in evidence.pictures])
    gathered = replace(lesson.gathered, evidence=evidence.of_pictures(rows))
    return replace(lesson, pictures=lesson.pictures[rows], gathered=gathered)


def wrong_keywords(pictures: Pictures, evidence: Evidence, decisions: Decisions) -> Iterator[Asked]:
    """The oddest first. A tag that a whole group got may be doubted, but not a single answer."""
    given = evidence.truth().astype(bool).toarray()
    for row, column, score in odd_ones_out(pictures.vectors, given):
        path, word = evidence.pictures[row], evidence.words[column]
        if not any(fold(e.keyword) == fold(word) and not e.together for e in decisions.made(path)):
            yield Asked("wrong", word, score, path)


def missing_keywords(
    model: Model, evidence: Evidence, paths: Sequence[str], pictures: Pictures, most: int
) -> list[Asked]:
    """Questions about the owner's words that nobody has given or refused these pictures."""
    words = model.own_words
    parts = (pictures[np.array(rows)] for rows in batched(range(len(paths)), _ANNOTATED_AT_A_TIME))
    confidence = np.vstack([model.annotate(part).confidence[:, : len(words)] for part in parts])
    is_open, row_of = np.ones(confidence.shape, bool), {path: n for n, path in enumerate(paths)}
    known = evidence.in_words(list(words))
    for row, column in zip(*(known.weights + known.rejections).nonzero(), strict=True):
        if known.pictures[row] in row_of:
            is_open[row_of[known.pictures[row]], column] = False
    found = most_teaching(pictures.vectors, confidence, is_open, most)
    return [Asked("missing", words[column], score, paths[row]) for row, column, score in found]
