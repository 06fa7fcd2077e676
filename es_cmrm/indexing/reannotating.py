"""Write pictures' documents anew, from their stored facts and their cached features."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from es_cmrm.engine.pictures.facts import Facts
from es_cmrm.engine.pictures.index import OwnIndex
from es_cmrm.errors import InputError
from es_cmrm.features.extraction import Extractor
from es_cmrm.features.library import Library
from es_cmrm.features.presets import describing
from es_cmrm.features.tasks import Describe
from es_cmrm.indexing.annotating import Picture, annotated
from es_cmrm.models.file import TrainedModel
from es_cmrm.sources.stores import open_store
from es_cmrm.sources.stores.listing import Listing

FACTS = tuple(Facts.__annotations__)


def annotate_again(
    facts: Iterable[Facts], store: str, index: OwnIndex, model: TrainedModel, extractor: Extractor
) -> list[str]:
    """Write those of a store's pictures that are cached or can be read, and give their paths."""
    pictures = _described(facts, store, describing(model.preset), extractor)
    # A document that an update has stripped has lost its sketch too.
    pictures = ((replace(fact, sketch=each.sketch), each) for fact, each in pictures)
    outcomes = index.store_writer(store).put(annotated(model, pictures, extractor, index))
    return [path for path, refusal in outcomes if not refusal]


def _described(
    facts: Iterable[Facts], store: str, task: Describe, extractor: Extractor
) -> Iterator[Picture]:
    uncached = {}
    for each in facts:
        if described := extractor.cached(task, each.content_hash):
            yield each, described
        else:
            uncached[each.path] = each
    with suppress(InputError):
        if uncached:
            library = Library(Listing(open_store(store)), extractor)
            files = [f for f in library.listing.store.around(uncached) if f.path in uncached]
            for file, described in library.read(files, task):
                yield uncached[file.path], described
