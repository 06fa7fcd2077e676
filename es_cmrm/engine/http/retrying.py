"""Trying a request again while the engine is busy or restarting."""

import random
from collections.abc import Callable, Sequence
from threading import Event

from es_cmrm.errors import EngineError

REQUEST_PAUSES: Sequence[float] = (0.1, 0.3, 1, 2, 4, 8)
# Long enough for a node to restart.
BULK_PAUSES: Sequence[float] = (0.05, 0.2, 0.5, 1, 2, 4, 8, 15, 30)


def retried[T](
    attempt: Callable[[], T],
    is_passing: Callable[[EngineError], bool],
    pauses: Sequence[float],
    abandoned: Event | None = None,
) -> T:
    """The result of `attempt`, which is called again after each pause if its failure may pass.

    Setting `abandoned` ends a pause, and raises the last failure.
    """
    abandoned = abandoned or Event()
    for seconds in pauses:
        try:
            return attempt()
        except EngineError as error:
            # The jitter keeps clients that were turned away together from returning together.
            if not is_passing(error) or abandoned.wait(seconds * random.uniform(0.75, 1.25)):
                raise
    return attempt()
