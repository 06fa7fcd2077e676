"""A store that was renamed, or lies inside a new one, passes on its documents and decisions."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from es_cmrm.engine import generations
from es_cmrm.engine.generations import Record
from es_cmrm.engine.http.client import Json
from es_cmrm.engine.pictures.facts import Facts
from es_cmrm.engine.pictures.index import OwnIndex, PictureIndex, picture_index
from es_cmrm.engine.pictures.writers import check_written
from es_cmrm.engine.publishing import model_of
from es_cmrm.errors import InputError, ModelError
from es_cmrm.evidence.following import content_hashes
from es_cmrm.evidence.journal import Journal
from es_cmrm.features.extraction import Extractor
from es_cmrm.features.library import Library
from es_cmrm.indexing.pruning import open_or_empty
from es_cmrm.indexing.reannotating import FACTS, annotate_again
from es_cmrm.progress import log, tracked
from es_cmrm.sources.stores import Store
from es_cmrm.sources.stores.folders import Folder
from es_cmrm.sources.stores.listing import Listing
from es_cmrm.text.filenames import escape, unescape

_SAMPLE = 24


def predecessors(
    index: PictureIndex, store: Store, extractor: Extractor
) -> tuple[dict[str, str], dict[str, str]]:
    """The known stores that have moved to a new one, and those that were copied to it.

    Each comes with the folder that it is there.
    """
    moved: dict[str, str] = {}
    copied: dict[str, str] = {}
    for old in () if store.name in index.record.stores else index.record.stores:
        sample = index.sample(old, ["path", "content_hash"], _SAMPLE)
        for folder in ("", f"{PurePosixPath(old).name}/"):
            if _holds(store, folder, sample, extractor):
                is_copy = _holds(open_or_empty(old), "", sample, extractor)
                (copied if is_copy else moved)[old] = folder
        # A run that was killed as it adopted a store may have moved every document already.
        if not sample and not Path(unescape(old)).exists() and index.size(store.name):
            moved[old] = ""
    return moved, copied


def start_from(index: PictureIndex, new: str, folders: dict[str, str]) -> None:
    """Give a copy of some stores their labels, decisions and takedowns as they are now."""
    engine, name, saved = (
        index.engine,
        index.record.name,
        _merged_sources(index.record, new, folders),
    )
    for old, folder in folders.items():
        log.warning(
            "%s holds a copy of the store %s, whose pictures will be there twice. It starts with "
            "that store's labels and decisions; later ones are each store's own.",
            new,
            old,
        )
        _copy_journal(Journal(old, name, engine), Journal(new, name, engine), folder)
    generations.amend(
        engine,
        name,
        lambda now: replace(
            now, stores=now.stores | {new: saved}, unfinished=[*now.unfinished, new]
        ),
    )


def inner_stores(record: Record, store: Store) -> dict[str, str]:
    """The known stores that are folders of another, each with that folder."""
    inner = {
        old: f"{old[len(store.name) + 1 :]}/".replace("\\", "/")
        for old in record.stores
        if old.startswith((f"{store.name}/", f"{store.name}\\"))
    }
    return {
        old: folder
        for old, folder in inner.items()
        if (store.remote or (isinstance(store, Folder) and store.local_path(folder).is_dir()))
        and not store.leaves_out(folder)
    }


def adopt(index: PictureIndex, new: str, folders: dict[str, str], extractor: Extractor) -> None:
    """Make some stores' pictures those of another. It can be killed and run again."""
    engine, record = index.engine, index.record
    saved = _merged_sources(record, new, folders)
    for old, folder in folders.items():
        log.info(
            "The store %s is now %s. Its keywords and decisions follow.",
            old,
            f"{new}/{folder}".rstrip("/"),
        )
        _copy_journal(Journal(old, record.name, engine), Journal(new, record.name, engine), folder)
        if not folder:
            extractor.cache.rename_store(old, new)
        for generation in generations.every(engine, record.name):
            if generation.record.lean:
                _move_with_words(OwnIndex(engine, generation), old, new, folder, extractor)
            picture_index(engine, generation).move_store(old, new, folder)

    def renamed(now: Record) -> Record:
        stores = {name: each for name, each in now.stores.items() if name not in folders}
        unfinished = {new if name in folders else name for name in now.unfinished}
        return replace(now, stores=stores | {new: saved}, unfinished=sorted(unfinished))

    generations.amend(engine, record.name, renamed)


def _move_with_words(
    index: OwnIndex, old: str, new: str, folder: str, extractor: Extractor
) -> None:
    """A lean index cannot give its documents back whole, so the model makes them again."""
    with suppress(ModelError):
        model = model_of(index.generation)
        index.refresh()
        facts = map(Facts.of, index.scan(FACTS, old))
        moved = (replace(each, store=new, path=folder + each.path) for each in facts)
        paths = annotate_again(tracked(moved, "Moving"), new, index, model, extractor)
        check_written(index.store_writer(old).remove([path[len(folder) :] for path in paths]))


def _holds(store: Store, folder: str, sample: list[Json], extractor: Extractor) -> bool:
    """Whether most of some pictures are in a folder of a store, under the same names."""
    wanted = {folder + each["path"]: each["content_hash"] for each in sample}
    files = [file for file in store.around(wanted) if file.path in wanted]
    if 2 * len(files) <= len(sample):
        return False
    found = content_hashes(Library(Listing(store), extractor), files)
    return 2 * len(found.items() & wanted.items()) > len(sample)


def _merged_sources(record: Record, new: str, folders: dict[str, str]) -> Json:
    """What to remember for the new store. A label file that moved with its store is followed."""
    merged = dict(record.stores.get(new, {}))
    for old, folder in folders.items():
        saved = dict(record.stores[old])
        if (labels := Path(unescape(saved.get("labels", "")))).is_relative_to(unescape(old)):
            moved = Path(unescape(new), unescape(folder), labels.relative_to(unescape(old)))
            saved["labels"] = escape(str(moved))
        if "labels" in saved and merged.get("labels", saved["labels"]) != saved["labels"]:
            raise InputError(
                f"{new} holds the store {old}, whose labels are not in {merged['labels']}. Join "
                f"the label files and index each store with the result, or --exclude /{folder}."
            )
        merged = saved | merged
    return merged


def _copy_journal(old: Journal, new: Journal, folder: str) -> None:
    """The old entries stay, in case the store was only unmounted and the new one is its copy."""
    old.exchange()
    new.merge(
        each._replace(
            key=folder + each.key if each.kind == "row" else each.key,
            value=json.dumps(_in_folder(each.kind, json.loads(each.value), folder)),
        )
        for each in old.entries()
    )
    new.exchange()
    if not folder:
        new.write({("former name", old.store): True})


def _in_folder(kind: str, value: object, folder: str) -> object:
    match kind, value:
        case "picture", [hashes, [*paths]]:
            return hashes, [f"{folder}{path}" for path in paths]
        case "takedown", [*paths]:
            return [f"{folder}{path}" for path in paths]
        case "row", [digest, content_hash, str(path)]:
            return digest, content_hash, folder + path
    return value
