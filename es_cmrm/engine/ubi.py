"""User Behavior Insights indices: the events in them, each with its query."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any

from es_cmrm.engine.http.client import PAGE_SIZE, Engine, Json, Refused
from es_cmrm.errors import InputError


@dataclass(frozen=True)
class UbiIndex:
    """The events in `index` that have one of some actions. `queries_index` has their queries."""

    engine: Engine
    index: str
    queries_index: str
    actions: Sequence[str]

    def events(self, *filters: Json, **rest: Any) -> Iterator[Json]:
        """The events' hits. One with only a `query_id` is given its `user_query`."""
        spelled = ({"value": action, "case_insensitive": True} for action in self.actions)
        acted = {"bool": {"should": [{"term": {"action_name": each}} for each in spelled]}}
        body = {"query": {"bool": {"filter": [acted, *filters]}}, **rest}
        return _events(self.engine, self.index, self.queries_index, body)

    def since(self, milliseconds: int) -> Iterator[Json]:
        """The events from a time until now, in order. A hit's `sort` has its time."""
        # One event from a clock that is far ahead must not move a reader's position there.
        times = {"gte": milliseconds, "lte": "now", "format": "epoch_millis"}
        order = {"timestamp": {"unmapped_type": "date", "numeric_type": "date"}}
        return self.events({"range": {"timestamp": times}}, sort=[order])

    def has_undated(self) -> bool:
        """Whether some event has no timestamp."""
        return any(self.events({"bool": {"must_not": {"exists": {"field": "timestamp"}}}}, size=1))


def _events(engine: Engine, index: str, queries_index: str, body: Json) -> Iterator[Json]:
    try:
        for hits in batched(engine.scan(index, body), PAGE_SIZE):
            events = [hit["_source"] for hit in hits if not hit["_source"].get("user_query")]
            texts = _queries(engine, queries_index, [str(e.get("query_id", "")) for e in events])
            for event in events:
                event["user_query"] = texts.get(str(event.get("query_id")))
            yield from hits
    except Refused as error:
        if error.kind != "index_not_found_exception":
            raise
        raise InputError(f"{engine.url} has no index {index!r}. Check --ubi-index.") from None


def _queries(engine: Engine, index: str, ids: Sequence[str]) -> dict[str, str]:
    if not (wanted := sorted(set(ids) - {""})):
        return {}
    # An index that the UBI plugin did not make may have mapped the id as text.
    either = [{"terms": {field: wanted}} for field in ("query_id", "query_id.keyword")]
    body = {"query": {"bool": {"should": either}}, "_source": ["query_id", "user_query"]}
    try:
        found = [hit["_source"] for hit in engine.scan(index, body)]
    except Refused as error:
        if error.kind != "index_not_found_exception":
            raise
        return {}  # The clicks that needed it are counted as unreadable.
    return {str(query["query_id"]): query.get("user_query") for query in found}
