"""Answers that are good for a short while."""

import time
from collections.abc import Callable


class Recent[Value]:
    """Each key's value is made again once it is `seconds` old. Threads may share one."""

    def __init__(self, make: Callable[[str], Value], seconds: float) -> None:
        self._make, self._seconds = make, seconds
        self._held: dict[str, tuple[float, Value]] = {}

    def __getitem__(self, key: str) -> Value:
        # What is being made during a `clear` goes into the dictionary that was dropped.
        held = self._held
        if key not in held or time.monotonic() - held[key][0] > self._seconds:
            value = self._make(key)
            held[key] = time.monotonic(), value
        return held[key][1]

    def clear(self) -> None:
        """Forget every value."""
        self._held = {}
