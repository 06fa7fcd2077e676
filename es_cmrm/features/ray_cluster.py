"""Workers on a Ray cluster that is already running."""

import gc
import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from es_cmrm.errors import EsCmrmError, UsageError


class RayCluster:
    """A `Pool`. Each node needs es-cmrm, and reads the store by itself if it can."""

    remote = True

    def __init__(self, address: str) -> None:
        # Given "local", even through RAY_ADDRESS, Ray would start a cluster of its own.
        address = os.environ.get("RAY_ADDRESS") or address if address == "auto" else address
        if not re.fullmatch(r"auto|ray://[^/]+|[^/]+:\d+", address):
            raise UsageError(f"--ray joins a running cluster: HOST:PORT or auto, not {address!r}.")
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        try:
            import ray
        except ImportError:
            raise UsageError("--ray needs Ray. Install es-cmrm with its `ray` extra.") from None
        self._ours = not ray.is_initialized()
        try:
            ray.init(address, ignore_reinit_error=True, log_to_driver=False, logging_level="error")
        except (ConnectionError, ValueError) as error:
            raise EsCmrmError(f"Cannot reach a Ray cluster at {address}. Is it up?") from error
        self.size = max(int(ray.cluster_resources().get("CPU", 1)), 1)
        self.crashes: tuple[type[Exception], ...] = (
            ray.exceptions.WorkerCrashedError,
            ray.exceptions.NodeDiedError,
            ray.exceptions.OutOfMemoryError,
            ray.exceptions.ObjectLostError,
        )
        # Ray would try a whole batch again, and wait each time for the file that hangs.
        self._run = ray.remote(run_batch).options(
            scheduling_strategy="SPREAD", max_retries=0, enable_task_events=False
        )
        self._ray, self._frozen = ray, False

    def submit(self, function: Callable[[Any], Any], batch: Sequence[Any]) -> Future[Any]:
        if not self._frozen:
            # Ray has us collect garbage every few seconds, and the model and listing hold none.
            gc.freeze()
            self._frozen = True
        future: Future[Any] = Future()

        def settle(finished: Future[Any]) -> None:
            if error := finished.exception():
                # An expected failure stays one line, without the worker's traceback.
                cause = getattr(error, "cause", None)
                future.set_exception(cause if isinstance(cause, EsCmrmError) else error)
            else:
                future.set_result(finished.result())

        self._run.remote(function, batch).future().add_done_callback(settle)
        return future

    def share(self, value: Any) -> _Stored:
        return _Stored(self._ray.put(value))

    def close(self) -> None:
        gc.unfreeze()
        if self._ours:
            self._ray.shutdown()


def run_batch(function: Callable[[Any], Any], batch: Sequence[Any]) -> Any:
    """The one task that the cluster is given."""
    return function(batch)


@dataclass(frozen=True)
class _Stored:
    """A value in the cluster's object store."""

    reference: Any

    def get(self) -> Any:
        return _fetched(self.reference)


@lru_cache(maxsize=2)
def _fetched(reference: Any) -> Any:
    import ray

    return ray.get(reference)
