"""Hand a store's files to workers, and read for them those that they cannot reach."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from es_cmrm.errors import PictureError
from es_cmrm.features.jobs import Done, Job, Outcome, Work
from es_cmrm.features.places import Sent, place_of
from es_cmrm.features.workers import BATCH_ITEMS, BatchQueue, Pool
from es_cmrm.progress import log
from es_cmrm.sources.stores import File, Store, read_ahead
from es_cmrm.sources.stores.files import check_size

Finished = Iterator[tuple[File, Done | PictureError]]

MOST_MISSES = 32
# A worker waits only for the first file of a batch, so a slow store gets longer ones. So does a
# cluster, where each batch costs the driver 3 ms.
_REMOTE_BATCH_FILES = 32


class Dispatcher:
    """Takes files with their jobs, and yields each file once, when its job has ended."""

    def __init__(self, pool: Pool, work: Work, store: Store) -> None:
        self._store, self._remote = store, pool.remote
        files = _REMOTE_BATCH_FILES if store.remote or pool.remote else BATCH_ITEMS
        self._queue: BatchQueue[tuple[File, Job]] = work.queue(pool, files)
        self._prepare = cache(work.prepare)
        self._unreached: list[tuple[File, Job]] = []
        self._misses_in_a_row = 0
        self._sends_all = False

    def put(self, jobs: Sequence[tuple[File, Job]]) -> Finished:
        """Start some jobs, and yield those that must end to make room."""
        for file, job in jobs:
            self._prepare()
            try:
                check_size(0 if job.is_clip else file.size)
                place = None if self._sends_all else place_of(self._store, file)
            except PictureError as error:
                yield file, error
                continue
            if place:
                yield from self._landed(self._queue.put((file, job), (place, job)))
            else:
                self._unreached.append((file, job))
        yield from self._send_unreached()

    def drain(self) -> Finished:
        """Yield all that is left."""
        yield from self._landed(self._queue.drain())
        yield from self._send_unreached()
        yield from self._landed(self._queue.drain())

    def _send_unreached(self) -> Finished:
        jobs, self._unreached = self._unreached, []
        contents = read_ahead(self._store, [file for file, _ in jobs])
        for (file, job), (_, data) in zip(jobs, contents, strict=True):
            whole = self._whole_clip(file) if job.is_clip and isinstance(data, bytes) else data
            if isinstance(whole, PictureError):
                yield file, whole
            else:
                yield from self._landed(
                    self._queue.put((file, job), (Sent(whole), job), len(whole))
                )

    def _whole_clip(self, file: File) -> bytes | PictureError:
        try:
            check_size(file.size)
            return self._store.read(file.path)
        except PictureError as error:
            return PictureError(f"no worker could open it, and {error}")

    def _landed(self, outcomes: Iterable[tuple[tuple[File, Job], Outcome]]) -> Finished:
        for (file, job), outcome in outcomes:
            self._misses_in_a_row = 0 if outcome else self._misses_in_a_row + 1
            if outcome:
                yield file, outcome
            else:
                self._unreached.append((file, job))
            if self._remote and self._misses_in_a_row >= MOST_MISSES and not self._sends_all:
                self._sends_all = True
                log.warning(
                    "The workers cannot read %s, so this process reads for them, which is slower.",
                    self._store.name,
                )
