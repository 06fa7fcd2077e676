"""Bring an index up to date with a store: compare, follow, train, write, remove, serve."""

import sys
from collections.abc import Iterable, Sized
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from es_cmrm.engine import generations
from es_cmrm.engine.connection import connect
from es_cmrm.engine.embedded import node
from es_cmrm.engine.generations import Generation, Record
from es_cmrm.engine.http.client import Engine
from es_cmrm.engine.locking import exclusively
from es_cmrm.engine.pictures.index import OwnIndex, picture_index
from es_cmrm.errors import EngineError
from es_cmrm.features.extraction import Extractor, extractor
from es_cmrm.features.workers import Compute
from es_cmrm.indexing.comparing import Comparison, compare
from es_cmrm.indexing.indexer import Indexer
from es_cmrm.indexing.locating import check_exists, locate
from es_cmrm.indexing.opening import made_writable, open_target
from es_cmrm.indexing.planning import Choice, Plan, check_usable, plan, train
from es_cmrm.indexing.rebuilding import Succession, stamps_in
from es_cmrm.indexing.repeats import each_message_once
from es_cmrm.indexing.reports import IndexReport
from es_cmrm.indexing.request import Change, Request, change_to, must_train, starting_record
from es_cmrm.indexing.survey import files_in
from es_cmrm.indexing.tidying import tidy
from es_cmrm.indexing.unseen import unseen
from es_cmrm.indexing.updating import leaving, update_part
from es_cmrm.learning.retraining import options_of
from es_cmrm.models.file import load_model
from es_cmrm.progress import log, tracked
from es_cmrm.sources.stores import File

__all__ = ["IndexReport", "update_index"]


def update_index(location: Path | str, request: Request, compute: Compute | None) -> IndexReport:
    """One pass over a store, or over the part of one that a location names."""
    if not (request.prune and request.force):
        check_exists(location)
    given = load_model(request.model) if request.model else None
    chosen = Choice(given, options_of(given)) if given else None
    with each_message_once(), extractor(compute or Compute()) as workers:
        if request.connection.embedded and not node.has_data() and not request.sources.catalogue:
            # There can be no index yet, so bad input is found before the node's download.
            early = _Run(location, request, workers, None)
            if request.dry_run:
                return early.rehearse(chosen)
            chosen = chosen or train(early.opened, request)
        engine = connect(request.connection)
        with exclusively(request.name):
            run = _Run(location, request, workers, engine)
            return run.rehearse(chosen) if request.dry_run else run.apply(engine, chosen)


class _Run:
    """Making one opens the store, and refuses what could not be indexed."""

    def __init__(
        self, location: Path | str, request: Request, workers: Extractor, engine: Engine | None
    ) -> None:
        served = generations.find(engine, request.name) if engine else None
        target = locate(location, served.record.stores if served else ())
        if request.paths is not None:
            target = target.narrowed(request.paths)
        self.request = request = replace(request, paths=target.part)
        if engine:
            check_usable(engine, request, served)
        if engine and served and not request.dry_run:
            made_writable(engine, served)
        self.engine, self.opened = engine, open_target(target, request, workers, engine)
        index = self.opened.index
        self.record = starting_record(request, index.record if index else None)
        if not request.force:
            self.opened.check_labels()
        _ = self.opened.labelling.listed
        if must_train(request, self.record):
            _ = self.opened.library.listing.files  # One walk then serves every step.

    def rehearse(self, chosen: Choice | None) -> IndexReport:
        """Count what a run would do. With nothing read, a moved file looks like a vanished one."""
        request, opened, record = self.request, self.opened, self.record
        comparison = compare(opened, request.paths, request.limit)
        if trains := must_train(request, record):
            train(opened, request)
        fingerprint = (
            chosen.trained.fingerprint if chosen else None if trains else record.fingerprint
        )
        change = change_to(fingerprint, record)
        if self.engine and record.namespace and not opened.index:
            opened = opened.into(picture_index(self.engine, Generation(record.name, "", record)))
        indexed = sum(map(opened.takes, self._due(comparison, change)))
        deleted = len(comparison.vanished) if request.prune else 0
        if 2 * deleted > comparison.survey.held:
            log.warning("--prune will refuse to remove so many, unless they have only moved.")
        return _report(comparison, change, indexed, deleted)

    def apply(self, engine: Engine, chosen: Choice | None) -> IndexReport:
        """Write what has changed, remove what has gone, and serve a new generation."""
        request, opened = self.request, self.opened
        if opened.index:
            tidy(opened.index, opened.library.extractor.cache, request.connection)
        comparison = compare(opened, request.paths, request.limit)
        comparison.follow()
        if trains := must_train(request, self.record):
            chosen = chosen or train(opened, request)
        elif request.has_training_options:
            log.warning("The model stays as it is. Training options apply only with --retrain.")
        planned = plan(engine, opened, request, chosen)
        if planned.change is not Change.KEEP:
            opened = opened.into(picture_index(engine, planned.generation))
        indexer = Indexer(opened, planned.model)
        try:
            report = self._write(indexer, comparison, planned)
        finally:
            with suppress(EngineError):
                generations.discard(engine, planned.generation)
        if not generations.is_served(engine, planned.generation):
            raise EngineError(f"Another run replaced index {request.name} meanwhile. Run again.")
        self._finish(indexer, comparison, report)
        return replace(report, trained=chosen.trained if chosen and trains else None)

    def _write(self, indexer: Indexer, comparison: Comparison, planned: Plan) -> IndexReport:
        request, old, new = self.request, self.opened.index, indexer.index
        succession, since = None, {}
        if planned.change is Change.REBUILD:
            assert isinstance(old, OwnIndex)
            assert isinstance(new, OwnIndex)
            succession = Succession(old, new, planned.model, self.opened.library.extractor)
            since = stamps_in(old)
        files = self._due(comparison, planned.change)
        total = len(files) if isinstance(files, Sized) else len(comparison.survey.seen) or None
        indexed = indexer.add(tracked(files, "Indexing", total))
        if succession:
            since = succession.catch_up(since)
        held = sys.maxsize if request.force else comparison.survey.held
        gone = leaving(indexer, comparison, (lambda: held) if request.prune else None)
        if succession:
            places = {(self.opened.library.name, path) for path in gone}
            succession.serve(since, lambda place: request.force or place in places)
        return _report(comparison, planned.change, indexed, indexer.remove(gone))

    def _due(self, comparison: Comparison, change: Change) -> Iterable[File]:
        """The files to write: those that changed, or for another model all."""
        listing, part = self.opened.library.listing, self.request.paths
        if change is Change.KEEP or not comparison.survey.held:
            return comparison.changed
        files = listing if part is None else files_in(listing.store, part)
        return islice(files, self.request.limit)

    def _finish(self, indexer: Indexer, comparison: Comparison, report: IndexReport) -> None:
        """Take in what people decided meanwhile, note that the store is whole, and clear up."""
        request, library, labelling = self.request, self.opened.library, self.opened.labelling
        before = labelling.decisions
        labelling.journal.exchange()
        if late := before.differing(labelling.read_decisions()):
            update_part(indexer, sorted(late))

        def finished(record: Record) -> Record:
            return replace(record, unfinished=[s for s in record.unfinished if s != library.name])

        engine, cache = indexer.index.engine, library.extractor.cache
        if request.is_whole and request.limit is None:
            generations.amend(engine, request.name, finished)
            if report.deleted or comparison.survey.replaced:
                kept = comparison.survey.unseen.keys() - (
                    comparison.vanished if request.prune else ()
                )
                cache.clean(library.name, comparison.survey.seen | kept)
        served = picture_index(engine, generations.require(engine, request.name))
        if served.generation.words != (self.opened.index and self.opened.index.generation.words):
            tidy(served, cache, request.connection)
        if served.record.is_outgrown(len(comparison.survey.seen)):
            log.info("The store has grown tenfold since the model was made. Run with --retrain.")
        served.warn_of_stripped()
        report.unseen = unseen(served, library.name, labelling.decisions, indexer.model)


def _report(comparison: Comparison, change: Change, indexed: int, deleted: int) -> IndexReport:
    report = comparison.report(indexed, deleted)
    return report if change is Change.KEEP else replace(report, unchanged=0)
