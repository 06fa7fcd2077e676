"""One generation's pictures. Callers name fields plainly, whichever form the index has."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import TYPE_CHECKING, Any, ClassVar

from es_cmrm.engine.generations import Generation, Record
from es_cmrm.engine.http.client import Engine, Json, to_json
from es_cmrm.engine.pictures.enrichment import replacement
from es_cmrm.engine.pictures.queries import Queries, none_of
from es_cmrm.engine.pictures.writers import OwnWriter, Writer, check_written, written
from es_cmrm.progress import log

if TYPE_CHECKING:
    from es_cmrm.sources.stores.listing import Listing

_SEARCHES_IN_A_REQUEST = 40
_VALUES_IN_A_REQUEST = 10_000


@dataclass(frozen=True)
class PictureIndex(ABC):
    """Get one from `picture_index`. `uses_bm25` says how `words` is scored."""

    engine: Engine
    generation: Generation
    uses_bm25: ClassVar[bool]

    @abstractmethod
    def fields(self, hit: Json) -> Json:
        """The fields of a hit that we wrote."""

    @abstractmethod
    def writer(self, listing: Listing) -> Writer:
        """The way to change one store's documents."""

    @abstractmethod
    def move_store(self, old: str, new: str, folder: str) -> None:
        """Make one store's documents those of a folder in another."""

    @property
    @abstractmethod
    def salt(self) -> str:
        """What a document's stamp must depend on, besides its picture and its labels."""

    @property
    def record(self) -> Record:
        """What the index says of its model and its stores."""
        return self.generation.record

    @property
    def queries(self) -> Queries:
        """A builder of queries and filters for this index."""
        return Queries(self.generation.prefix)

    def search(self, body: Json, **parameters: Any) -> Json:
        """The engine's reply to a request that `queries` built."""
        path = f"/{self.generation.pictures}/_search"
        reply: Json = self.engine.request("POST", path, body, **parameters)
        return reply

    def find(
        self, query: Json, fields: Sequence[str], size: int, offset: int = 0
    ) -> dict[str, Json]:
        """Some fields of a ranking's best documents, by id."""
        reply = self.search(query | self.queries.page(fields, size, offset))
        return {hit["_id"]: self.fields(hit) for hit in reply["hits"]["hits"]}

    def scan(
        self, fields: Sequence[str], store: str | None = None, filters: Sequence[Json] = ()
    ) -> Iterator[Json]:
        """Some fields of the pictures that pass some filters: in every store, or in one."""
        queries = self.queries
        body = queries.every([queries.having("store", [store]), *filters] if store else filters)
        hits = self.engine.scan(self.generation.pictures, body | queries.source(fields))
        return map(self.fields, hits)

    def having(
        self, field: str, values: Collection[str], fields: Sequence[str], store: str
    ) -> Iterator[Json]:
        """Some fields of a store's pictures where one field has any of some values."""
        queries = self.queries
        for some in batched(values, _VALUES_IN_A_REQUEST):
            wanted = [queries.having(field, some), queries.having("store", [store])]
            body = queries.every(wanted) | queries.source(fields)
            yield from map(self.fields, self.engine.scan_few(self.generation.pictures, body))

    def tagged(self, store: str) -> Iterator[Json]:
        """The path and manual keywords of each of a store's pictures that has any."""
        return self.scan(["path", "manual_keywords"], store, [self.queries.tagged])

    def is_tagged(self) -> bool:
        """Whether any picture has a manual keyword."""
        return bool(self.find(self.queries.every([self.queries.tagged]), ["path"], 1))

    def sample(self, store: str, fields: Sequence[str], size: int) -> list[Json]:
        """Some fields of a few pictures from all over a store."""
        query = self.queries.every([self.queries.having("store", [store])])
        # A stamp is a hash, so its order is as good as a random one.
        order = {"sort": [self.queries.field("stamp")]}
        return list(self.find(query | order, fields, size).values())

    def size(self, store: str) -> int:
        """How many pictures a store has here."""
        query = self.queries.every([self.queries.having("store", [store])])
        return int(
            self.search(query | {"size": 0, "track_total_hits": True})["hits"]["total"]["value"]
        )

    def scores(
        self, requests: Iterable[tuple[Json, Json]], depth: int
    ) -> Iterator[dict[str, float]]:
        """For each request's parameters and body, the best pictures' scores by path."""
        path = self.queries.field("path")
        brief = {"size": depth, "stored_fields": "_none_", "docvalue_fields": [path]}
        for batch in batched(requests, _SEARCHES_IN_A_REQUEST):
            parts = (part for header, body in batch for part in (header, body | brief))
            lines = b"".join(to_json(part) + b"\n" for part in parts)
            replies = self.engine.request("POST", f"/{self.generation.pictures}/_msearch", lines)
            for reply in replies["responses"]:
                yield {hit["fields"][path][0]: hit["_score"] for hit in reply["hits"]["hits"]}

    def counts(
        self, field: str, most: int, filters: Sequence[Json] = (), exclude: Sequence[str] = ()
    ) -> tuple[int, dict[str, int]]:
        """How many pictures pass the filters, and how many of those have each value of a field."""
        terms = {"field": self.queries.field(field), "size": most, "exclude": list(exclude)}
        body = {"aggs": {"values": {"terms": terms}}, "size": 0, "track_total_hits": True}
        reply = self.search(self.queries.every(filters) | body)
        buckets = reply["aggregations"]["values"]["buckets"]
        return reply["hits"]["total"]["value"], {b["key"]: b["doc_count"] for b in buckets}

    def store_sizes(self) -> dict[str, int]:
        """How many pictures each store has here."""
        return self.counts("store", 10_000)[1]

    def warn_of_stripped(self) -> None:
        """Name each store that has lost words to someone's update of a lean index."""
        if self.record.lean:
            stripped = none_of([{"exists": {"field": "stamp"}}])
            for store, count in self.counts("store", 10_000, [stripped])[1].items():
                log.warning(
                    "An _update or _reindex has taken the words from %d of the pictures of %s, "
                    "which searches now miss. Run `es-cmrm index` on that store.",
                    count,
                    store,
                )

    def manual_keywords_like(self, phrases: Sequence[str], loose: str) -> list[str]:
        """The manual keywords of pictures that may have one of the phrases, or the loose words."""
        field, query = self.queries.field("manual_keywords"), self.queries.given_by_people
        brief = {"stored_fields": "_none_", "docvalue_fields": [field], "track_total_hits": False}
        hits = self.search({"query": query(phrases, loose), "size": 50} | brief)["hits"]["hits"]
        return [word for hit in hits for word in hit.get("fields", {}).get(field, ())]

    def refresh(self) -> None:
        """Make what was written searchable."""
        self.engine.refresh(self.generation.pictures)


class OwnIndex(PictureIndex):
    """An index that es-cmrm made, with a document for each picture."""

    uses_bm25, salt = False, ""

    def fields(self, hit: Json) -> Json:
        apart = hit.get("fields", {}).items()
        return dict(hit.get("_source", {})) | {name: _as_written(own[0]) for name, own in apart}

    def writer(self, listing: Listing) -> Writer:
        return self.store_writer(listing.store.name)

    def move_store(self, old: str, new: str, folder: str) -> None:
        paths = list(self.store_writer(old).stamps())
        # From a lean index these go without their words, and so without their stamps.
        body = {"query": self.queries.having("store", [old]), "docvalue_fields": ["sketch"]}
        documents = map(self.fields, self.engine.scan(self.generation.pictures, body))
        moved = (each | {"store": new, "path": folder + each["path"]} for each in documents)
        check_written(self.store_writer(new).put(moved))
        check_written(self.store_writer(old).remove(paths))
        self.refresh()

    def store_writer(self, store: str) -> OwnWriter:
        """A writer for a store that need not be at hand."""
        return OwnWriter(self.engine, self.generation.pictures, store)


class EnrichedIndex(PictureIndex):
    """Someone else's index, whose documents hold our fields under a namespace."""

    uses_bm25 = True

    @property
    def salt(self) -> str:
        # There are no generations here, so a new model must change every stamp.
        return f"{self.record.fingerprint}/{self.record.repairs}"

    def fields(self, hit: Json) -> Json:
        return dict(hit["_source"].get(self.record.namespace, {}))

    def writer(self, listing: Listing) -> Writer:
        from es_cmrm.engine.pictures.enriched import EnrichedWriter  # A search needs no stores.

        return EnrichedWriter(self.engine, self.generation, listing)

    def move_store(self, old: str, new: str, folder: str) -> None:
        self.refresh()
        name, namespace = self.generation.pictures, str(self.record.namespace)
        body = {"query": self.queries.having("store", [old]), "_source": [namespace]}
        found = ((hit, self.fields(hit)) for hit in self.engine.scan(name, body))
        actions = (
            (
                ours["path"],
                replacement(hit, namespace, ours | {"store": new, "path": folder + ours["path"]}),
            )
            for hit, ours in found
        )
        check_written(written(self.engine, name, actions))
        self.refresh()


def _as_written(value: str | int) -> str | int:
    """A doc value. OpenSearch gives binary ones without the padding that it asks of others."""
    return value + "=" * (-len(value) % 4) if isinstance(value, str) else value


def picture_index(engine: Engine, generation: Generation) -> PictureIndex:
    """A generation's pictures, in the form that its record names."""
    return (EnrichedIndex if generation.record.namespace else OwnIndex)(engine, generation)
