"""Live sources of clicks. Each click comes with a way to record that it has been counted."""

import gzip
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from queue import Full, Queue
from threading import Event, Thread
from typing import Any, BinaryIO, NamedTuple, Protocol, cast

from es_cmrm.engine.http.client import Engine, Json
from es_cmrm.errors import InputError, UsageError
from es_cmrm.evidence.click_options import STANDARD_INPUT, Clicks
from es_cmrm.evidence.clicks import event_click, ubi_index
from es_cmrm.progress import log
from es_cmrm.sources.tables.clicks import Click, Unreadable, follow_clicks
from es_cmrm.sources.tables.reader import TableOptions
from es_cmrm.sources.tables.streams import Bookmark, Stream

LATENESS_MS = 600_000
UBI_POLL_SECONDS = 5
_MOST_BOOKMARKS = 1000
_READ_AHEAD = 2000
_TICK_SECONDS = 0.05


class Arrival(NamedTuple):
    """A click, or none for an unusable event. `counted` moves the feed's position past it."""

    click: Click | None
    counted: Callable[[], None]


class Feed(Protocol):
    """A stream that can be taken up where it was left."""

    name: str

    def arrivals(self, unreadable: Unreadable, stop: Event) -> Iterator[Arrival]:
        """The clicks that have not been counted yet."""

    def position(self) -> Any:
        """JSON from which a new feed goes on."""


class LogFeed:
    """A file, gzipped or growing, or standard input. A log that it has not seen starts at 0."""

    name = "logs"

    def __init__(self, clicks: Clicks, table: TableOptions, follow: bool, positions: Json) -> None:
        assert clicks.log
        self._path, self._queries = Path(clicks.log), clicks.ubi_queries
        self._table, self._follow = table, follow
        self._earlier = [Bookmark(*each) for each in positions.get(self.name, ())]
        self._reached: dict[Stream, int] = {}

    def arrivals(self, unreadable: Unreadable, stop: Event) -> Iterator[Arrival]:
        while not stop.is_set():
            with self._open() as file:
                yield from self._read(Stream(file, self._earlier), unreadable, stop)
                if not (self._follow and self._path != STANDARD_INPUT and file.seekable()):
                    return

    def _read(self, stream: Stream, unreadable: Unreadable, stop: Event) -> Iterator[Arrival]:
        """To the end, or while following, until another file has taken this one's name."""
        start, identity = stream.resumes.position if stream.resumes else 0, self._identity()
        if start:
            log.info(f"This log was read before. Going on from byte {start:,}.")
        for click, position in follow_clicks(
            cast(BinaryIO, stream),
            unreadable,
            position=start,
            follow=self._follow,
            options=self._table,
            queries=self._queries,
        ):
            if click:
                yield Arrival(click, partial(self._reached.__setitem__, stream, position))
            elif stop.is_set() or self._identity() not in (identity, None):
                return

    def _open(self) -> BinaryIO:
        if self._path == STANDARD_INPUT:
            # Not `sys.stdin`, which the interpreter could not close under a waiting reader.
            return open(0, "rb", closefd=False)
        if not self._path.exists() or self._path.is_dir():
            raise InputError(f"There is no click log at {self._path}.")
        file = self._path.open("rb")
        if not (file.seekable() and file.peek(2).startswith(b"\x1f\x8b")):
            return file
        file.close()
        if self._follow:
            raise UsageError(f"{self._path} is gzipped, so it cannot be followed.")
        return cast(BinaryIO, gzip.open(self._path))

    def _identity(self) -> int | None:
        with suppress(FileNotFoundError):
            return self._path.stat().st_ino
        return None

    def position(self) -> Any:
        passed = [stream.resumes for stream in self._reached]
        bookmarks = [each for each in self._earlier if each not in passed]
        bookmarks += [stream.bookmark(position) for stream, position in self._reached.items()]
        return bookmarks[-_MOST_BOOKMARKS:]


@dataclass
class _Recent:
    """The times of the latest events, by id. Events may reach the index in another order."""

    times: dict[str, int]

    def since(self) -> int:
        """The time before which events are no longer looked for, and so need not be remembered."""
        since = max(self.times.values(), default=0) - LATENESS_MS
        self.times = {event: when for event, when in self.times.items() if when >= since}
        return max(since, 0)

    def add(self, event: str, when: int) -> None:
        self.times[event] = when
        if not len(self.times) % 100_000:
            self.since()


class UbiFeed:
    """The click events in a cluster's index, in the order of their timestamps."""

    def __init__(self, engine: Engine, clicks: Clicks, follow: bool, positions: Json) -> None:
        self.name = f"ubi:{clicks.ubi_index}"
        self._index = ubi_index(engine, clicks)
        self._follow, times = follow, positions.get(self.name, {})
        self._counted, self._read = _Recent(dict(times)), _Recent(dict(times))

    def arrivals(self, unreadable: Unreadable, stop: Event) -> Iterator[Arrival]:
        if self._index.has_undated():
            log.warning("Some click events have no timestamp. Only `train` can learn from those.")
        number = 0
        while True:
            since, seen = self._read.since(), set(self._read.times)
            for hit in self._index.since(since):
                if (event := f"{hit['_index']}/{hit['_id']}") not in seen:
                    number, when = number + 1, hit["sort"][0]
                    self._read.add(event, when)
                    click = event_click(number, hit, unreadable)
                    yield Arrival(click, partial(self._counted.add, event, when))
            if not self._follow or stop.wait(UBI_POLL_SECONDS):
                return

    def position(self) -> Any:
        self._counted.since()
        return self._counted.times


def in_batches(arrivals: Iterator[Arrival], stop: Event) -> Iterator[list[Arrival]]:
    """Whatever has arrived, and nothing at every tick of a quiet feed, until it ends or `stop`."""
    queue: Queue[Arrival] = Queue(_READ_AHEAD)
    failures: list[Exception] = []

    def read() -> None:
        try:
            for arrival in arrivals:
                while not _offer(queue, arrival):
                    if stop.is_set():
                        return
        except EOFError, zlib.error:
            failures.append(InputError("The gzipped log is cut short or damaged."))
        except Exception as error:  # noqa: BLE001 - It is raised again in the caller's thread.
            failures.append(error)

    reader = Thread(target=read, daemon=True)
    reader.start()
    while not stop.is_set() and (reader.is_alive() or not queue.empty()):
        if queue.empty():
            reader.join(_TICK_SECONDS)
        yield [queue.get() for _ in range(queue.qsize())]
    yield [queue.get() for _ in range(queue.qsize())]
    if failures:
        raise failures[0]


def _offer(queue: Queue[Arrival], arrival: Arrival) -> bool:
    with suppress(Full):
        queue.put(arrival, timeout=_TICK_SECONDS)
        return True
    return False
