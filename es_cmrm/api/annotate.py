"""Words for pictures, with no engine."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import IOBase
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from es_cmrm.errors import InputError, PictureError
from es_cmrm.features.description import Description
from es_cmrm.features.library import Failure, open_library
from es_cmrm.features.loose_files import LooseFiles
from es_cmrm.features.presets import describing
from es_cmrm.features.tasks import Describe
from es_cmrm.features.workers import Compute
from es_cmrm.home import replacing
from es_cmrm.indexing.annotating import Annotated, best_words
from es_cmrm.indexing.uploads import Upload, bytes_of
from es_cmrm.models.annotations import CAPTION_LENGTH
from es_cmrm.models.annotators.baselines import cooccurrence
from es_cmrm.models.file import TrainedModel, load_model
from es_cmrm.sources.media.decoding import decode
from es_cmrm.sources.stores.folders import read_file

_DRAWN_SIDE = 640


@dataclass(frozen=True)
class AnnotateReport:
    """The pictures in the order given, and those that could not be read."""

    pictures: list[Annotated]
    failed: list[Failure]


def annotate(
    images: Upload | Iterable[Upload],
    model: TrainedModel | Path | str,
    *,
    top: int = CAPTION_LENGTH,
    compute: Compute | None = None,
) -> AnnotateReport:
    """Annotate one picture or many: files, folders of them, bytes, Pillow images or arrays.

    One that is given in memory is encoded in this process, and is named by its position: `#0`.
    """
    trained = model if isinstance(model, TrainedModel) else load_model(model)
    task, report = describing(trained.preset), AnnotateReport([], [])
    for are_files, group in groupby(enumerate(_each(images)), lambda e: _is_path(e[1])):
        given: list[tuple[int, Any]] = list(group)
        if are_files:
            with open_library(LooseFiles([place for _, place in given]), compute) as library:
                described = library.described(task, library.listing.files)
            report.failed.extend(library.failures)
        else:
            described = dict(_in_memory(task, given, report.failed))
        report.pictures.extend(best_words(trained, described.items(), top))
    return report


def _is_path(image: object) -> bool:
    return isinstance(image, str | PathLike)


def _each(images: Any) -> Iterable[Any]:
    """A string, bytes and an array can be iterated over, but are one picture."""
    if isinstance(images, np.ndarray):
        return list(images) if images.ndim == 4 else [images]
    is_one = _is_path(images) or isinstance(
        images, bytes | bytearray | memoryview | Image.Image | IOBase
    )
    return [images] if is_one else images


def _in_memory(
    task: Describe, images: Iterable[tuple[int, Any]], failed: list[Failure]
) -> Iterator[tuple[str, Description]]:
    task.prepare()
    for position, image in images:
        try:
            yield f"#{position}", task.of(bytes_of(image))
        except PictureError as error:
            failed.append(Failure(f"#{position}", str(error)))


def draw_regions(image: Path | str, model: TrainedModel | Path | str, out: Path | str) -> None:
    """Draw a picture's regions, each with the picture's word that best explains its blob."""
    from es_cmrm.evaluation import drawing

    trained = model if isinstance(model, TrainedModel) else load_model(model)
    task, learned = describing(trained.preset), trained.model
    if Path(out).resolve() == Path(image).resolve():
        raise InputError(f"--regions would overwrite {image}. Name another file.")
    try:
        data = read_file(Path(image))
        described = task.load("", task(data))
    except PictureError as error:
        raise InputError(f"Cannot read {image}: {error}.") from None
    assert trained.codebook
    (caption,) = trained.annotate([described.features]).best(CAPTION_LENGTH)
    blobs = trained.codebook.assign(described.features.regions)
    tables = (cooccurrence(each.direct.training, each.direct.evidence) for each in learned.lexicons)
    given_blob = np.hstack([each.table[blobs].toarray() for each in tables])[:, caption]
    regions = task.encoder.region_map(decode(data, task.encoder.side).image)
    words = [learned.words[caption[n]] for n in drawing.likeliest(regions, given_blob)]
    with replacing(Path(out)) as scratch:
        drawing.draw_regions(decode(data, _DRAWN_SIDE).image, regions, words).save(scratch, "PNG")
