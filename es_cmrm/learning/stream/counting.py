"""Count a feed's clicks into a checkpoint."""

import time
from collections.abc import Iterator
from pathlib import Path
from threading import Event

from es_cmrm.arrays import Floats
from es_cmrm.errors import EsCmrmError
from es_cmrm.evidence.click_options import Learning
from es_cmrm.evidence.clicks import ClickMatcher
from es_cmrm.evidence.labelling import Labelling
from es_cmrm.features.library import Library
from es_cmrm.learning.stream.checkpoint import Checkpoint
from es_cmrm.learning.stream.feeds import Arrival, Feed, LogFeed, UbiFeed, in_batches

_ROWS_TO_JUDGE_BY = 1000
_RELIST_SECONDS = 300


class Counting:
    """One run's passage of a feed into the checkpoint."""

    def __init__(
        self,
        library: Library,
        labelling: Labelling,
        learning: Learning,
        checkpoint: Checkpoint,
        path: Path,
    ) -> None:
        self.library, self.learning, self.checkpoint, self.path = (
            library,
            learning,
            checkpoint,
            path,
        )
        self.labelling, positions = labelling, checkpoint.positions
        clicks, table = labelling.sources.clicks, labelling.sources.table
        self.feed: Feed = (
            LogFeed(clicks, table, learning.follow, positions)
            if clicks.log
            else UbiFeed(labelling.engine, clicks, learning.follow, positions)
        )
        self.rows = ClickMatcher(clicks.name, labelling.find)
        self.is_first, self.unsaved = not checkpoint.clicks, False
        self.saved_at = self.listed_at = time.monotonic()

    def until(self, stop: Event) -> None:
        """Count to the feed's end. Whatever was counted before a feed fails is kept."""
        batches = in_batches(self.feed.arrivals(self.rows.unreadable, stop), stop)
        try:
            while (batch := self._next(batches)) is not None:
                self._count(batch)
                if time.monotonic() - self.saved_at >= self.learning.checkpoint_seconds:
                    self._save(_ROWS_TO_JUDGE_BY)
        except BaseException:
            stop.set()  # The reader would wait for ever.
            raise
        self._save(0)
        self.rows.warn()

    def _next(self, batches: Iterator[list[Arrival]]) -> list[Arrival] | None:
        try:
            return next(batches, None)
        except EsCmrmError, OSError:
            self._save(0)
            raise

    def _count(self, batch: list[Arrival]) -> None:
        if self.learning.follow and batch and time.monotonic() - self.listed_at > _RELIST_SECONDS:
            self._relist()
        learner = self.checkpoint.learner
        clicks = [each.click and self.rows.match(each.click) for each in batch]
        clicked = {click.image for click in clicks if click and learner.analyser.terms(click.query)}
        vectors = self._vectors([path for path in clicked if path not in learner.slots])
        for click, arrival in zip(clicks, batch, strict=True):
            if click:
                # A picture that had a slot may have lost it since the batch began.
                if click.image in clicked and click.image not in learner.slots:
                    vectors |= self._vectors([] if click.image in vectors else [click.image])
                learner.learn(click, vectors.get(click.image))
                self.checkpoint.clicks += click.clicks
            arrival.counted()
            self.unsaved = True

    def _vectors(self, paths: list[str]) -> dict[str, Floats]:
        wanted = [path for path in paths if path not in self.library.failed]
        return self.checkpoint.vectors(self.library, wanted) if wanted else {}

    def _relist(self) -> None:
        """Pictures join a store while its log is followed."""
        self.library.listing.forget()
        self.rows.find_with(self.labelling.afresh().find)
        self.listed_at = time.monotonic()

    def _save(self, rows_to_judge_by: int) -> None:
        # The wrong store's log must not be marked as read. A few stray rows must not stop a feed.
        least = rows_to_judge_by if self.is_first else _ROWS_TO_JUDGE_BY
        if self.rows.total >= least:
            self.rows.check()
        if self.unsaved and self.rows.matched:
            self.checkpoint.positions[self.feed.name] = self.feed.position()
            self.checkpoint.save(self.path)
            self.unsaved = False
        self.saved_at = time.monotonic()
