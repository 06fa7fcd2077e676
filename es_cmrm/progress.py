"""How the package tells of its work: messages go to `log`, and long loops to a listener."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

type Listener = Callable[[Iterable[Any], str, int | None], Iterable[Any]]

log = logging.getLogger("es_cmrm")
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def tracked[Item](items: Iterable[Item], stage: str, total: int | None = None) -> Iterable[Item]:
    """The same items, counted as they are consumed."""
    listener = _listener.get()
    return listener(items, stage, total) if listener else items


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Pass each loop's items, stage and total through `listener`, as `tqdm` would take them."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def recorded_warnings() -> Iterator[list[str]]:
    """A list of the warnings that are logged meanwhile."""
    warnings: list[str] = []

    def record(entry: logging.LogRecord) -> bool:
        if entry.levelno >= logging.WARNING:
            warnings.append(entry.getMessage())
        return True

    log.addFilter(record)
    try:
        yield warnings
    finally:
        log.removeFilter(record)
