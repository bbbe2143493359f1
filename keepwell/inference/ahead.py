"""Running one model on a spare thread while the caller runs another."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from keepwell.domain import ModelError


class Ahead:
    """An encoder keeps its latest answers, so the caller later asks for them as usual."""

    def __init__(self, spare_threads: int) -> None:
        self._spare = threading.Semaphore(spare_threads)

    def start(self, encodings: Sequence[Callable[[], object]]) -> None:
        """Does nothing if no thread is free, as on a busy server."""
        if encodings and self._spare.acquire(blocking=False):
            threading.Thread(
                target=self._run, args=(encodings,), name="keepwell-ahead", daemon=False
            ).start()

    def _run(self, encodings: Sequence[Callable[[], object]]) -> None:
        try:
            with suppress(ModelError):  # the caller meets it again
                for encode in encodings:
                    encode()
        finally:
            self._spare.release()
