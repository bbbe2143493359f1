"""Sharing a call's model work among threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Semaphore
from typing import TypeVar

T = TypeVar("T")


class Threads:
    """The caller's own, and spare ones that all of a process's calls share."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._pool = ThreadPoolExecutor(max(count - 1, 1), "keepwell-model")
        self._spare = Semaphore(count - 1)

    def each(self, steps: Sequence[Callable[[], T]]) -> list[T]:
        """Their results, in order. The caller takes whichever no spare thread has begun."""
        if self.count == 1:
            return [step() for step in steps]
        offered = [self._offer(step) for step in steps[:-1]]
        try:
            own = {len(offered): step() for step in steps[-1:]}
            for place, offer in reversed(list(enumerate(offered))):
                if offer.cancel():
                    own[place] = steps[place]()
        except BaseException:
            for offer in offered:
                offer.cancel()
            raise
        return [own[n] if n in own else offered[n].result() for n in range(len(steps))]

    def ahead(self, steps: Sequence[Callable[[], object]]) -> None:
        """Begins what the caller will soon ask of models, which keep their latest answers.

        On a busy server it does nothing. A failure is left for the caller to meet again.
        """
        if steps and self._spare.acquire(blocking=False):
            begun = self._offer(lambda: [step() for step in steps])
            begun.add_done_callback(lambda _: self._spare.release())

    def _offer(self, step: Callable[[], T]) -> Future[T]:
        try:
            return self._pool.submit(step)
        except RuntimeError:  # the program's main thread has ended, or no thread can be had
            return Future()
