"""Waiting for writes to show in searches, on an engine that cannot be asked to refresh."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock

# Amazon's serverless collections refresh every 10 to 30 seconds.
LONGEST_WAIT = 60.0
POLL_SECONDS = 1.0
# Writes show in order on each shard, so the latest ones stand for all before them.
REMEMBERED = 1000

type Versions = dict[str, int]
"""Each document's version by its id."""


@dataclass
class RecentWrites:
    """The latest documents written to each index. A deleted one has version 0."""

    _versions: dict[str, Versions] = field(default_factory=dict)
    _deadline: float = 0.0
    _lock: Lock = field(default_factory=Lock)

    def add(self, index: str, written: Versions) -> None:
        """Remember these, and forget the oldest."""
        with self._lock:
            versions = self._versions.get(index, {}) | written
            self._versions[index] = dict(list(versions.items())[-REMEMBERED:])
            self._deadline = time.monotonic() + LONGEST_WAIT

    def wait(self, searchable: Callable[[str, list[str]], Versions | None]) -> None:
        """Return once every write shows, or is overdue.

        `searchable` gives the versions that a search of an index finds, or None if it is gone.
        """
        deadline = self._deadline
        for index, written in self._versions.copy().items():
            while written and time.monotonic() < deadline:
                seen = searchable(index, list(written))
                if seen is None or _covers(seen, written):
                    break
                time.sleep(POLL_SECONDS)


def _covers(seen: Versions, written: Versions) -> bool:
    return all(seen.get(id, 0) >= n if n else id not in seen for id, n in written.items())
