"""Change one store's documents."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Protocol

from es_cmrm.engine.http.bulk import Action, write
from es_cmrm.engine.http.client import Engine, Json
from es_cmrm.engine.pictures.facts import document_id
from es_cmrm.errors import EngineError

_CLAUSES_IN_A_REQUEST = 500

Written = Iterator[tuple[str, str | None]]
"""Each picture's path, with the reason if the engine would not take it."""


class Writer(Protocol):
    """One store's documents in one index."""

    def stamps(self, part: Collection[str] | None = None) -> dict[str, int | None]:
        """The stamp of each indexed picture, or of those at or below some paths, by its path."""

    def takes(self, path: str) -> bool:
        """Whether there is anywhere to put a picture."""

    def put(self, pictures: Iterable[Json]) -> Written: ...

    def remove(self, paths: Sequence[str]) -> Written: ...


@dataclass(frozen=True)
class OwnWriter:
    """A document for each picture, written whole."""

    engine: Engine
    index: str
    store: str

    def stamps(self, part: Collection[str] | None = None) -> dict[str, int | None]:
        if part is None:
            self.engine.refresh(self.index)
            return self._stamps({"match_all": {}})
        stamps: dict[str, int | None] = {}
        for some in batched(part, _CLAUSES_IN_A_REQUEST):
            either = [{"terms": {"path": some}}, *({"prefix": {"path": f"{p}/"}} for p in some)]
            stamps |= self._stamps({"bool": {"should": either}})
        return stamps

    def _stamps(self, query: Json) -> dict[str, int | None]:
        # Doc values alone, since even an id would have to be decompressed.
        body = {
            "query": {"bool": {"filter": [{"term": {"store": self.store}}, query]}},
            "stored_fields": "_none_",
            "docvalue_fields": ["path", "stamp"],
            "size": 10_000,
        }
        found = (hit["fields"] for hit in self.engine.scan_few(self.index, body))
        return {fields["path"][0]: fields.get("stamp", [None])[0] for fields in found}

    def takes(self, path: str) -> bool:
        return True

    def put(self, pictures: Iterable[Json]) -> Written:
        actions = (
            (each["path"], Action("index", document_id(each["store"], each["path"]), each))
            for each in pictures
        )
        return written(self.engine, self.index, actions)

    def remove(self, paths: Sequence[str]) -> Written:
        actions = ((path, Action("delete", document_id(self.store, path))) for path in paths)
        return written(self.engine, self.index, actions)


def check_written(outcomes: Written) -> None:
    """Go through with some writes, none of which may be refused."""
    for path, refusal in outcomes:
        if refusal:
            raise EngineError(f"{path}: {refusal}")


def written(engine: Engine, index: str, actions: Iterable[tuple[str, Action]]) -> Written:
    """Apply actions, each of which comes with its picture's path."""
    paths: deque[str] = deque()

    def noted() -> Iterator[Action]:
        for path, action in actions:
            paths.append(path)
            yield action

    for outcome in write(engine, index, noted()):
        yield paths.popleft(), outcome.error and f"the engine refused it: {outcome.error}"
