"""Requests to either engine, retried while it is busy, with each reply checked."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import quote, urlencode

import orjson

from es_cmrm.engine.http import retrying
from es_cmrm.engine.http.transport import Request, Send, Unreachable
from es_cmrm.engine.http.visibility import RecentWrites, Versions
from es_cmrm.errors import EngineError, UsageError

Flavour = Literal["elasticsearch", "opensearch"]
type Json = dict[str, Any]

BUSY = (429, 502, 503, 504)
# A node whose disk is full holds a search for ever. Merges and large updates do take long.
SEARCH_SECONDS = 15
WORK_SECONDS = 3600
PAGE_SIZE = 1000
_FEW_HITS = 100
SCROLL_LIFE = "10m"
LONGEST_REASON = 500

SEARCHES = frozenset({"_search", "_msearch", "_count"})
# What a search's reply must keep, whatever the caller filters out, to show that it is whole.
WHOLENESS = "_shards,timed_out,responses._shards,responses.timed_out,responses.error"

CREDENTIALS = "ES_CMRM_API_KEY, or ES_CMRM_USERNAME and ES_CMRM_PASSWORD"


class Refused(EngineError):
    """The engine answered with an error. `kind` is its own name for it, or empty."""

    def __init__(self, url: str, status: int, error: Any) -> None:
        if isinstance(error, dict):
            error = error.get("error", error)
        self.url = url
        self.status = status
        self.kind: str = error.get("type", "") if isinstance(error, dict) else ""
        # A server that turns credentials down may quote them. Amazon quotes the session token.
        reason = _reason(error).partition(" The Canonical String")[0]
        self.reason = "not authenticated" if status == 401 else reason
        super().__init__(url, status, {"type": self.kind, "reason": self.reason})

    @property
    def disk_full(self) -> bool:
        """Whether the engine has stopped writing for want of space."""
        return any(sign in self.reason for sign in ("flood-stage", "No space left on device"))

    def __str__(self) -> str:
        if self.kind == "embedded_node_password":
            return (
                f"{self.url} is an es-cmrm node, which has a password. Leave out --url and "
                "ES_CMRM_URL, or give the address that its owner's `es-cmrm node url` prints."
            )
        if self.status == 401:
            return f"{self.url} wants valid credentials (HTTP 401). Check {CREDENTIALS}."
        if self.disk_full:
            return f"The disk of {self.url} is full: {self.reason}. Free some space and run again."
        return f"{self.url} refused the request (HTTP {self.status}): {self.reason}"


@dataclass(frozen=True)
class Engine:
    """An Elasticsearch or OpenSearch cluster. Threads may share one. Get it from `connect`.

    `version` is empty where the server does not tell it. `embedded`: whether it is an es-cmrm
    node, which no other node can join.
    """

    url: str
    flavour: Flavour
    version: str
    serverless: bool
    send: Send = field(repr=False)
    most_retries: int | None = None
    embedded: bool = False
    recent_writes: RecentWrites = field(default_factory=RecentWrites, repr=False, compare=False)

    @property
    def amazon_serverless(self) -> bool:
        """Whether it is a collection with no refresh, no scroll and no stored scripts."""
        return self.serverless and self.flavour == "opensearch"

    def request(self, method: str, path: str, body: Any = None, **params: Any) -> Any:
        """The parsed reply, after waiting out a busy or restarting engine.

        `body` is JSON, or bytes of newline-delimited JSON. Parameters that are None are left out.
        """
        return retrying.retried(
            lambda: self.request_once(method, path, body, **params),
            is_passing,
            retrying.REQUEST_PAUSES[: self.most_retries],
        )

    def request_once(self, method: str, path: str, body: Any = None, **params: Any) -> Any:
        """The parsed reply to a single attempt at a request."""
        subtype = "x-ndjson" if isinstance(body, bytes) else "json"
        payload = body if body is None or isinstance(body, bytes) else to_json(body)
        searching = method != "DELETE" and not SEARCHES.isdisjoint(path.split("/"))
        if searching and params.get("filter_path"):
            params["filter_path"] = f"{_parameter(params['filter_path'])},{WHOLENESS}"
        reading = searching or method in ("GET", "HEAD") or path.endswith("/_mget")
        if not reading or "scroll" in params or path == "/_search/scroll":
            seconds = WORK_SECONDS
        else:  # A multi-search has two lines for each search.
            seconds = search_seconds() * max((payload or b"").count(b"\n") // 2, 1)
        target = _target(path, params)
        status, _, reply = self.send(Request(method, target, seconds, payload, subtype))
        if status >= 300:
            raise Refused(self.url, status, reply or f"{method} {path}")
        if searching:
            for part in reply.get("responses", [reply]):
                self._check_whole(part)
        return reply

    def refresh(self, index: str) -> None:
        """Return once what was written to an index is searchable."""
        if self.amazon_serverless:
            self.recent_writes.wait(self._searchable)
        else:
            self.request("POST", f"/{index}/_refresh")

    def _searchable(self, index: str, ids: list[str]) -> Versions | None:
        query = {"ids": {"values": ids}}
        body = {"query": query, "size": len(ids), "version": True, "_source": False}
        try:
            hits = self.request("POST", f"/{index}/_search", body)["hits"]["hits"]
        except Refused as error:
            if error.status == 404:
                return None
            raise
        return {hit["_id"]: hit["_version"] for hit in hits}

    def scan(self, index: str, body: Json | None = None) -> Iterator[Json]:
        """Every hit of a search, in no particular order. `size` in the body is the page's."""
        body = {"size": PAGE_SIZE, **(body or {})}
        if self.amazon_serverless:
            return self._search_after(index, body)
        return self._scroll(index, body)

    def scan_few(self, index: str, body: Json) -> Iterator[Json]:
        """The same where there are seldom many. A scroll takes a second request, to end it."""
        first = body | {"size": _FEW_HITS, "track_total_hits": False}
        hits = self.request("POST", f"/{index}/_search", first)["hits"]["hits"]
        return iter(hits) if len(hits) < _FEW_HITS else self.scan(index, body)

    def _scroll(self, index: str, body: Json) -> Iterator[Json]:
        body = {"sort": ["_doc"], **body, "track_total_hits": True}
        page = self.request("POST", f"/{index}/_search", body, scroll=SCROLL_LIFE)
        left = page["hits"]["total"]["value"]
        try:
            while hits := page["hits"]["hits"]:
                yield from hits
                if (left := left - len(hits)) == 0:
                    return
                more = {"scroll": SCROLL_LIFE, "scroll_id": page["_scroll_id"]}
                page = self.request("POST", "/_search/scroll", more)
            # A scroll moves on even when its reply is lost, so a retry can skip a page.
            if left:
                raise EngineError(f"{self.url} lost {left} hits while listing {index}. Run again.")
        finally:
            with suppress(EngineError, KeyError):
                self.request_once("DELETE", "/_search/scroll", {"scroll_id": [page["_scroll_id"]]})

    def _search_after(self, index: str, body: Json) -> Iterator[Json]:
        """Every hit, for Amazon's serverless collections, which have no scroll."""
        body = {**body, "sort": [*body.get("sort", []), "_id"]}
        while hits := self.request("POST", f"/{index}/_search", body)["hits"]["hits"]:
            yield from hits
            body["search_after"] = hits[-1]["sort"]

    def _check_whole(self, reply: Json) -> None:
        """Raise if some shards failed a search or did not finish it, which is still HTTP 200."""
        if "error" in reply:
            raise Refused(self.url, reply.get("status", 500), reply)
        if reply.get("timed_out"):
            raise EngineError(f"A search on {self.url} timed out, so its result is incomplete.")
        shards = reply.get("_shards", {})
        if shards.get("failed") or shards.get("successful", 0) < shards.get("total", 0):
            first, *_ = shards.get("failures") or [{"reason": "a shard is not available"}]
            raise EngineError(
                f"A search on {self.url} failed on some shards, so its result is incomplete: "
                f"{_reason(first['reason'])}"
            )


def to_json(value: Any) -> bytes:
    """JSON on one line. NumPy's numbers and arrays are accepted, without importing it."""
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS)


def search_seconds() -> int:
    """How long a search, or any other question, may take."""
    given = os.environ.get("ES_CMRM_SEARCH_SECONDS") or str(SEARCH_SECONDS)
    if not (given.isdecimal() and 0 < int(given) <= WORK_SECONDS):
        raise UsageError(f"ES_CMRM_SEARCH_SECONDS is {given!r}. Give 1 to {WORK_SECONDS}.")
    return int(given)


def is_passing(error: EngineError) -> bool:
    """Whether the same request may succeed in a moment."""
    if isinstance(error, Refused):
        return error.status in BUSY and not error.disk_full  # A full disk is a 429 too.
    return isinstance(error, Unreachable)


def _target(path: str, params: Json) -> str:
    query = urlencode(
        {name: _parameter(value) for name, value in params.items() if value is not None},
        quote_via=quote,
    )
    return quote(f"/{path.removeprefix('/')}", safe="/,*:%") + (f"?{query}" if query else "")


def _parameter(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def _reason(error: Any) -> str:
    """An error and its root cause, on one line."""
    reasons = []
    while isinstance(error, dict):
        reasons.append(error.get("reason") or error.get("message") or error.get("type") or error)
        shards = error.get("failed_shards")
        error = shards[0].get("reason") if shards else error.get("caused_by")
    if error:
        reasons.append(error)
    first_and_last = dict.fromkeys(map(str, reasons[:1] + reasons[-1:]))
    return " ".join(": ".join(first_and_last).split())[:LONGEST_REASON]
