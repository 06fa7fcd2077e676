"""A worker's part: read each file, hash it, and run the tasks that the cache cannot answer."""

import faulthandler
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from es_cmrm.errors import PictureError
from es_cmrm.features.media import Media, Turned, content_hash
from es_cmrm.features.places import Place, contents
from es_cmrm.features.tasks import CachedTask
from es_cmrm.features.workers import BATCH_ITEMS, BatchQueue, Pool
from es_cmrm.sources.media.orientation import UPRIGHT


@dataclass(frozen=True)
class Job:
    """How to treat one file, given what the cache knows that may spare work on it.

    known: content hashes that the file may have; None if they are too many to send.
    due: the names of the tasks to run if it has one of those. Otherwise every task is run.
    """

    is_clip: bool
    turn: int = UPRIGHT
    known: frozenset[str] | None = frozenset()
    due: tuple[str, ...] = ()


class Done(NamedTuple):
    """A file's content hash, and results by the name of their task."""

    content_hash: str
    results: dict[str, bytes]


type Outcome = Done | PictureError | None
"""None if the worker could not read the file."""

_prepared: set[str] = set()


@dataclass(frozen=True)
class Work:
    """Some tasks. If they take over `time_limit` seconds for one file, the process ends."""

    tasks: Sequence[CachedTask[Any]]
    time_limit: float

    def __call__(self, batch: Sequence[tuple[Place, Job]]) -> list[Outcome]:
        places, jobs = zip(*batch, strict=True)
        return list(
            map(self._outcome, jobs, contents(places, [job.is_clip for job in jobs]), strict=True)
        )

    def prepare(self) -> None:
        """Fetch whatever the tasks need."""
        for task in self.tasks:
            task.prepare()

    def queue(self, pool: Pool, batch_files: int = BATCH_ITEMS) -> BatchQueue[Any]:
        """A queue that takes a place and a job for each file."""
        return BatchQueue(pool, self, batch_files, self.time_limit)

    def _outcome(self, job: Job, content: bytes | BinaryIO | None) -> Outcome:
        if content is None:
            return None
        try:
            return self._done(job, content)
        except PictureError as error:
            return error
        finally:
            if not isinstance(content, bytes):
                content.close()

    def _done(self, job: Job, content: bytes | BinaryIO) -> Done:
        digest = content_hash(content)
        is_new = job.known is not None and digest not in job.known
        media: Media = content
        if job.turn != UPRIGHT and isinstance(content, bytes):
            media = Turned(content, job.turn)
        due = [task for task in self.tasks if is_new or task.name in job.due]
        for task in due:
            if task.name not in _prepared:  # On a cluster, each machine has its own downloads.
                task.prepare()
                _prepared.add(task.name)
        with _ending_after(self.time_limit):
            return Done(digest, {task.name: task(media) for task in due})


@contextmanager
def _ending_after(seconds: float) -> Iterator[None]:
    """The interpreter's own watchdog works even while a decoder holds the GIL."""
    with Path(os.devnull).open("w") as nowhere:
        faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()
