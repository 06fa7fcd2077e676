"""Streaming bulk writes: actions in, one checked outcome for each out, in the same order."""

import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from threading import Event
from typing import Literal, NamedTuple

from es_cmrm.engine.http import retrying
from es_cmrm.engine.http.client import Engine, Json, Refused, is_passing, to_json
from es_cmrm.engine.http.visibility import Versions
from es_cmrm.errors import EngineError

CHUNK_ACTIONS = 500
CHUNK_BYTES = 5 * 2**20  # Small Amazon instances cap a request at 10 MiB.
CHUNK_SECONDS = 5.0

# An item's error of these kinds would be every other item's too.
INDEX_FAULTS = frozenset(
    {
        "cluster_block_exception",
        "index_closed_exception",
        "index_not_found_exception",
        "security_exception",
    }
)


class Action(NamedTuple):
    """One write. An update's `body` is the whole request, such as `{"doc": ...}`.

    `concrete_index` is for a document that was found through an alias of several indices.
    """

    operation: Literal["index", "create", "update", "delete"]
    id: str
    body: Json | None = None
    routing: str | None = None
    if_seq_no: int | None = None
    if_primary_term: int | None = None
    concrete_index: str | None = None


class Outcome(NamedTuple):
    """What became of an action. Deleting what is not there is a 404 with no error."""

    id: str
    status: int
    error: str | None = None


type Chunk = dict[str, bytes]
"""Each action's lines by its id."""


def write(engine: Engine, index: str, actions: Iterable[Action]) -> Iterator[Outcome]:
    """Apply actions to an index that exists. Nothing is sent unless the outcomes are consumed.

    A document that the engine rejects is an outcome. A fault of the whole index raises.
    """
    writer = _Writer(engine, index)
    # One request is in flight while the caller makes the next chunk.
    with ThreadPoolExecutor(1, "es-cmrm-bulk") as background:
        flying: Future[list[Outcome]] | None = None
        try:
            for chunk in _chunks(actions):
                landed = flying.result() if flying else []
                flying = background.submit(writer.deliver, chunk)
                yield from landed
            yield from flying.result() if flying else []
        finally:
            writer.abandoned.set()


def _chunks(actions: Iterable[Action]) -> Iterator[Chunk]:
    chunk: Chunk = {}
    size, since = 0, time.monotonic()
    for action in actions:
        lines = _lines(action)
        # Two actions on one document never share a chunk, where a retry could swap them.
        if chunk and (action.id in chunk or size + len(lines) > CHUNK_BYTES):
            yield chunk
            chunk, size, since = {}, 0, time.monotonic()
        chunk[action.id] = lines
        size += len(lines)
        if len(chunk) >= CHUNK_ACTIONS or time.monotonic() - since >= CHUNK_SECONDS:
            yield chunk
            chunk, size, since = {}, 0, time.monotonic()
    if chunk:
        yield chunk


def _lines(action: Action) -> bytes:
    metadata = {
        "_id": action.id,
        "_index": action.concrete_index,
        "routing": action.routing,
        "retry_on_conflict": 5
        if action.operation == "update" and action.if_seq_no is None
        else None,
        "if_seq_no": action.if_seq_no,
        "if_primary_term": action.if_primary_term,
    }
    header = {action.operation: {k: v for k, v in metadata.items() if v is not None}}
    parts = [header] if action.operation == "delete" else [header, action.body]
    return b"".join(to_json(part) + b"\n" for part in parts)


@dataclass
class _Writer:
    engine: Engine
    index: str
    abandoned: Event = field(default_factory=Event)

    def deliver(self, chunk: Chunk) -> list[Outcome]:
        """Each action's outcome. The retries start afresh whenever some actions get through."""
        outcomes: dict[str, Outcome] = {}
        try:
            while left := {id: lines for id, lines in chunk.items() if id not in outcomes}:
                attempt = partial(self._settled, left)
                outcomes |= retrying.retried(
                    attempt, _is_passing, retrying.BULK_PAUSES, self.abandoned
                )
        except EngineError as error:
            if _is_passing(error):
                raise EngineError(f"Gave up writing to {self.index}. {error}") from error
            raise
        return [outcomes[id] for id in chunk]

    def _settled(self, chunk: Chunk) -> dict[str, Outcome]:
        """The outcomes that one attempt makes final. Raises the reason if there are none."""
        try:
            items = self._post(chunk)
        except Refused as error:
            if error.status != 413:
                raise
            if half := len(chunk) // 2:
                return self._settled(dict(list(chunk.items())[:half]))
            reason = "the document is larger than the engine accepts"
            return {id: Outcome(id, 413, reason) for id in chunk}
        outcomes = {}
        for id, item in items.items():
            (result,) = item.values()
            if "error" not in result:
                outcomes[id] = Outcome(id, result["status"])
                continue
            refusal = Refused(self.engine.url, result["status"], result["error"])
            if _is_passing(refusal):
                continue
            if refusal.kind in INDEX_FAULTS or refusal.disk_full:
                raise refusal
            outcomes[id] = Outcome(id, refusal.status, refusal.reason)
        if not outcomes:
            raise refusal
        return outcomes

    def _post(self, chunk: Chunk) -> dict[str, Json]:
        """The engine's item for each id."""
        # A bulk request would create a missing index, with guessed mappings.
        try:
            self.engine.request_once("HEAD", f"/{self.index}")
        except Refused as error:
            if error.status != 404:
                raise
            missing = {"type": "index_not_found_exception", "reason": f"no index [{self.index}]"}
            raise Refused(self.engine.url, 404, missing) from None
        reply = self.engine.request_once(
            "POST",
            f"/{self.index}/_bulk",
            b"".join(chunk.values()),
            filter_path="error,items.*.status,items.*.error,items.*._version",
        )
        items = dict(zip(chunk, reply["items"], strict=True))
        if self.engine.amazon_serverless:
            self.engine.recent_writes.add(self.index, _versions(items))
        return items


def _versions(items: dict[str, Json]) -> Versions:
    """The version that each successful write left, or 0 where it deleted."""
    return {
        id: 0 if operation == "delete" else result.get("_version", 1)
        for id, item in items.items()
        for operation, result in item.items()
        if "error" not in result
    }


def _is_passing(error: EngineError) -> bool:
    """Whether a write may succeed in a moment. That includes any 5xx but a full disk's."""
    server_fault = isinstance(error, Refused) and error.status >= 500 and not error.disk_full
    return server_fault or is_passing(error)
