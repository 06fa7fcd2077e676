"""One object to hold: a store's pictures in an index, changed one at a time or all at once."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from es_cmrm.choices import DEFAULT_INDEX
from es_cmrm.engine import generations
from es_cmrm.engine.connection import Connection
from es_cmrm.engine.http.client import Json
from es_cmrm.engine.pictures.index import picture_index
from es_cmrm.errors import UsageError
from es_cmrm.evidence.decisions import Decisions, Verdicts, checked_keyword
from es_cmrm.evidence.journal import Journal
from es_cmrm.evidence.labelling import Labelling
from es_cmrm.evidence.options import Sources
from es_cmrm.features.description import Description
from es_cmrm.features.extraction import extractor
from es_cmrm.features.library import Library
from es_cmrm.features.presets import describing
from es_cmrm.features.tasks import ReadMetadata
from es_cmrm.features.workers import Compute
from es_cmrm.indexing import judging
from es_cmrm.indexing.annotating import Annotated, annotated, best_words
from es_cmrm.indexing.comparing import compare
from es_cmrm.indexing.full_run import update_index
from es_cmrm.indexing.indexer import facts_of
from es_cmrm.indexing.live import LiveStore
from es_cmrm.indexing.locating import check_exists, locate
from es_cmrm.indexing.opening import open_target
from es_cmrm.indexing.planning import earlier_training
from es_cmrm.indexing.reports import IndexReport, Unseen
from es_cmrm.indexing.request import Request
from es_cmrm.indexing.saved_sources import remembered
from es_cmrm.indexing.unseen import unseen
from es_cmrm.indexing.updating import add_part, remove_part, update_part
from es_cmrm.indexing.uploads import Upload, bytes_of
from es_cmrm.learning.batch import Training
from es_cmrm.learning.retraining import as_before
from es_cmrm.models.annotations import CAPTION_LENGTH
from es_cmrm.models.file import TrainedModel
from es_cmrm.searching.hits import Hit
from es_cmrm.searching.searcher import Searcher
from es_cmrm.sources.metadata.keywords import Label
from es_cmrm.text.spelling import fold

type Paths = Path | str | Iterable[Path | str]


class Collection:
    """It follows model changes, works beside other runs, and may be shared by threads.

    store: by default the index's only one. A folder of a store that the index knows is that store.
    """

    def __init__(
        self,
        store: Path | str | None = None,
        index: str = DEFAULT_INDEX,
        url: Connection | str | None = None,
        compute: Compute | None = None,
    ) -> None:
        self._request = Request(generations.check_name(index), Connection.of(url))
        self._compute = compute or Compute()
        if store is not None:
            check_exists(store)
        self.searcher = Searcher(index, url)
        self._engine = self.searcher.engine
        self._location = self._only_store() if store is None else store
        served = generations.find(self._engine, index)
        self._target = locate(self._location, served.record.stores if served else ())
        self.store = self._target.store
        self._live = LiveStore(self._engine, self._request, self.store, self._compute)
        self._journal = Journal(self.store, index, self._engine)
        self._decisions = Decisions(self._journal)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the worker process."""
        self._live.close()

    def add(self, paths: Paths) -> IndexReport:
        """Index some files and folders. An index with no model gets one first."""
        part = self._part(paths)
        served = generations.find(self._engine, self._request.name)
        if not (served and served.record.fingerprint):
            return update_index(self.store, replace(self._request, paths=part), self._compute)
        return self._live.write(part, partial(add_part, part=part))

    def remove(self, paths: Paths) -> IndexReport:
        """Take some files and folders down. They stay out, until `add` names them."""
        part = self._part(paths)
        return self._live.write(part, partial(remove_part, part=part))

    def update(self, paths: Iterable[str]) -> IndexReport:
        """Do for some of the store's paths what `sync(prune=True)` does for all."""
        part = list(paths)
        return self._live.write(
            part, lambda i: update_part(i, part, partial(i.index.size, self.store))
        )

    def sync(
        self,
        sources: Sources | None = None,
        training: Training | None = None,
        *,
        retrain: bool = False,
        prune: bool = False,
        force: bool = False,
    ) -> IndexReport:
        """A full run, as `index` makes. The other methods do not wait for it."""
        request = replace(
            self._request, sources=sources or Sources(), training=training or Training()
        )
        request = replace(request, retrain=retrain, prune=prune, force=force)
        return update_index(self._location, request, self._compute)

    def search(self, text: str, *arguments: Any, **options: Any) -> list[Hit]:
        """The best pictures in the whole index. It takes what `Searcher.query` does."""
        return self.searcher.send(self.searcher.query(text, *arguments, **options))[0]

    def warm(self) -> None:
        """Load the model and the encoder now, so that the first picture does not wait for them."""
        with self._live.lock:
            self._live.worker.warm(describing(self._model().preset))

    def describe(self, picture: Upload) -> Description:
        """A file's features under the index's model, or PictureError. Nothing is kept."""
        with self._live.lock:
            return self._live.worker.describe(describing(self._model().preset), bytes_of(picture))

    def annotate(self, picture: Upload, top: int = CAPTION_LENGTH) -> Annotated:
        """A file's likeliest words."""
        return best_words(self._model(), [("", self.describe(picture))], top)[0]

    def fields(self, picture: Upload) -> Json:
        """The fields that a file's document would have, for a document of the caller's own."""
        data = bytes_of(picture)
        with self._live.lock:
            index, worker = self.searcher.served(), self._live.worker
            trained = self._live.model(index.generation)
            described = worker.describe(describing(trained.preset), data)
            metadata = worker.describe(ReadMetadata(), data)
            label = Label(metadata.keywords, metadata.names)
            facts = facts_of(described, metadata, label, gps=False, store="", path="", stamp=0)
            (document,) = annotated(trained, [(facts, described)], worker, index)
        return {name: value for name, value in document.items() if name != "stamp"}

    def decisions(self) -> Decisions:
        """What people have decided, here or in any other home."""
        self._journal.exchange()
        if self._decisions.checksum != self._journal.checksum():
            self._decisions = Decisions(self._journal)
        return self._decisions

    def decide(
        self, verdicts: Verdicts, *, together: bool = False, seen: Mapping[str, str] | None = None
    ) -> Verdicts:
        """Save decisions, all or none, and write their documents. Returns what undoes it.

        together: one keystroke decided for all. seen: the content hash of what was shown, by path.
        """
        try:
            with self._live.opened(verdicts) as opened:
                undo, behind = judging.record_verdicts(
                    opened, verdicts, seen or {}, together=together
                )
        except judging.ReplacedError:
            if opened.index:  # The next look then shows what is there now.
                self._live.write(verdicts, partial(update_part, part=verdicts))
            raise
        if opened.index and behind:
            self._live.write(behind, lambda indexer: update_part(indexer, behind))
        return undo

    def rename_keyword(self, old: str, new: str | None) -> Verdicts:
        """Rename, merge or with None delete a keyword that people gave. Returns what undoes it."""
        if new and fold(new) == fold(old):
            return self.decide({path: {new: True} for path in self._tagged(old)}, together=True)
        verdicts = judging.renaming(self.decisions(), self._tagged(old), old, new)
        undo = self.decide(verdicts, together=True)
        # Where a label or the file itself gives the word, only a rejection takes it away.
        self.decide({path: {old: False} for path in self._tagged(old)}, together=True)
        return undo

    def block(self, keyword: str, blocked: bool = True) -> None:
        """Have no later model predict a keyword, or allow it again."""
        keyword = checked_keyword(keyword)
        self._journal.write({("block", fold(keyword)): keyword if blocked else None})

    def unseen(self) -> Unseen | None:
        """What the model has not learned from, or None if its file is not here."""
        return unseen(self.searcher.served(), self.store, self.decisions(), self._model)

    def training(self, sources: Sources, training: Training) -> tuple[Sources, Training]:
        """Some options, with the index's own wherever they name none."""
        served = generations.find(self._engine, self._request.name)
        saved = served.record.stores.get(self.store, {}) if served else {}
        return as_before(remembered(sources, saved), training, earlier_training(served)[1])

    @contextmanager
    def labelled(self, sources: Sources) -> Iterator[tuple[Library, Labelling]]:
        """The whole store with its keywords, and workers of its own."""
        with extractor(self._compute) as workers:
            request, whole = (
                replace(self._request, sources=sources),
                self._target._replace(part=None),
            )
            opened = open_target(whole, request, workers, self._engine)
            compare(opened, None).follow()
            yield opened.library, opened.labelling

    def _model(self) -> TrainedModel:
        return self._live.model(generations.require(self._engine, self._request.name))

    def _part(self, paths: Paths) -> list[str]:
        part = self._target.narrowed([paths] if isinstance(paths, Path | str) else paths).part
        if part is None:
            raise UsageError("Name pictures or folders inside the store, not the store itself.")
        return list(part)

    def _tagged(self, keyword: str) -> list[str]:
        served = generations.find(self._engine, self._request.name)
        documents = picture_index(self._engine, served).tagged(self.store) if served else ()
        return [e["path"] for e in documents if fold(keyword) in map(fold, e["manual_keywords"])]

    def _only_store(self) -> str:
        store, *others = generations.require(self._engine, self._request.name).record.stores or [""]
        if others or not store:
            raise UsageError(f"Index {self._request.name} has not just one store. Say which.")
        return store
