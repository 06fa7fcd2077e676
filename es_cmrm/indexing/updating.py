"""Apply a comparison: add what has changed, and remove what has moved or gone."""

from collections.abc import Callable, Collection
from pathlib import PurePosixPath

from es_cmrm.indexing.comparing import Comparison, compare
from es_cmrm.indexing.indexer import Indexer
from es_cmrm.indexing.judging import lift_takedown, record_takedown
from es_cmrm.indexing.pruning import check_prunable, erase_elsewhere
from es_cmrm.indexing.reports import IndexReport
from es_cmrm.indexing.survey import files_named
from es_cmrm.sources.stores import File

type Count = Callable[[], int]


def leaving(indexer: Indexer, comparison: Comparison, held: Count | None) -> set[str]:
    """The documents to remove, once the changes are written.

    held: include those whose pictures have vanished, unless they are most of so many.
    """
    indexer.flush()
    gone = indexer.superseded(comparison)
    if held is None or not comparison.vanished:
        return gone
    check_prunable(indexer.opened.library.name, len({*comparison.vanished} - gone), held())
    return gone | {*comparison.vanished}


def update_part(indexer: Indexer, part: Collection[str], held: Count | None = None) -> IndexReport:
    """Bring some files' and folders' documents up to date. `held` is as for `leaving`."""
    comparison = compare(indexer.opened, part)
    comparison.follow()
    indexed = indexer.add(comparison.changed)
    deleted = indexer.remove(leaving(indexer, comparison, held))
    return comparison.report(indexed, deleted)


def add_part(indexer: Indexer, part: Collection[str]) -> IndexReport:
    """The same for paths that a person named: a takedown ends, and an absent one is a failure."""
    opened = indexer.opened
    if opened.labelling.decisions.has_takedowns:
        compare(opened, part).follow()
        lift_takedown(opened, opened.labelling.decisions.taken_down.intersection(part))
    files = files_named(opened.library.listing.store, part)
    opened.library.failed.update(dict.fromkeys(_absent(part, files), "there is no such picture"))
    for file in files:
        if not indexer.writer.takes(file.path):
            opened.library.failed[file.path] = "the index has no document for it"
    return update_part(indexer, part)


def remove_part(indexer: Indexer, part: Collection[str]) -> IndexReport:
    """Take down the pictures at or below some paths, whether or not their files are there."""
    library = indexer.opened.library
    indexer.flush()
    former = record_takedown(indexer.opened, part)
    files = files_named(library.listing.store, part)
    named = {file.path for file in files}
    indexed = indexer.writer.stamps({*part, *named, *former}).keys()
    # An earlier generation may hold a picture that this one never did.
    erase_elsewhere(indexer.index, library.name, {*part, *named} - indexed)
    deleted = indexer.remove(indexed)
    unknown = _absent(part, [*files, *(File(path, "") for path in indexed)])
    library.failed.update(dict.fromkeys(unknown, "there is no such picture"))
    library.extractor.cache.forget(library.name, {*named, *indexed})
    return IndexReport(
        deleted=deleted,
        failed=[f for f in library.failures if f.path in unknown or f.path in indexed],
    )


def _absent(part: Collection[str], files: Collection[File]) -> set[str]:
    """The paths that name none of some pictures, nor a companion or a folder of one."""
    found = {each.path for file in files for each in (file, *file.companions)}
    return {*part} - found - {str(up) for path in found for up in PurePosixPath(path).parents}
