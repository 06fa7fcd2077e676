"""The keywords that people have given a store's pictures, for training and indexing alike."""

import hashlib
from dataclasses import replace
from functools import cached_property

import orjson

from es_cmrm.engine.connection import Connection, connect
from es_cmrm.engine.http.client import Engine
from es_cmrm.engine.journal import SharedJournal
from es_cmrm.errors import EngineError
from es_cmrm.evidence.decisions import Decisions
from es_cmrm.evidence.following import Sighting, follow
from es_cmrm.evidence.journal import Journal
from es_cmrm.evidence.label_rows import CatalogueContents, LabelRows, joined
from es_cmrm.evidence.options import Sources
from es_cmrm.features.library import Library
from es_cmrm.progress import log
from es_cmrm.sources.metadata.keywords import Label, folder_label, sort_keywords
from es_cmrm.sources.metadata.reading import VERSION, Metadata
from es_cmrm.sources.pictures import full_metadata
from es_cmrm.sources.stores import File
from es_cmrm.sources.stores.listing import Listing
from es_cmrm.text.spelling import fold

_NOTHING = Label()


class Labelling:
    """Label files, a catalogue, folder names, the pictures' own metadata, and decisions.

    journal: that of one index. By default, the decisions of any index on the store count.
    """

    def __init__(
        self,
        listing: Listing,
        sources: Sources,
        url: Connection | str | None = None,
        journal: Journal | None = None,
    ) -> None:
        self.sources = sources
        self._listing, self._url = listing, url
        self.journal = journal or self._gathered_journal()
        self._is_followed = False
        self._decisions: Decisions | None = None
        former_names = list(self.journal.values("former name"))
        self.rows = LabelRows(listing, sources, lambda: self.engine, former_names)

    def afresh(self) -> Labelling:
        """A labelling of the same store that will read its sources again."""
        return Labelling(self._listing, self.sources, self._url, self.journal)

    @cached_property
    def engine(self) -> Engine:
        """The cluster that holds the catalogue or the click events. Connecting may start it."""
        return connect(self._url)

    @property
    def catalogue(self) -> CatalogueContents:
        """What the user's own index says, if one was named."""
        return self.rows.catalogue

    @property
    def listed(self) -> dict[str, Label]:
        """The label of each picture that the label file or the catalogue names."""
        return self.rows.by_path(self.decisions.rows)

    @property
    def decisions(self) -> Decisions:
        """The decisions as they stood when they were last read."""
        return self.read_decisions() if self._decisions is None else self._decisions

    def read_decisions(self) -> Decisions:
        """Take in whatever this home's journal has gained."""
        if self._decisions is None or self._decisions.checksum != self.journal.checksum():
            self._decisions = Decisions(self.journal)
        return self._decisions

    def follow(self, library: Library, sighting: Sighting | None = None) -> None:
        """Find the pictures that were decided on: among some files, or once in the whole store."""
        if sighting is None and not self._is_followed and self.decisions.pictures:
            files = self._listing.files
            known = {path for each in self.decisions.pictures.values() for path in each.paths}
            # A remote store is not read through just to look for them.
            near = [f for f in files.values() if f.path in known or not self._listing.store.remote]
            sighting = Sighting(near, known - files.keys())
        if sighting:
            follow(library, self.journal, self.decisions, sighting)
            self.read_decisions()
        self._is_followed = True

    @property
    def blocked(self) -> list[str]:
        """The words that the options, or people on the page, say are never to be predicted."""
        return [*self.sources.block, *self.decisions.blocked]

    def find(self, written: str) -> str | None:
        """The picture that a log names, by its path or by its id in the catalogue."""
        return self._listing.matcher.find(self.catalogue.paths.get(written, written))

    def outside(self, path: str) -> list[Label]:
        """A picture's labels from outside its own file and its sidecar."""
        listed = [label] if (label := self.listed.get(path)) else []
        return [*listed, folder_label(path)] if self.sources.folder_keywords else listed

    def stamp(self, file: File, salt: str = "") -> int:
        """A number that changes whenever a picture's document would, found with no read."""
        sources = self.sources
        state = (
            [file.stamp, VERSION, salt, sources.table.encoding, bool(sources.gps)],
            [each.stamp for each in file.companions],
            [[e.keywords, e.names, e.fields, e.rejected] for e in self.outside(file.path)],
            sorted(self.decisions.on(file.path).items()),
        )
        # Five bytes survive any JSON parser.
        return int.from_bytes(hashlib.blake2b(orjson.dumps(state), digest_size=5).digest())

    def metadata(self, file: File, embedded: Metadata, failed: dict[str, str]) -> Metadata:
        """A picture's own metadata with its companions'. An unreadable one goes into `failed`."""
        encoding = self.sources.table.encoding
        return full_metadata(self._listing.store, file, embedded, encoding, failed)

    def label_of(self, path: str, metadata: Metadata) -> Label:
        """A picture's keywords from every source, and those that people rejected.

        A decision overrules every other source, and a keyword overrules a rejection in a file.
        """
        decided, outside = self.decisions.on(path), self.outside(path)
        if not (decided or outside or metadata.keywords or metadata.names or metadata.rejected):
            return _NOTHING
        accepted = sort_keywords(word for word in decided if decided[word])
        label = joined([*outside, metadata, accepted])
        refused = {fold(word): word for word in decided if not decided[word]}
        keywords, names = (
            tuple(word for word in words if fold(word) not in refused)
            for words in (label.keywords, label.names)
        )
        given = set(map(fold, keywords + names))
        rejected = {fold(word): word for word in label.rejected if fold(word) not in given}
        fields = self.listed.get(path, _NOTHING).fields
        return Label(keywords, names, label.branches, fields, (*(rejected | refused).values(),))

    def _gathered_journal(self) -> Journal:
        """This home's journal, with what a cluster's indices add. Its own node can add nothing."""
        journal = Journal(self._listing.store.name)
        if not Connection.of(self._url).embedded:
            try:
                everywhere = SharedJournal(replace(self.engine, most_retries=1), "*", journal.store)
                journal.merge(everywhere.entries())
            except EngineError as error:
                log.warning(
                    "Only this home's decisions count, as the index's are not here: %s", error
                )
        return journal
