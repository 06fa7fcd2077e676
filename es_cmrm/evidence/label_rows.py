"""Keywords that are kept apart from the pictures: in a label file, or in the owner's index."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from es_cmrm.engine.catalogue import field_values
from es_cmrm.engine.http.client import Engine
from es_cmrm.errors import InputError
from es_cmrm.evidence.decisions import Row
from es_cmrm.evidence.options import Catalogue, Sources
from es_cmrm.progress import log
from es_cmrm.sources.metadata.keywords import Label, sort_keywords
from es_cmrm.sources.metadata.reading import Metadata
from es_cmrm.sources.stores import PathMatcher
from es_cmrm.sources.stores.listing import Listing
from es_cmrm.sources.tables.labels import read_labels
from es_cmrm.text.display import first_few
from es_cmrm.text.spelling import fold


def matched[Value](
    rows: Mapping[str, Value], matcher: PathMatcher, source: object
) -> list[tuple[str, Value]]:
    """A source's rows, by the store's own paths. Missing ones, unless excluded, are reported."""
    paths = matcher.find_all(rows)
    if absent := [each for each in rows if each not in paths and not matcher.is_excluded(each)]:
        message = "%s: %d of the %d pictures that it names are not in the store (%s)."
        log.warning(message, source, len(absent), len(rows), first_few(absent))
    return [(path, rows[written]) for written, path in paths.items()]


def joined(labels: Sequence[Label | Metadata]) -> Label:
    """One label from several. A word that any of them has as a name is a name."""
    label = sort_keywords(
        branches=[
            b for each in labels for b in (*((word,) for word in each.keywords), *each.branches)
        ],
        names=[name for each in labels for name in each.names],
    )
    return replace(label, rejected=tuple(word for each in labels for word in each.rejected))


def digest_of(label: Label) -> str:
    """A short text that changes with a row's keywords."""
    words = "\n".join(sorted(map(fold, label.keywords + label.names)))
    return hashlib.blake2b(words.encode(), digest_size=6).hexdigest()


@dataclass
class CatalogueContents:
    """A catalogue's keywords and captions by path as written, and that path for each asset id."""

    labels: dict[str, Label] = field(default_factory=dict)
    captions: dict[str, list[str]] = field(default_factory=dict)
    paths: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, engine: Engine, catalogue: Catalogue) -> CatalogueContents:
        """Scan the whole index."""
        contents = cls()
        fields = astuple(catalogue)[1:]
        for paths, keywords, captions, ids in field_values(engine, catalogue.index, fields):
            for path in paths[:1]:
                contents.paths |= dict.fromkeys(ids, path)
                if catalogue.keywords_field and keywords:
                    words = (word for cell in keywords for word in cell.split(";"))
                    contents.labels[path] = sort_keywords(words)
                if catalogue.captions_field and captions:
                    contents.captions[path] = captions
        return contents


class LabelRows:
    """The rows are read once, when they are first needed.

    former_names: where the store was before it moved, since rows may still lead there.
    standing: the moves that `by_path` last applied, which their rows have not outdated.
    """

    def __init__(
        self,
        listing: Listing,
        sources: Sources,
        engine: Callable[[], Engine],
        former_names: Sequence[str] = (),
    ) -> None:
        self._listing, self._sources, self._engine = listing, sources, engine
        self._former_names = former_names
        self._saved_at = self._modified()
        self._moved: Mapping[str, Row] | None = None
        self.standing: dict[str, Row] = {}
        self._by_path: dict[str, Label] = {}

    @cached_property
    def catalogue(self) -> CatalogueContents:
        """What the user's own index says, if one was named."""
        named = self._sources.catalogue
        return CatalogueContents.read(self._engine(), named) if named else CatalogueContents()

    @cached_property
    def written(self) -> dict[str, dict[str, Label]]:
        """Each source's labels, by their paths as written."""
        sources, found = self._sources, {}
        if sources.labels:
            labels = read_labels(Path(sources.labels), fields=sources.fields, options=sources.table)
            found[str(sources.labels)] = labels
        elif sources.fields:
            raise InputError("--fields names columns of a label file. Add --labels FILE.")
        if sources.catalogue and sources.catalogue.keywords_field:
            found[sources.catalogue.index] = self.catalogue.labels
        return found

    def __len__(self) -> int:
        return sum(map(len, self.written.values()))

    def by_path(self, moved: Mapping[str, Row]) -> dict[str, Label]:
        """Each picture's label. `moved` says where the pictures of some rows have gone."""
        if moved is not self._moved:
            if moved != self._moved:
                named = self.naming(moved, report=self._moved is None)
                self.standing = _standing(named, moved)
                self._by_path = _gathered(
                    (whereabouts(path, self.standing), label) for path, label in named.items()
                )
            self._moved = moved
        return self._by_path

    def naming(self, gone: Collection[str], *, report: bool = False) -> dict[str, Label]:
        """The labels by the paths that they name, which may be among some that are gone."""
        if not len(self):
            return {}
        rows, matcher = [], self._matcher(gone)
        for source, labels in self.written.items():
            here = {self._in_store(written): label for written, label in labels.items()}
            if report:
                rows += matched(here, matcher, source)
            else:
                rows += [(path, here[each]) for each, path in matcher.find_all(here).items()]
        return _gathered(rows)

    def are_stale(self, arrivals: Collection[str]) -> bool:
        """Whether the rows must be read and matched again, before some pictures are labelled."""
        if self._modified() != self._saved_at:
            return True
        if not self.written:
            return False
        new = {_stem(path) for path in arrivals if path not in self._listing.files}
        return bool(new and self._sources.catalogue) or not new.isdisjoint(self._stems)

    def _matcher(self, gone: Collection[str]) -> PathMatcher:
        return self._listing.matcher_with(gone) if gone else self._listing.matcher

    @cached_property
    def _stems(self) -> set[str]:
        return {_stem(path) for labels in self.written.values() for path in labels}

    def _modified(self) -> int | None:
        file = self._sources.labels and Path(self._sources.labels).expanduser()
        return file.stat().st_mtime_ns if file and file.exists() else None

    def _in_store(self, written: str) -> str:
        """A path that leads through one of the store's former places, as it would be now."""
        for name in self._former_names:
            for lead in (name, PurePosixPath(name).name):
                if written.startswith(f"{lead}/") and not self._listing.matcher.find(written):
                    return written.removeprefix(f"{lead}/")
        return written


def whereabouts(path: str, standing: Mapping[str, Row]) -> str | None:
    """Where the picture of a row is now."""
    return standing[path].path if path in standing else path


def _standing(named: Mapping[str, Label], moved: Mapping[str, Row]) -> dict[str, Row]:
    """The moves whose rows are as they were, and have not been written again for the new path."""

    def says(path: str | None, row: Row) -> bool:
        return path in named and digest_of(named[str(path)]) == row.digest

    same = {path: row for path, row in moved.items() if says(path, row)}
    return {path: row for path, row in same.items() if row.path in same or not says(row.path, row)}


def _gathered(rows: Iterable[tuple[str | None, Label]]) -> dict[str, Label]:
    labels: dict[str, Label] = {}
    for path, label in rows:
        if path in labels:
            label = replace(
                joined([labels[path], label]), fields=labels[path].fields | label.fields
            )
        if path:
            labels[path] = label
    return labels


def _stem(path: str) -> str:
    return fold(path.replace("\\", "/").rpartition("/")[2].partition(".")[0])
