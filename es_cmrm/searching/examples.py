"""A picture as a query."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from es_cmrm.arrays import Floats, unit
from es_cmrm.engine.http.client import Json
from es_cmrm.engine.pictures import vectors
from es_cmrm.engine.pictures.index import PictureIndex
from es_cmrm.engine.pictures.vector_queries import VectorQueries
from es_cmrm.errors import InputError, PictureError, QueryError
from es_cmrm.features.media import InMemory
from es_cmrm.features.presets import describing
from es_cmrm.features.tasks import Describe
from es_cmrm.models.file import TrainedModel
from es_cmrm.sources.stores.folders import read_file


class Example(NamedTuple):
    """direction: (1, dimensions), as a model sees the picture. sketch: as a document holds it."""

    direction: Floats
    sketch: str | None = None


def example_of(picture: Path | str | InMemory, trained: TrainedModel) -> Example:
    """A file, or a picture in memory."""
    task = describing(trained.preset)
    if not isinstance(picture, Path | str):
        described = _described(task, picture) if isinstance(picture, bytes) else task.of(picture)
        return Example(trained.pictures([described.features]).vectors, described.sketch)
    try:
        return example_of(read_file(Path(picture).expanduser()), trained)
    except PictureError as error:
        raise InputError(f"Cannot read {picture}: {error}.") from None


# Each page of hits asks about the same picture again.
_described = lru_cache(maxsize=1)(Describe.of)


def stored_example(index: PictureIndex, id: str) -> Example:
    """An indexed picture."""
    itself = index.queries.every([index.queries.having("_id", [id])])
    fields = index.find(itself, ["vector", "sketch"], 1).get(id, {})
    if "vector" not in fields:
        raise QueryError("That picture has no vector yet. Run `es-cmrm index` on its store.")
    return Example(unit(vectors.levels([fields["vector"]])), fields.get("sketch"))


def example_request(index: PictureIndex, example: Example, filters: Sequence[Json]) -> Json:
    """The `query` and `rescore` that rank pictures by their likeness to one."""
    direction = example.direction
    sketch = unit(vectors.sketch_levels(example.sketch)).astype(float).round(4).tolist()
    (terms,) = vectors.signatures(direction, vectors.QUERY_TERMS).tolist()
    (vector,) = vectors.even(direction).astype(float).round(4).tolist()
    return VectorQueries(index.queries).example(vector, terms, sketch, filters)
