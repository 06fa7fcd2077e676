"""One store's way into one index: read, encode, annotate, write."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from es_cmrm.engine.pictures.facts import NO_STAMP, Facts
from es_cmrm.engine.pictures.index import PictureIndex
from es_cmrm.engine.pictures.writers import Writer, Written
from es_cmrm.features.presets import describing
from es_cmrm.features.tasks import Description, ReadMetadata
from es_cmrm.indexing.annotating import annotated
from es_cmrm.indexing.comparing import Comparison
from es_cmrm.indexing.opening import Opened
from es_cmrm.indexing.pruning import erase_elsewhere, with_twins
from es_cmrm.models.file import TrainedModel
from es_cmrm.sources.metadata.keywords import Label
from es_cmrm.sources.metadata.reading import Metadata
from es_cmrm.sources.stores import File


@dataclass(frozen=True)
class Indexer:
    """A full run, a watcher, the server and the page all write through one.

    model: called only when there is a picture to annotate.
    """

    opened: Opened
    model: Callable[[], TrainedModel]

    @property
    def index(self) -> PictureIndex:
        """Where it writes."""
        assert self.opened.index
        return self.opened.index

    @property
    def writer(self) -> Writer:
        """The store's documents there."""
        assert self.opened.writer
        return self.opened.writer

    def add(self, files: Iterable[File]) -> int:
        """Write some pictures' documents, and say how many went in."""
        files = filter(self.opened.takes, files)
        if (first := next(files, None)) is None:
            return 0
        library, trained = self.opened.library, self.model()

        def pictures() -> Iterator[tuple[Facts, Description]]:
            tasks = describing(trained.preset), ReadMetadata()
            for file, description, metadata in library.read(chain([first], files), *tasks):
                yield self._facts(file, description, metadata), description

        documents = annotated(trained, pictures(), library.extractor, self.index)
        return self._accepted(self.writer.put(documents))

    def remove(self, paths: Collection[str]) -> int:
        """Take some pictures out of every generation, and say how many went from this one."""
        if paths:
            erase_elsewhere(self.index, self.opened.library.name, paths)
        removed = self._accepted(self.writer.remove(list(paths)))
        if removed:
            self.flush()
        return removed

    def flush(self) -> None:
        """Make every change so far searchable."""
        self.index.refresh()

    def superseded(self, comparison: Comparison) -> set[str]:
        """The documents that go even without pruning, as their pictures moved or were taken down.

        Call it once the comparison's changes are written and flushed.
        """
        survey, store = comparison.survey, self.opened.library.listing.store
        vanished = set(comparison.vanished)
        twins = with_twins(self.index, store.name, vanished)
        moved = {path for path in twins if twins[path] - vanished}
        if comparison.part is not None and isinstance(comparison.changed, list):
            # A picture may have come from a path that is not among those compared.
            hashes = {*filter(None, map(self.opened.library.content_hash, comparison.changed))}
            same = self.index.having("content_hash", hashes, ["path"], store.name)
            outside = {each["path"] for each in same} - survey.seen
            moved |= outside - {file.path for file in store.around(outside)}
        barred = self.opened.labelling.decisions.taken_down
        indexed = (each["path"] for each in self.index.having("path", barred, ["path"], store.name))
        return {*moved, *survey.partners, *indexed}

    def _facts(self, file: File, description: Description, embedded: Metadata) -> Facts:
        library, labelling = self.opened.library, self.opened.labelling
        metadata = labelling.metadata(file, embedded, library.failed)
        # The next run tries an unreadable sidecar again.
        is_whole = all(each.path not in library.failed for each in file.companions)
        place = {
            "store": library.name,
            "path": file.path,
            "stamp": labelling.stamp(file, self.index.salt) if is_whole else NO_STAMP,
        }
        label = labelling.label_of(file.path, metadata)
        return facts_of(description, metadata, label, gps=bool(labelling.sources.gps), **place)

    def _accepted(self, written: Written) -> int:
        count, last = 0, None
        for path, refusal in written:
            if refusal:
                self.opened.library.failed[path] = refusal
            elif path != last:  # An enriched index may have several documents for one picture.
                count, last = count + 1, path
        return count


def facts_of(
    description: Description, metadata: Metadata, label: Label, *, gps: bool, **place: Any
) -> Facts:
    """A picture's facts. `place` is its store, path and stamp."""
    return Facts(
        **place,
        content_hash=description.content_hash,
        width=description.width,
        height=description.height,
        taken=metadata.taken,
        taken_on=metadata.taken and metadata.taken.partition("T")[0],
        manual_keywords=label.keywords + label.names,
        rejected_keywords=label.rejected,
        fields=label.fields,
        rating=metadata.rating,
        gps=dict(zip(("lat", "lon"), metadata.gps, strict=True)) if gps and metadata.gps else None,
        camera=metadata.camera,
        creator=metadata.creators,
        rights=metadata.rights,
        sketch=description.sketch,
    )
