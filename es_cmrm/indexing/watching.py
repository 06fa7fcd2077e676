"""Follow a store: by its events where it gives any, and by a full pass every so often."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import filterfalse
from pathlib import Path
from threading import Event

import psutil
import watchfiles

from es_cmrm.errors import EsCmrmError
from es_cmrm.indexing.collection import Collection
from es_cmrm.indexing.repeats import each_message_once
from es_cmrm.indexing.reports import IndexReport
from es_cmrm.missing import MissingInputError
from es_cmrm.progress import log
from es_cmrm.sources.stores.folders import Folder
from es_cmrm.text.filenames import escape, unescape

TICK_SECONDS = 0.1
QUIET_SECONDS = 0.3
"""How long a file must go unwritten before it is read."""
DOUBT_SECONDS = 10
"""How long an unreadable file, which may be half copied, must rest before it is reported."""
PASS_SECONDS, POLL_SECONDS = 600, 5
_MOST_TIME_IN_PASSES = 0.1
# What another machine writes to these gives no event here.
_SILENT_DISKS = "nfs", "cifs", "smb", "afp", "fuse", "9p", "ceph", "lustre", "gpfs", "virtiofs"


def watch(collection: Collection, stop: Event | None = None) -> Iterator[IndexReport]:
    """A report for each change, until `stop` is set. Faults are logged, and tried again."""
    watcher = _Watcher(collection, stop or Event())
    with each_message_once():
        while not watcher.stop.is_set():
            yield from watcher.while_mounted()


class _Watcher:
    """waiting: when each changed path is due. doubted: those that failed, and are tried again."""

    def __init__(self, collection: Collection, stop: Event) -> None:
        self.collection, self.stop = collection, stop
        self.root = Path(unescape(collection.store))
        self.waiting: dict[str, float] = {}
        self.doubted: set[str] = set()
        self.reported: set[tuple[str, str]] = set()
        self.next_pass, self.least_pause = 0.0, POLL_SECONDS

    def while_mounted(self) -> Iterator[IndexReport]:
        """Follow the folder that is at the store's place now, until another or none is."""
        mounted, self.next_pass = _identity(self.root), 0
        with closing(self._ticks(mounted)) as ticks:
            for paths in ticks:
                if self.stop.is_set() or _identity(self.root) != mounted:
                    return
                now = time.monotonic()
                self.waiting |= dict.fromkeys(paths, now + QUIET_SECONDS)
                self.doubted -= paths
                if now >= self.next_pass:
                    yield from self._attempt(self._full_pass)
                elif ready := [path for path, due in self.waiting.items() if due <= now]:
                    yield from self._attempt(partial(self._update, ready))

    def _ticks(self, mounted: object) -> Generator[set[str]]:
        """The paths that changed since the last tick. By the first, no event can be missed."""
        if mounted and self.root.is_dir() and _gives_events(self.root):
            self.least_pause = PASS_SECONDS
            try:
                yield from _events(self.root)
            except (OSError, RuntimeError) as error:
                log.warning("Cannot follow events in %s, so it is polled: %s", self.root, error)
        self.least_pause, self.next_pass = POLL_SECONDS, 0
        while True:
            yield set()
            self.stop.wait(TICK_SECONDS)

    def _attempt(self, work: Callable[[], IndexReport]) -> Iterator[IndexReport]:
        try:
            report = work()
        except (EsCmrmError, OSError) as error:
            log.warning("%s", error)
            self.next_pass = min(self.next_pass, time.monotonic() + POLL_SECONDS)
            return
        is_new = [each for each in report.failed if each not in self.reported]
        doubtful = {path for path, _ in is_new} - self.doubted
        self.waiting = dict.fromkeys(doubtful, time.monotonic() + DOUBT_SECONDS) | self.waiting
        self.doubted |= doubtful
        report.failed = [each for each in is_new if each.path not in doubtful]
        self.reported.update(report.failed)
        if report.indexed or report.deleted or report.failed:
            yield report

    def _update(self, paths: list[str]) -> IndexReport:
        for path in paths:
            del self.waiting[path]
        return self.collection.update(paths)

    def _full_pass(self) -> IndexReport:
        began = time.monotonic()
        self.next_pass = began + self.least_pause
        try:
            report = self.collection.sync(prune=True)
        except MissingInputError as error:
            log.warning("%s", error)
            report = self.collection.sync()
        took = time.monotonic() - began
        self.next_pass = began + took + max(self.least_pause, took / _MOST_TIME_IN_PASSES)
        if self.least_pause == PASS_SECONDS:
            self.collection.warm()
        return report


def _events(root: Path) -> Iterator[set[str]]:
    tick = round(1000 * TICK_SECONDS)
    for changes in watchfiles.watch(
        root,
        watch_filter=None,
        debounce=tick,
        step=tick // 2,
        rust_timeout=tick,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    ):
        # Some systems call a folder modified whenever a file in it is.
        places = (p for kind, p in changes if kind != kind.modified or not Path(p).is_dir())
        inside = (Path(place) for place in places if Path(place).is_relative_to(root))
        paths = {escape(place.relative_to(root).as_posix()) for place in inside} - {"."}
        yield set(filterfalse(Folder(escape(str(root))).leaves_out, paths))


def _identity(place: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        about = place.stat()
        return about.st_dev, about.st_ino
    return None


def _gives_events(folder: Path) -> bool:
    disks = [
        each for each in psutil.disk_partitions(True) if folder.is_relative_to(each.mountpoint)
    ]
    disk = max(disks, key=lambda each: len(each.mountpoint), default=None)
    return not (disk and disk.fstype.startswith(_SILENT_DISKS) and disk.fstype != "fuseblk")
