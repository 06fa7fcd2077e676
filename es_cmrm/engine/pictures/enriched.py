"""Write into someone else's documents, each matched to a picture by its id or a field."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

from es_cmrm.engine.catalogue import values
from es_cmrm.engine.generations import Generation
from es_cmrm.engine.http.client import Engine, Json
from es_cmrm.engine.pictures.enrichment import replacement
from es_cmrm.engine.pictures.writers import Written, written
from es_cmrm.errors import InputError
from es_cmrm.progress import log
from es_cmrm.sources.stores import PathMatcher, open_store
from es_cmrm.sources.stores.listing import Listing
from es_cmrm.text.display import counted, first_few


class _Document(NamedTuple):
    """An owner's document: where it is, the paths that it names, and what we last put in it."""

    address: Json
    named: list[str]
    store: str | None
    path: str | None
    stamp: int | None

    @property
    def still_fits(self) -> bool:
        """Whether it still names the picture that our fields in it describe."""
        return bool(self.path and any(map(PathMatcher([self.path], self.store).find, self.named)))


class EnrichedWriter:
    """One store's share of the owner's documents."""

    def __init__(self, engine: Engine, generation: Generation, listing: Listing) -> None:
        self._engine, self._index = engine, generation.pictures
        self._namespace = str(generation.record.namespace)
        self._showing: dict[str, list[_Document]] = defaultdict(list)
        self._outdated: list[_Document] = []
        self._sort(list(_documents(engine, generation)), listing)
        if absent := [path for path in listing.files if path not in self._showing]:
            message = "There is no document for %s in %s (%s). Pictures are matched by %s."
            key = generation.record.path_field or "id"
            log.warning(
                message, counted(len(absent), "picture"), self._index, first_few(absent), key
            )

    def _sort(self, documents: list[_Document], listing: Listing) -> None:
        """Note the picture that each document shows, and those whose fields no longer fit."""
        paths = listing.matcher.find_all(name for each in documents for name in each.named)
        exists = cache(_exists)
        for each in documents:
            path = next((paths[name] for name in each.named if name in paths), None)
            is_ours = each.store == listing.store.name
            if path and (is_ours or not (each.still_fits and exists(each.store))):
                is_same = is_ours and each.path == path
                self._showing[path].append(each if is_same else each._replace(stamp=None))
            elif is_ours and each.path not in listing.files and each.still_fits:
                self._showing[str(each.path)].append(each)  # It is for --prune to remove.
            elif is_ours:
                self._outdated.append(each)

    def stamps(self, part: Collection[str] | None = None) -> dict[str, int | None]:
        # Of several documents for one picture, any that is behind has them all written again.
        found = {path: {each.stamp for each in showing} for path, showing in self._showing.items()}
        if part is not None:
            paths, folders = set(part), tuple(f"{path}/" for path in part)
            found = {p: own for p, own in found.items() if p in paths or p.startswith(folders)}
        return {p: own.pop() if len(own) == 1 else None for p, own in found.items() if any(own)}

    def takes(self, path: str) -> bool:
        return path in self._showing

    def put(self, pictures: Iterable[Json]) -> Written:
        return self._replace((each, new) for new in pictures for each in self._showing[new["path"]])

    def remove(self, paths: Sequence[str]) -> Written:
        gone = chain(self._outdated, *(self._showing[path] for path in paths))
        return self._replace((each, None) for each in gone)

    def _replace(self, changes: Iterable[tuple[_Document, Json | None]]) -> Written:
        actions = (
            (str((new or each._asdict())["path"]), replacement(each.address, self._namespace, new))
            for each, new in changes
        )
        return written(self._engine, self._index, actions)


def _documents(engine: Engine, generation: Generation) -> Iterator[_Document]:
    path_field = generation.record.path_field
    ours = [f"{generation.prefix}{name}" for name in ("store", "path", "stamp")]
    engine.refresh(generation.pictures)
    for hit in engine.scan(generation.pictures, {"_source": [*ours, *filter(None, [path_field])]}):
        store, path, stamp = (next(iter(values(hit, name)), None) for name in ours)
        address: Json = {key: hit[key] for key in ("_index", "_id", "_routing") if key in hit}
        yield _Document(address, list(map(str, values(hit, path_field))), store, path, stamp)


def _exists(store: str) -> bool:
    try:
        open_store(store)
    except InputError:
        return False
    return True
