"""Give a generation the pictures of another, before it is served in that one's place."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import filterfalse

from es_cmrm.engine import generations
from es_cmrm.engine.generations import Generation
from es_cmrm.engine.http.client import Engine, Json
from es_cmrm.engine.locking import record_lock
from es_cmrm.engine.pictures.facts import Facts
from es_cmrm.engine.pictures.index import OwnIndex
from es_cmrm.engine.pictures.writers import check_written
from es_cmrm.engine.publishing import model_of
from es_cmrm.errors import ModelError
from es_cmrm.features.extraction import Extractor, extractor
from es_cmrm.features.workers import Compute
from es_cmrm.indexing import blobs
from es_cmrm.indexing.reannotating import FACTS, annotate_again
from es_cmrm.missing import MissingInputError
from es_cmrm.models.file import TrainedModel
from es_cmrm.progress import log, tracked
from es_cmrm.text.display import counted, first_few

type Place = tuple[str, str]
"""A store and a path."""
type States = dict[Place, int | None]

_PEOPLES_WORK = "store", "path", "content_hash", "manual_keywords", "rejected_keywords"


def stamps_in(index: OwnIndex) -> States:
    """Every document's stamp."""
    index.refresh()
    stamps = ((store, index.store_writer(store).stamps()) for store in index.store_sizes())
    return {(store, path): stamp for store, each in stamps for path, stamp in each.items()}


@dataclass(frozen=True)
class Succession:
    """`old` is served, and `new` will be. `model` is the new one's."""

    old: OwnIndex
    new: OwnIndex
    model: Callable[[], TrainedModel]
    extractor: Extractor

    def catch_up(self, since: States) -> States:
        """Carry over what the new one lacks, and what others have written to the old one since."""
        now, has = stamps_in(self.old), stamps_in(self.new)
        self._carry_over(each for each in now if each not in has or now[each] != since.get(each))
        self._remove(since.keys() - now.keys())
        return now

    def serve(self, since: States, excused: Callable[[Place], bool]) -> Generation:
        """Catch up for the last time, while other writers wait, and swap the two.

        excused: whether a picture may be missing from the new one.
        """
        with record_lock(self.old.record.name):
            lost = self.catch_up(since).keys() - stamps_in(self.new).keys()
            if lost := set(filterfalse(excused, lost)):
                store = min(lost)[0]
                paths = sorted(_by_store(lost)[store])
                raise MissingInputError(
                    f"The index keeps its old model: {store} has {counted(len(paths), 'picture')} "
                    f"neither readable nor cached ({first_few(paths)})",
                    "Restore them",
                )
            return self._promote(self.new.record.stores)

    def roll_back(self) -> Generation:
        """Serve an earlier generation's model, with today's pictures, keywords and decisions."""
        with record_lock(self.old.record.name):
            now, then = _peoples_work(self.old), _peoples_work(self.new)
            wordless = {each for each, stamp in stamps_in(self.new).items() if stamp is None}
            due = [each for each in now if now[each] != then.get(each) or each in wordless]
            self._remove(each for each in then if then[each] != now.get(each))
            with suppress(ModelError):
                generations.add_fields(self.new.engine, self.new.generation)
                self._carry_over(due)
            if lost := [path for _, path in now.keys() - stamps_in(self.new).keys()]:
                log.warning(
                    "Run `index` to bring back %s (%s).",
                    counted(len(lost), "picture"),
                    first_few(lost),
                )
            return self._promote({})

    def _promote(self, saved: Mapping[str, Json]) -> Generation:
        """The stores and their sources are not the model's, so they stay as they are now."""
        engine, generation = self.new.engine, self.new.generation
        served = generations.require(engine, self.old.record.name).record
        unfinished = {*served.unfinished, *(generation.record.unfinished if saved else ())}
        stores = served.stores | dict(saved)
        record = replace(generation.record, stores=stores, unfinished=sorted(unfinished))
        return generations.promote(engine, replace(generation, record=record), self.old.generation)

    def _remove(self, places: Iterable[Place]) -> None:
        for store, paths in _by_store(places).items():
            check_written(self.new.store_writer(store).remove(paths))

    def _carry_over(self, places: Iterable[Place]) -> None:
        for store, paths in _by_store(places).items():
            facts = map(Facts.of, self.old.having("path", paths, FACTS, store))
            counted = tracked(facts, "Carrying over", len(paths))
            annotate_again(counted, store, self.new, self.model(), self.extractor)
        self.new.refresh()


def roll_back(engine: Engine, served: Generation, previous: Generation) -> Generation:
    """Serve the previous generation again."""
    if served.record.stores.keys() == {blobs.STORE}:  # It has no files to follow.
        return generations.promote(engine, previous, served)
    with extractor(Compute()) as workers:
        indices = OwnIndex(engine, served), OwnIndex(engine, previous)
        return Succession(*indices, cache(partial(model_of, previous)), workers).roll_back()


def _peoples_work(index: OwnIndex) -> States:
    """For each document, a number that changes with its picture and with people's keywords."""
    index.refresh()
    return {
        (each["store"], each["path"]): hash(repr([each.get(name) for name in _PEOPLES_WORK]))
        for each in index.scan(_PEOPLES_WORK)
    }


def _by_store(places: Iterable[Place]) -> dict[str, list[str]]:
    paths = defaultdict(list)
    for store, path in places:
        paths[store].append(path)
    return paths
