"""Where documents go: an index of our own, or the documents of someone else's."""

import logging
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from es_cmrm.engine.bulk import Action, write
from es_cmrm.engine.client import Engine, Json
from es_cmrm.engine.documents import document_id
from es_cmrm.engine.enrichment import replacement, values
from es_cmrm.engine.generations import Generation, refresh
from es_cmrm.workflows.labelling import examples
from es_cmrm.workflows.listing import Listing

log = logging.getLogger("es_cmrm")

_ADDRESS = ("_index", "_id", "_routing")

Written = Iterator[tuple[str, str | None]]
"""Each picture's path, with the reason if the engine would not take it."""


class Destination(Protocol):
    """One store's documents in one index."""

    def stamps(self) -> dict[str, int | None]:
        """Each indexed picture's stamp, by its path."""

    def takes(self, path: str) -> bool:
        """Whether there is anywhere to put a picture."""

    def put(self, pictures: Iterable[Json]) -> Written: ...

    def remove(self, paths: Sequence[str]) -> Written: ...


@dataclass(frozen=True)
class OwnIndex:
    """A document for each picture, written whole."""

    engine: Engine
    index: str
    store: str

    def stamps(self) -> dict[str, int | None]:
        refresh(self.engine, self.index)
        # Doc values alone, since even an id would have to be decompressed.
        body = {
            "query": {"term": {"store": self.store}},
            "stored_fields": "_none_",
            "docvalue_fields": ["path", "stamp"],
            "size": 10_000,
        }
        found = (hit["fields"] for hit in self.engine.scan(self.index, body))
        return {fields["path"][0]: fields["stamp"][0] for fields in found}

    def takes(self, path: str) -> bool:
        return True

    def put(self, pictures: Iterable[Json]) -> Written:
        actions = (
            (each["path"], Action("index", document_id(each["store"], each["path"]), each))
            for each in pictures
        )
        return _written(self.engine, self.index, actions)

    def remove(self, paths: Sequence[str]) -> Written:
        actions = ((path, Action("delete", document_id(self.store, path))) for path in paths)
        return _written(self.engine, self.index, actions)


class EnrichedIndex:
    """The owner's documents, each matched to a picture by its id or its path field."""

    def __init__(self, engine: Engine, generation: Generation, listing: Listing) -> None:
        self._engine, self._index = engine, generation.pictures
        self._namespace = str(generation.record.namespace)
        self._holders: dict[str, list[Json]] = defaultdict(list)
        self._stamps: dict[str, set[int | None]] = defaultdict(set)
        path_field, prefix = generation.record.path_field, generation.prefix
        ours = [f"{prefix}{name}" for name in ("store", "path", "stamp")]
        refresh(engine, self._index)
        for hit in engine.scan(self._index, {"_source": [*ours, *filter(None, [path_field])]}):
            store, held, stamp = (next(iter(values(hit, name)), None) for name in ours)
            named = (listing.matcher.find(str(each)) for each in values(hit, path_field))
            path = next(filter(None, named), held)
            if path and store in (None, listing.store.name):
                self._stamps[path].add(stamp if path == held else None)
                self._holders[path].append({k: v for k, v in hit.items() if k in _ADDRESS})
        if absent := [path for path in listing.files if path not in self._holders]:
            message = "%d pictures have no document in %s (%s). They are matched by %s."
            log.warning(message, len(absent), self._index, examples(absent), path_field or "id")

    def stamps(self) -> dict[str, int | None]:
        # Of several documents for one picture, any that is behind has them all written again.
        held = ((path, list(stamps)) for path, stamps in self._stamps.items() if any(stamps))
        return {path: None if others else stamp for path, (stamp, *others) in held}

    def takes(self, path: str) -> bool:
        return path in self._holders

    def put(self, pictures: Iterable[Json]) -> Written:
        return self._replace((each["path"], each) for each in pictures)

    def remove(self, paths: Sequence[str]) -> Written:
        return self._replace((path, None) for path in paths)

    def _replace(self, pictures: Iterable[tuple[str, Json | None]]) -> Written:
        actions = (
            (path, replacement(holder, self._namespace, fields))
            for path, fields in pictures
            for holder in self._holders[path]
        )
        return _written(self._engine, self._index, actions)


def _written(engine: Engine, index: str, actions: Iterable[tuple[str, Action]]) -> Written:
    paths: deque[str] = deque()

    def noted() -> Iterator[Action]:
        for path, action in actions:
            paths.append(path)
            yield action

    for outcome in write(engine, index, noted()):
        yield paths.popleft(), outcome.error and f"the engine refused it: {outcome.error}"
