"""Files to results by the cheapest road: an unchanged stamp, known content, or a worker."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from blake3 import blake3
from threadpoolctl import threadpool_limits

from es_cmrm.batching import batched
from es_cmrm.errors import PictureError
from es_cmrm.features.cache import Cache, open_cache
from es_cmrm.features.tasks import CachedTask
from es_cmrm.features.workers import Compute, Conveyor, Pool, Result
from es_cmrm.home import home
from es_cmrm.sources.stores import File, Store, read_ahead

Made = TypeVar("Made")

_FILES_AT_A_TIME = 1024


def content_hash(data: bytes) -> str:
    """The first 128 bits of BLAKE3. One process hashes every file, so its speed matters."""
    return blake3(data).hexdigest(16)


@dataclass(frozen=True)
class Extractor:
    """The cache, and the workers that fill it."""

    cache: Cache
    pool: Pool

    def cached(self, task: CachedTask[Made], digest: str | None) -> Made | None:
        """A task's result for some content, if it has been computed before."""
        result = digest and self.cache.result(digest, task.name)
        return task.load(digest, result) if digest and result else None

    def run(
        self, task: CachedTask[Made], store: Store, files: Iterable[File]
    ) -> Iterator[tuple[File, Made | PictureError]]:
        """Each file with its result or the reason that it has none, in no particular order."""
        conveyor: Conveyor[tuple[File, str]] = Conveyor(self.pool, task)
        prepare = cache(task.prepare)

        def keep(
            finished: Iterable[tuple[tuple[File, str], Result]],
        ) -> Iterator[tuple[File, Made | PictureError]]:
            for (file, digest), result in finished:
                if isinstance(result, PictureError):
                    yield file, result
                else:
                    self.cache.put_result(digest, task.name, result)
                    yield file, task.load(digest, result)

        for some in batched(files, _FILES_AT_A_TIME):
            unknown = []
            for file in some:
                if made := self.cached(task, self.cache.content_hash(store.name, file)):
                    yield file, made
                else:
                    unknown.append(file)
            if not unknown:
                continue
            # The caller's BLAS threads would spin on the cores that the workers need.
            with threadpool_limits(1):
                for file, data in read_ahead(store, unknown):
                    if isinstance(data, PictureError):
                        yield file, data
                        continue
                    digest = content_hash(data)
                    self.cache.put_file(store.name, file, digest)
                    if made := self.cached(task, digest):
                        yield file, made
                    else:
                        prepare()
                        yield from keep(conveyor.put((file, digest), data))
        yield from keep(conveyor.drain())
        self.cache.flush()


@contextmanager
def extractor(compute: Compute) -> Iterator[Extractor]:
    """An extractor over the home folder's cache."""
    with open_cache(home()) as opened, closing(compute.pool()) as pool:
        yield Extractor(opened, pool)
