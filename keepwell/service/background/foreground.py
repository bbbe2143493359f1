"""The calls that someone is waiting for, to which background work gives way.

Python runs one thread at a time, and a call gives up its turn at every row that it reads. Beside
a busy thread it would wait milliseconds to get each turn back.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

LONGEST_PAUSE_SECONDS = 0.1
"""So that background work still advances on a server that is never idle."""


class Foreground:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._calls = 0
        self._ended_at = 0.0

    @contextmanager
    def call(self) -> Iterator[None]:
        with self._changed:
            self._calls += 1
        try:
            yield
        finally:
            with self._changed:
                self._calls -= 1
                self._ended_at = time.monotonic()
                self._changed.notify_all()

    def give_way(self) -> None:
        """For background work, often and outside any transaction."""
        with self._changed:
            self._changed.wait_for(lambda: not self._calls, LONGEST_PAUSE_SECONDS)

    def idle_seconds(self) -> float:
        with self._changed:
            return 0.0 if self._calls else time.monotonic() - self._ended_at
