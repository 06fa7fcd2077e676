"""Run a function on batches in other processes, so that a crash costs one item."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

from es_cmrm.errors import PictureError

type Function = Callable[[Sequence[Any]], Sequence[Any]]
"""Gives an output for each item of a batch. It and they can be pickled."""

BATCH_ITEMS = 8
BATCH_BYTES = 16 << 20
_ENVIRONMENT = {
    # Library thread pools would compete with the other workers.
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
    # By default a worker is replaced once it has grown by 300 MB, as loading a network can do.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "2e9",
}


class Shared[Value](Protocol):
    """A large value that many batches need. A cluster's worker fetches it once."""

    def get(self) -> Value: ...


class Pool(Protocol):
    """Somewhere to run batches. A future raises one of `crashes` when its process has died.

    remote: whether the workers may be on other machines.
    """

    size: int
    remote: bool
    crashes: tuple[type[Exception], ...]

    def submit(self, function: Function, batch: Sequence[Any]) -> Future[Any]: ...

    def share[Value](self, value: Value) -> Shared[Value]: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class _Carried[Value]:
    value: Value

    def get(self) -> Value:
        return self.value


class Processes:
    """Worker processes on this machine, which start when the first batch arrives and then stay."""

    remote = False
    crashes: tuple[type[Exception], ...] = (BrokenExecutor,)

    def __init__(self, size: int | None) -> None:
        from loky import cpu_count

        self.size: int = size or cpu_count()
        self._executor: Any = None
        self._lock = threading.RLock()

    def submit(self, function: Function, batch: Sequence[Any]) -> Future[Any]:
        from loky import ProcessPoolExecutor

        with self._lock:
            if self._executor is None:
                self._executor = ProcessPoolExecutor(
                    self.size, env=_ENVIRONMENT, initializer=_serve, initargs=(os.getpid(),)
                )
            try:
                future: Future[Any] = self._executor.submit(function, batch)
            except BrokenExecutor:
                self.close()
                return self.submit(function, batch)
        return future

    def share[Value](self, value: Value) -> Shared[Value]:
        return _Carried(value)

    def close(self) -> None:
        with self._lock:
            if self._executor is not None:
                self._executor.shutdown(kill_workers=True)
                self._executor = None


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even when it is killed outright."""
    import signal
    import warnings

    import psutil

    def watch(process: psutil.Process) -> None:
        with suppress(psutil.Error):
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    warnings.filterwarnings("ignore", module="PIL")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, args=(psutil.Process(parent),), daemon=True).start()


@dataclass(frozen=True)
class Compute:
    """Where pictures are decoded and encoded. By default, one process for each core.

    time_limit: the seconds after which a decoder is taken to hang, and its file is skipped.
    """

    workers: int | None = None
    ray: str | None = None
    time_limit: float = 120

    def pool(self) -> Pool:
        """A pool, which the caller closes."""
        from es_cmrm.features.ray_cluster import RayCluster

        return RayCluster(self.ray) if self.ray else Processes(self.workers)


class BatchQueue[Key]:
    """Feeds a pool in batches, with only a few in flight, and hands outputs back in order.

    The output of an item that ends its process is a PictureError.
    """

    def __init__(
        self,
        pool: Pool,
        function: Function,
        batch_items: int = BATCH_ITEMS,
        time_limit: float = Compute.time_limit,
    ) -> None:
        self._pool, self._function = pool, function
        self._batch_items, self._time_limit = batch_items, time_limit
        self._filling: _Batch[Key] = _Batch()
        self._flying: deque[tuple[_Batch[Key], Future[Any]]] = deque()
        self._held = 0

    def put(self, key: Key, item: Any, size: int = 0) -> Iterator[tuple[Key, Any]]:
        """Add an item that holds `size` bytes, and yield whatever must be finished to make room."""
        batch = self._filling
        batch.keys.append(key)
        batch.items.append(item)
        batch.size += size
        is_whole = len(batch.items) >= self._batch_items or batch.size >= BATCH_BYTES
        if is_whole or len(self._flying) < self._pool.size:
            self._launch()
            while self._is_full():
                yield from self._land()

    def drain(self) -> Iterator[tuple[Key, Any]]:
        """Yield all that is left."""
        if self._filling.items:
            self._launch()
        while self._flying:
            yield from self._land()

    def _is_full(self) -> bool:
        """Workers need a queue to get through while the caller annotates, if memory allows."""
        workers = self._pool.size
        is_heavy = len(self._flying) > workers and self._held > 3 * BATCH_BYTES * workers
        return is_heavy or len(self._flying) > 8 * workers

    def _launch(self) -> None:
        batch, self._filling = self._filling, _Batch()
        self._held += batch.size
        self._flying.append((batch, self._pool.submit(self._function, batch.items)))

    def _land(self) -> Iterator[tuple[Key, Any]]:
        batch, future = self._flying.popleft()
        self._held -= batch.size
        try:
            outputs = future.result()
        except self._pool.crashes:
            # One crash ends all local workers, so an item takes the blame only if it was alone.
            for _, other in () if self._pool.remote else self._flying:
                other.exception()
            outputs = [self._alone(item) for item in batch.items]
        yield from zip(batch.keys, outputs, strict=True)

    def _alone(self, item: Any) -> Any:
        start = time.monotonic()
        try:
            return self._pool.submit(self._function, [item]).result()[0]
        except self._pool.crashes:
            if time.monotonic() - start < self._time_limit:
                return PictureError("it crashed the decoder")
            return PictureError(f"its decoder gave no result in {self._time_limit:g} seconds")


@dataclass
class _Batch[Key]:
    keys: list[Key] = field(default_factory=list)
    items: list[Any] = field(default_factory=list)
    size: int = 0
