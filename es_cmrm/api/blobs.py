"""Train and index from blob counts alone, for callers who have their own features."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from es_cmrm.arrays import Ints, Sparse
from es_cmrm.choices import DEFAULT_INDEX, AnnotatorKind
from es_cmrm.engine.connection import Connection, connect
from es_cmrm.errors import UsageError
from es_cmrm.indexing.blobs import serve_blobs
from es_cmrm.models.evidence import Evidence
from es_cmrm.models.file import TrainedModel
from es_cmrm.models.pictures import Pictures
from es_cmrm.models.training.fitting import fit_model
from es_cmrm.models.training.recipe import Recipe


def train_blobs(
    counts: Sparse | Ints,
    keywords: Sequence[Iterable[str]],
    annotator: AnnotatorKind | str = AnnotatorKind.BLOBS,
    fixed: Mapping[str, Any] | None = None,
) -> TrainedModel:
    """Train on (pictures, blobs) counts and each picture's keywords. `fixed` pins `Settings`."""
    pictures = _pictures(counts)
    if len(pictures) != len(keywords):
        raise UsageError(
            f"There are {len(pictures)} rows of counts and {len(keywords)} of keywords."
        )
    evidence = Evidence.from_keywords({str(row): words for row, words in enumerate(keywords)})
    recipe = Recipe(AnnotatorKind(annotator), fixed=fixed or {})
    return TrainedModel(fit_model(pictures, evidence, recipe))


def index_blobs(
    trained: TrainedModel,
    counts: Sparse | Ints,
    paths: Sequence[str],
    *,
    index: str = DEFAULT_INDEX,
    url: Connection | str | None = None,
) -> None:
    """Serve a new generation that holds just these pictures, each under its path."""
    pictures, blobs = _pictures(counts), trained.model.exemplars.blobs.shape[1]
    if pictures.blobs.shape != (len(paths), blobs):
        raise UsageError(f"The counts must have a row for each path, and {blobs} columns.")
    if len(set(paths)) < len(paths):
        raise UsageError("Each picture needs a path of its own.")
    serve_blobs(connect(url), index, trained, pictures, paths)


def _pictures(counts: Sparse | Ints) -> Pictures:
    pictures = Pictures.from_blobs(counts)
    values = pictures.blobs.data
    if pictures.blobs.ndim != 2 or not ((values >= 0) & (values % 1 == 0)).all():
        raise UsageError("The counts must be a (pictures, blobs) table of whole numbers from 0.")
    return pictures
