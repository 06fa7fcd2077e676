"""One store and one index, held open while other runs and homes change them."""

import weakref
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from threading import RLock

from es_cmrm.engine import generations
from es_cmrm.engine.generations import Generation, NoIndexError, Record
from es_cmrm.engine.http.client import Engine, Json
from es_cmrm.engine.locking import record_lock
from es_cmrm.engine.pictures.index import picture_index
from es_cmrm.engine.publishing import model_of
from es_cmrm.features.extraction import Extractor, extractor
from es_cmrm.features.library import Library
from es_cmrm.features.workers import Compute
from es_cmrm.indexing.indexer import Indexer
from es_cmrm.indexing.locating import Target
from es_cmrm.indexing.opening import Opened, made_writable, open_target
from es_cmrm.indexing.request import Request
from es_cmrm.indexing.survey import files_named
from es_cmrm.models.file import TrainedModel
from es_cmrm.sources.media.formats import extension
from es_cmrm.sources.stores import open_store

# It gets through so many in the time that the others would take to start.
_MOST_FOR_ONE_WORKER = 24


class LiveStore:
    """It keeps a worker, the model and the labels, so that a lone picture costs little.

    lock: hold it to use `worker`.
    """

    def __init__(self, engine: Engine, request: Request, store: str, compute: Compute) -> None:
        self.lock = RLock()
        self._engine, self._request, self._store, self._compute = engine, request, store, compute
        self._closing = ExitStack()
        weakref.finalize(self, self._closing.close)
        self.worker = self._closing.enter_context(extractor(replace(compute, workers=1, ray=None)))
        self._opened = open_target(Target(store), request, self.worker, engine)
        self._model: TrainedModel | None = None
        self._writable: str | None = None

    def close(self) -> None:
        """End the worker."""
        self._closing.close()

    def model(self, generation: Generation) -> TrainedModel:
        """A generation's model."""
        if not (model := self._model) or model.fingerprint != generation.record.fingerprint:
            model = self._model = model_of(generation)
        return model

    @contextmanager
    def opened(self, paths: Collection[str]) -> Iterator[Opened]:
        """The store as it is now, ready for work on some paths. Many get all the workers."""
        if not all(map(extension, paths)):
            paths = [file.path for file in files_named(self._opened.library.listing.store, paths)]
        is_many = len(paths) > _MOST_FOR_ONE_WORKER
        with self.lock, ExitStack() as stack:
            workers = stack.enter_context(extractor(self._compute)) if is_many else self.worker
            stack.callback(workers.cache.flush)
            yield self._renewed(paths, workers)

    def write[Result](self, paths: Collection[str], work: Callable[[Indexer], Result]) -> Result:
        """Do some work in the served generation, and again if another took its place meanwhile."""
        while True:
            with self.opened(paths) as opened:
                if opened.index is None:
                    name = self._request.name
                    raise NoIndexError(
                        f"Index {name} has no pictures yet. Run `es-cmrm index STORE`."
                    )
                generation = opened.index.generation
                opened.check_labels()
                self._remember(generation.record, opened.to_save)
                result = work(Indexer(opened, partial(self.model, generation)))
            with record_lock(self._request.name):
                if generations.is_served(self._engine, generation):
                    return result

    def _renewed(self, paths: Collection[str], workers: Extractor) -> Opened:
        store, engine = open_store(self._store), self._engine
        served = generations.find(engine, self._request.name)
        if served and (served.record.namespace or served.words != self._writable):
            served, self._writable = made_writable(engine, served), served.words
        saved = served.record.stores.get(store.name, {}) if served else {}
        labelling, listing = self._opened.labelling, self._opened.library.listing
        if saved != self._opened.saved or labelling.rows.are_stale(paths):
            self._opened = open_target(Target(store.name), self._request, self.worker, engine)
            labelling, listing = self._opened.labelling, self._opened.library.listing
        else:
            labelling.journal.exchange()
            labelling.read_decisions()
        if served and served.record.namespace:
            listing.forget()  # The owner's documents are matched against every picture.
        index = picture_index(engine, served) if served and served.record.fingerprint else None
        return Opened(Library(listing, workers), labelling, index)

    def _remember(self, record: Record, saved: Json) -> None:
        if self._store not in record.stores:
            generations.amend(
                self._engine,
                record.name,
                lambda now: replace(now, stores={self._store: saved} | now.stores),
            )
