"""Files to results by the cheapest road: an unchanged stamp, known content, or a worker."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from io import BytesIO
from itertools import batched
from typing import Any

from PIL import Image
from threadpoolctl import threadpool_limits

from es_cmrm.errors import PictureError
from es_cmrm.features.cache import Cache, open_cache
from es_cmrm.features.dispatch import Dispatcher
from es_cmrm.features.jobs import Done, Job, Work
from es_cmrm.features.media import content_hash, with_turn
from es_cmrm.features.places import Sent
from es_cmrm.features.tasks import CachedTask
from es_cmrm.features.workers import BATCH_ITEMS, BatchQueue, Compute, Pool
from es_cmrm.home import home
from es_cmrm.sources.media.formats import VIDEO, format_of, is_clip
from es_cmrm.sources.media.orientation import UPRIGHT
from es_cmrm.sources.pictures import sidecar_turn
from es_cmrm.sources.stores import File, Store

__all__ = ["Extractor", "content_hash", "extractor"]

Results = Iterator[tuple[File, list[Any] | PictureError]]

_FILES_AT_A_TIME = 1024


@dataclass(frozen=True)
class Extractor:
    """The cache, and the workers that fill it. `time_limit` is in seconds, for one file."""

    cache: Cache
    pool: Pool
    time_limit: float = Compute.time_limit

    def cached[Made](self, task: CachedTask[Made], digest: str | None) -> Made | None:
        """A task's result for some content, if it has been computed before and is undamaged."""
        if not digest or not (result := self.cache.result(digest, task.name)):
            return None
        try:
            return task.load(digest, result)
        except ValueError, TypeError:  # The first release kept no checksums.
            return None

    def content_hash(self, store: Store, file: File) -> str | None:
        """A file's hash, with its sidecar's turn, if it has been read since it last changed."""
        digest = self.cache.content_hash(store.name, file)
        return digest and with_turn(digest, self.turn(store, file))

    def turn(self, store: Store, file: File) -> int:
        """The turn that a file's sidecars ask for."""
        if not file.sidecars:
            return UPRIGHT
        if not (turn := self.cache.turn(store.name, file)):
            self.cache.put_turn(store.name, file, turn := sidecar_turn(store, file))
        return turn

    def run(self, tasks: Sequence[CachedTask[Any]], store: Store, files: Iterable[File]) -> Results:
        """Each file with the tasks' results or the reason that it has none, in any order."""
        return _Extraction(self, Work(tasks, self.time_limit), store).results(files)

    def describe[Made](self, task: CachedTask[Made], data: bytes) -> Made:
        """A worker's result for a file's bytes, or PictureError. Nothing is cached."""
        (done,) = self._outcomes(task, [data])
        if isinstance(done, PictureError):
            raise done
        return task.load(done.content_hash, done.results[task.name])

    def warm(self, task: CachedTask[Any]) -> None:
        """Start the workers and have them load a task's network, so that no file waits for it."""
        Image.new("RGB", (64, 64)).save(blank := BytesIO(), "JPEG")
        self._outcomes(task, [blank.getvalue()] * self.pool.size)

    def _outcomes(self, task: CachedTask[Any], contents: list[bytes]) -> list[Any]:
        jobs = [(Sent(data), Job(format_of(data) is VIDEO)) for data in contents]
        task.prepare()
        queue: BatchQueue[None] = Work([task], self.time_limit).queue(self.pool)
        landed = [each for job in jobs for each in queue.put(None, job)]
        return [outcome for _, outcome in (*landed, *queue.drain())]


class _Extraction:
    """One call of `Extractor.run`."""

    def __init__(self, extractor: Extractor, work: Work, store: Store) -> None:
        self._extractor, self._cache = extractor, extractor.cache
        self._tasks, self._store = work.tasks, store
        self._dispatcher = Dispatcher(extractor.pool, work, store)
        self._waiting: list[tuple[File, Job]] = []

    def results(self, files: Iterable[File]) -> Results:
        for some in batched(files, _FILES_AT_A_TIME):
            for file in some:
                if digest := self._cache.content_hash(self._store.name, file):
                    yield from self._finish(file, digest, {})
                else:
                    self._wait(file, self._cache.hashes_of_size(file), ())
            yield from self._send()
        yield from self._receive(self._dispatcher.drain())
        while self._waiting:
            yield from self._send()
            yield from self._receive(self._dispatcher.drain())
        self._cache.flush()

    def _wait(self, file: File, known: frozenset[str] | None, due: tuple[str, ...]) -> None:
        turn = self._extractor.turn(self._store, file)
        self._waiting.append((file, Job(is_clip(file.path), turn, known, due)))

    def _send(self) -> Results:
        jobs, self._waiting = self._waiting, []
        # The caller's BLAS threads would spin on the cores that the workers need.
        with threadpool_limits(1) if len(jobs) > BATCH_ITEMS else nullcontext():
            yield from self._receive(self._dispatcher.put(jobs))

    def _receive(self, outcomes: Iterable[tuple[File, Done | PictureError]]) -> Results:
        for file, outcome in outcomes:
            if isinstance(outcome, PictureError):
                yield file, outcome
            else:
                self._cache.put_file(self._store.name, file, outcome.content_hash)
                yield from self._finish(file, *outcome)

    def _finish(self, file: File, digest: str, new: dict[str, bytes]) -> Results:
        """Yield a file if the cache has whatever is not `new`. Otherwise it waits for a worker."""
        key = with_turn(digest, self._extractor.turn(self._store, file))
        for name, result in new.items():
            self._cache.put_result(key, name, result)
        found = {
            task.name: task.load(key, new[task.name])
            if task.name in new
            else self._extractor.cached(task, key)
            for task in self._tasks
        }
        if due := tuple(name for name, result in found.items() if result is None):
            self._wait(file, frozenset([digest]), due)
        else:
            yield file, list(found.values())


@contextmanager
def extractor(compute: Compute) -> Iterator[Extractor]:
    """An extractor over the home folder's cache."""
    with open_cache(home()) as opened, closing(compute.pool()) as pool:
        yield Extractor(opened, pool, compute.time_limit)
