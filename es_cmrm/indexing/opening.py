"""Open a store as an index knows it: under its name there, with its sources and its decisions."""

from dataclasses import dataclass, replace
from functools import cached_property

from es_cmrm.engine import generations
from es_cmrm.engine.generations import Generation
from es_cmrm.engine.http.client import Engine, Json
from es_cmrm.engine.pictures import enrichment
from es_cmrm.engine.pictures.index import PictureIndex, picture_index
from es_cmrm.engine.pictures.writers import Writer
from es_cmrm.errors import UsageError
from es_cmrm.evidence.journal import Journal
from es_cmrm.evidence.labelling import Labelling
from es_cmrm.features.extraction import Extractor
from es_cmrm.features.library import Library
from es_cmrm.indexing.adopting import adopt, inner_stores, predecessors, start_from
from es_cmrm.indexing.locating import Target
from es_cmrm.indexing.pruning import open_or_empty
from es_cmrm.indexing.request import Request
from es_cmrm.indexing.saved_sources import names_other_labels, remembered, to_remember
from es_cmrm.missing import MissingInputError, is_much
from es_cmrm.progress import log
from es_cmrm.sources.stores import File, open_store
from es_cmrm.sources.stores.listing import Listing
from es_cmrm.text.display import counted

_LABELS_THAT_MAY_GO = 0.25


@dataclass(frozen=True)
class Opened:
    """A store's files and keywords. `index` is what is served, if anything is."""

    library: Library
    labelling: Labelling
    index: PictureIndex | None

    def into(self, index: PictureIndex) -> Opened:
        """The same store, facing another generation."""
        return replace(self, index=index)

    @cached_property
    def writer(self) -> Writer | None:
        """The store's documents in the index."""
        return self.index.writer(self.library.listing) if self.index else None

    def takes(self, file: File) -> bool:
        """Whether a picture may be indexed, and there is anywhere to put it."""
        if self.labelling.decisions.is_taken_down(file.path):
            return False
        return self.writer is None or self.writer.takes(file.path)

    @property
    def saved(self) -> Json:
        """What the index remembers of the store."""
        return self.index.record.stores.get(self.library.name, {}) if self.index else {}

    @property
    def to_save(self) -> Json:
        """What it should remember from now on."""
        return to_remember(self.labelling.sources, len(self.labelling.rows))

    def check_labels(self) -> None:
        """Refuse a remembered label source that has lost many of its rows."""
        sources, now = self.labelling.sources, len(self.labelling.rows)
        if not self.index or names_other_labels(sources, self.saved):
            return
        before = self.saved.get("rows", 0)
        if "rows" not in self.saved and self.labelling.rows.written and not now:
            # The first release did not count them.
            before = sum(1 for _ in self.index.tagged(self.library.name))
        if is_much(before - now, before, _LABELS_THAT_MAY_GO):
            source = " and ".join(self.labelling.rows.written)
            raise MissingInputError(
                f"Not indexing: {source} labelled {counted(before, 'picture')}, "
                f"and now labels {now:,}",
                "Restore it",
            )


def open_target(
    target: Target, request: Request, extractor: Extractor, engine: Engine | None
) -> Opened:
    """With no engine there is no index. A dry run changes nothing in the engine."""
    opener = open_or_empty if request.prune and request.force else open_store
    served = generations.find(engine, request.name) if engine else None
    if engine and served:
        served = _inheriting(picture_index(engine, served), target, request, extractor)
    saved = served.record.stores.get(target.store, {}) if served else {}
    if target.part and saved.get("labels") and names_other_labels(request.sources, saved):
        raise UsageError(
            f"These pictures belong to the store {target.store}, whose labels are in "
            f"{saved['labels']}. Add their rows there, or index the whole store with --labels."
        )
    sources = remembered(request.sources, saved)
    listing = Listing(opener(target.store, sources.exclude or ()))
    journal = Journal(target.store, request.name, engine)
    if not request.dry_run:
        journal.exchange()
    elif journal.shared:
        journal.merge(journal.shared.entries())
    labelling = Labelling(listing, sources, request.connection, journal)
    index = picture_index(engine, served) if engine and served else None
    return Opened(Library(listing, extractor), labelling, index)


def made_writable(engine: Engine, generation: Generation) -> Generation:
    """A generation whose index maps all our fields."""
    record = generation.record
    if not record.namespace:
        generations.add_fields(engine, generation)
        return generation
    enrichment.check_enrichable(engine, record.name, record.namespace, ours=True)
    enrichment.check_mappings(engine, record.name, record.namespace)
    if record.fingerprint and enrichment.lacks_mappings(engine, record.name, record.namespace):
        log.warning("Index %s has lost our mappings. Its pictures are written again.", record.name)
        generation = generations.amend(
            engine, record.name, lambda now: replace(now, repairs=now.repairs + 1)
        )
    enrichment.add_fields(engine, record.name, record.namespace, record.language)
    return generation


def _inheriting(
    index: PictureIndex, target: Target, request: Request, extractor: Extractor
) -> Generation:
    """The generation, once the stores that have become this one have passed on what they had."""
    if index.record.stores.keys() <= {target.store}:
        return index.generation
    saved = index.record.stores.get(target.store, {})
    store = open_or_empty(target.store, request.sources.exclude or saved.get("exclude", ()))
    folders, copied = predecessors(index, store, extractor)
    inner = inner_stores(index.record, store)
    if target.part is None:
        folders |= inner
    copied = {old: folder for old, folder in copied.items() if old not in inner}
    if copied and not (folders or request.dry_run):
        start_from(index, store.name, copied)
        return generations.require(index.engine, request.name)
    if folders and request.dry_run:
        log.info("A real run would move the pictures of %s to this store.", ", ".join(folders))
    elif folders:
        adopt(index, store.name, folders, extractor)
        return generations.require(index.engine, request.name)
    return index.generation
