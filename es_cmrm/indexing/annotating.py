"""Described pictures to documents, a batch at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import batched, chain

import numpy as np
from orjson import Fragment

from es_cmrm.arrays import Ints
from es_cmrm.engine.http.client import Json, to_json
from es_cmrm.engine.pictures.documents import documents
from es_cmrm.engine.pictures.facts import Facts
from es_cmrm.engine.pictures.index import PictureIndex
from es_cmrm.errors import EsCmrmError, PictureError
from es_cmrm.features.cache import Cache
from es_cmrm.features.extraction import Extractor
from es_cmrm.features.tasks import Description
from es_cmrm.features.workers import BatchQueue, Pool, Shared
from es_cmrm.models.codebook import Codebook
from es_cmrm.models.file import TrainedModel

ANNOTATED_AT_A_TIME = 128

type Picture = tuple[Facts, Description]


@dataclass(frozen=True)
class Annotated:
    """A picture's likeliest words, best first: P(w|I), and the chance that each is right."""

    path: str
    words: dict[str, float]
    confidence: dict[str, float]


def best_words(
    trained: TrainedModel, pictures: Iterable[tuple[str, Description]], top: int
) -> list[Annotated]:
    """The likeliest words of some pictures, each given with its path."""
    found = []
    for batch in batched(pictures, ANNOTATED_AT_A_TIME):
        annotations = trained.annotate([described.features for _, described in batch])
        for row, columns in enumerate(annotations.best(top)):
            words, confidence = (
                {annotations.words[c]: float(f"{values[row, c]:.6g}") for c in columns}
                for values in (annotations.probabilities, annotations.confidence)
            )
            found.append(Annotated(batch[row][0], words, confidence))
    return found


def annotated(
    trained: TrainedModel, pictures: Iterable[Picture], extractor: Extractor, index: PictureIndex
) -> Iterator[Json]:
    """A document for each picture. A cluster's workers make them; local ones are busy enough."""
    if extractor.pool.remote:
        yield from _from_workers(trained, pictures, extractor.pool, index.uses_bm25)
        return
    assert trained.codebook, "a model with no codebook has no encoder either"
    for batch in batched(pictures, ANNOTATED_AT_A_TIME):
        blobs = _blobs(trained.codebook, [described for _, described in batch], extractor.cache)
        yield from _documents(trained, batch, blobs, index.uses_bm25)


def _documents(
    trained: TrainedModel, batch: Iterable[Picture], blobs: Sequence[Ints] | None, bm25: bool
) -> Iterator[Json]:
    facts, described = zip(*batch, strict=True)
    annotations = trained.model.annotate(trained.pictures([e.features for e in described], blobs))
    for row, each in enumerate(described):
        if each.moments:
            frames = trained.annotate([moment.features for moment in each.moments])
            annotations.take_frames(row, frames, [moment.time for moment in each.moments])
    return documents(facts, annotations, bm25=bm25, language=trained.language)


def _from_workers(
    trained: TrainedModel, pictures: Iterable[Picture], pool: Pool, bm25: bool
) -> Iterator[Json]:
    work = partial(_in_worker, pool.share(trained), bm25)
    queue: BatchQueue[str] = BatchQueue(pool, work, ANNOTATED_AT_A_TIME)
    landed = (out for each in pictures for out in queue.put(each[0].path, each))
    for path, document in chain(landed, queue.drain()):
        if isinstance(document, PictureError):
            raise EsCmrmError(f"The cluster's workers ended twice as they annotated {path}.")
        yield {name: Fragment(v) if isinstance(v, bytes) else v for name, v in document.items()}


def _in_worker(model: Shared[TrainedModel], bm25: bool, batch: Sequence[Picture]) -> list[Json]:
    """Lists and maps go back as JSON, so that the driver need not build and write them again."""
    return [
        {name: to_json(v) if isinstance(v, list | dict) else v for name, v in document.items()}
        for document in _documents(model.get(), batch, None, bm25)
    ]


def _blobs(codebook: Codebook, described: Sequence[Description], cache: Cache) -> list[Ints]:
    """Each picture's blob ids. The codebook outlives a model, so they are worth keeping."""
    task = f"blobs-{codebook.fingerprint}"
    ids = [cache.result(each.content_hash, task) or b"" for each in described]
    new = [row for row, known in enumerate(ids) if not known]
    assigned = codebook.assign_each([described[row].features.regions for row in new])
    for row, blobs in zip(new, assigned, strict=True):
        ids[row] = blobs.astype("<u2").tobytes()
        cache.put_result(described[row].content_hash, task, ids[row])
    return [np.frombuffer(each, "<u2") for each in ids]
