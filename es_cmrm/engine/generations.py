"""An index name is an alias for one generation: the pictures and words of one model."""

import hashlib
import platform
import re
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from es_cmrm.choices import DEFAULT_LANGUAGE
from es_cmrm.engine import mappings
from es_cmrm.engine.http.client import Engine, Json, Refused
from es_cmrm.engine.locking import record_lock
from es_cmrm.errors import EngineError, UsageError
from es_cmrm.home import home_path

FORMAT = 2
_WORDS = "-words"
_ENOUGH_TO_FIT = 500
_LONGEST_BUILD_SECONDS = 30 * 86_400


class NoIndexError(EngineError):
    """There is no es-cmrm index of that name, or it has no model yet."""


@dataclass(frozen=True)
class Record:
    """What `_meta.es_cmrm` says of a generation.

    stores: each store's name, and the label sources that it was last indexed with.
    unfinished: the stores that no run has been right through yet.
    repairs: how often an enriched index had lost our mappings.
    made: the home that made the generation, and when, in seconds since 1970.
    training: the options that made the model, in case its file is lost.
    lean: whether the long fields are left out of `_source`.
    namespace, path_field: set where the pictures' index is someone else's.
    """

    name: str
    fingerprint: str | None = None
    model: str | None = None
    language: str = DEFAULT_LANGUAGE
    floor: float | None = None
    stores: dict[str, Json] = field(default_factory=dict)
    previous: str | None = None
    shards: int | None = None
    replicas: int | None = None
    namespace: str | None = None
    path_field: str | None = None
    unfinished: list[str] = field(default_factory=list)
    training: Json = field(default_factory=dict)
    repairs: int = 0
    made: list[Any] = field(default_factory=list)
    lean: bool = False
    format: int = FORMAT

    def is_outgrown(self, pictures: int) -> bool:
        """Whether the model was fitted to a store so much smaller that a new one is due."""
        fitted_to = self.training.get("pictures", _ENOUGH_TO_FIT)
        return bool(fitted_to < _ENOUGH_TO_FIT and pictures >= max(10 * fitted_to, 100))


@dataclass(frozen=True)
class Generation:
    """Two concrete indices, and the record that belongs to them."""

    pictures: str
    words: str
    record: Record

    @property
    def prefix(self) -> str:
        """What precedes each of our field names."""
        return f"{self.record.namespace}." if self.record.namespace else ""

    def saved(self, engine: Engine, record: Record) -> Self:
        """Store a new record. We leave the `_meta` of someone else's index alone."""
        record = replace(record, format=FORMAT)
        holder = self.words if record.namespace else self.pictures
        engine.request("PUT", f"/{holder}/_mapping", {"_meta": {"es_cmrm": asdict(record)}})
        return replace(self, record=record)


def check_name(name: str) -> str:
    """The name itself, if it can only ever mean one index."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,199}", name):
        raise UsageError(
            f"{name!r} cannot name an index. Use lower-case letters, digits, '.', '_' and '-'."
        )
    return name


def marks(engine: Engine, indices: str) -> dict[str, Json]:
    """Our part of `_meta`, for each of these indices that we created."""
    found = engine.request(
        "GET",
        f"/{indices}/_mapping",
        ignore_unavailable="true",
        filter_path="*.mappings._meta.es_cmrm",
    )
    return {index: body["mappings"]["_meta"]["es_cmrm"] for index, body in found.items()}


def _generation(index: str, mark: Json) -> Generation:
    if mark["format"] > FORMAT:
        raise EngineError(f"Index {index} was made by a newer es-cmrm. Upgrade es-cmrm to use it.")
    record = Record(**mark)
    if record.namespace:
        return Generation(record.name, index, record)
    return Generation(index, index + _WORDS, record)


def find(engine: Engine, name: str) -> Generation | None:
    """The generation that a name serves now."""
    found = marks(engine, f"{check_name(name)},{name}{_WORDS}")
    served = (_generation(index, mark) for index, mark in found.items() if "format" in mark)
    return next((each for each in served if each.record.name == name), None)


def is_served(engine: Engine, generation: Generation) -> bool:
    """Whether a generation is the one that its name serves now."""
    served = find(engine, generation.record.name)
    return served is not None and served.words == generation.words


def require(engine: Engine, name: str) -> Generation:
    """The generation that a name serves now, which must exist."""
    if generation := find(engine, name):
        return generation
    raise NoIndexError(
        f"There is no es-cmrm index named {name} at {engine.url}. "
        f"Make it with `es-cmrm index STORE --index {name}`."
    )


def amend(engine: Engine, name: str, change: Callable[[Record], Record]) -> Generation:
    """Change the served record as it is now, so that no other run's change is undone."""
    with record_lock(name):
        served = require(engine, name)
        record = change(served.record)
        return served if record == served.record else served.saved(engine, record)


def every(engine: Engine, name: str) -> list[Generation]:
    """A name's generations: the served one, the previous one, and any that is being built."""
    return [_generation(*each) for each in _owned(engine, name).items() if "format" in each[1]]


def _owned(engine: Engine, name: str) -> dict[str, Json]:
    """Every index that we created for a name, served or not."""
    found = marks(engine, f"{check_name(name)}-*")
    return {index: mark for index, mark in found.items() if mark.get("name") == name}


def existing(engine: Engine, names: str) -> list[str]:
    """The concrete indices behind some names, whoever created them."""
    return list(engine.request("GET", f"/{names}/_alias", ignore_unavailable="true"))


def check_free(engine: Engine, name: str, *, enriching: bool = False) -> None:
    """Refuse a name that someone else's index or alias already has."""
    needed = [check_name(name) + _WORDS] if enriching else [check_name(name), name + _WORDS]
    if taken := existing(engine, ",".join(needed)):
        raise EngineError(
            f"{taken[0]} exists and was not created by es-cmrm. Choose another --index, "
            "or add our fields to its documents with `es-cmrm index STORE --enrich`."
        )


def create(engine: Engine, record: Record) -> Generation:
    """Make an empty generation, not yet served."""
    numbers = (
        int(found[1])
        for index in existing(engine, f"{record.name}-*")
        if (found := re.fullmatch(rf"{re.escape(record.name)}-(\d{{6}})({_WORDS})?", index))
    )
    record = replace(record, format=FORMAT, made=[_this_home(), int(time.time())])
    index = f"{record.name}-{max(numbers, default=0) + 1:06}"
    sizes = {"number_of_shards": record.shards, "number_of_replicas": record.replicas}
    # Serverless projects refuse shard settings, so they are sent only when asked for.
    sizes = {setting: value for setting, value in sizes.items() if value is not None}
    words = mappings.word_index()
    words["settings"] = {key: value for key, value in sizes.items() if "replicas" in key}
    words["mappings"]["_meta"] = {"es_cmrm": {"name": record.name, "made": record.made}}
    engine.request("PUT", f"/{index}{_WORDS}", words)
    if record.namespace:
        return Generation(record.name, index + _WORDS, record).saved(engine, record)
    pictures = mappings.picture_index(record.language)
    pictures["settings"]["index"] |= sizes
    if record.lean:
        pictures["mappings"]["_source"] = mappings.lean_source(single_node=engine.embedded)
    pictures["mappings"]["_meta"] = {"es_cmrm": asdict(record)}
    engine.request("PUT", f"/{index}", pictures)
    return Generation(index, index + _WORDS, record)


def add_fields(engine: Engine, generation: Generation) -> None:
    """Map the fields that an index from an earlier version lacks, before they are guessed."""
    wanted = mappings.picture_index(generation.record.language)["mappings"]["properties"]
    for index, about in engine.request("GET", f"/{generation.pictures}/_mapping").items():
        if missing := {
            n: wanted[n] for n in wanted.keys() - about["mappings"]["properties"].keys()
        }:
            engine.request("PUT", f"/{index}/_mapping", {"properties": missing})


def _aliases(generation: Generation) -> list[Json]:
    name = generation.record.name
    words = {"index": generation.words, "alias": name + _WORDS}
    pictures = {"index": generation.pictures, "alias": name}
    return [words] if generation.record.namespace else [pictures, words]


def promote(engine: Engine, new: Generation, old: Generation | None) -> Generation:
    """Serve `new` in place of `old` in one step, and delete every generation but those two."""
    if old and old.record.fingerprint and not old.record.namespace:
        new = new.saved(engine, replace(new.record, previous=old.pictures))
    # An alias has one write index at most, so of two runs that race here, one is refused.
    actions = [{"add": alias | {"is_write_index": True}} for alias in _aliases(new)]
    if old:
        actions[:0] = [{"remove": alias} for alias in _aliases(old)]
    try:
        engine.request("POST", "/_aliases", {"actions": actions})
    except Refused:
        # A request that is sent again after a lost reply finds its work done.
        if not is_served(engine, new):
            raise
    _delete(engine, sorted(_spare(engine, new)))
    return new


def delete_abandoned(engine: Engine, served: Generation) -> None:
    """Delete what killed runs left. Another home's may still be filling, and is given a month."""
    for index, mark in _spare(engine, served).items():
        home, since = mark.get("made") or (None, 0)
        if home == _this_home() or time.time() - since > _LONGEST_BUILD_SECONDS:
            _delete(engine, [index])


def _spare(engine: Engine, served: Generation) -> dict[str, Json]:
    """The name's indices that are neither served nor kept for a rollback."""
    earlier = served.record.previous
    kept = {served.pictures, served.words, earlier, f"{earlier}{_WORDS}"}
    return {i: mark for i, mark in _owned(engine, served.record.name).items() if i not in kept}


def _this_home() -> str:
    place = f"{platform.node()}:{home_path()}"
    return hashlib.sha256(place.encode(errors="surrogateescape")).hexdigest()[:12]


def previous(engine: Engine, generation: Generation) -> Generation | None:
    """The generation that `rollback` would serve."""
    index = generation.record.previous or ""
    mark = _owned(engine, generation.record.name).get(index)
    return _generation(index, mark) if mark else None


def delete(engine: Engine, name: str) -> list[str]:
    """Delete the indices that we created for a name, and no others."""
    return _delete(engine, sorted(_owned(engine, name)))


def discard(engine: Engine, generation: Generation) -> None:
    """Delete a generation, unless it is served."""
    if not is_served(engine, generation):
        owned = _owned(engine, generation.record.name)
        _delete(engine, sorted(owned.keys() & {generation.pictures, generation.words}))


def _delete(engine: Engine, indices: list[str]) -> list[str]:
    for index in indices:
        engine.request("DELETE", f"/{index}", ignore_unavailable="true")
    return indices
