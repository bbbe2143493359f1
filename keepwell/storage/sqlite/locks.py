"""Locks between processes. The system frees them when their holder dies."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

LOCK_WAIT_SECONDS = 60
QUEUE_WAIT_SECONDS = 5
POLL_SECONDS = 0.002


@contextmanager
def held(beside: Path, name: str = "", seconds: float = LOCK_WAIT_SECONDS) -> Iterator[None]:
    """Raises Timeout after so many seconds, or never if they are negative."""
    path = ".".join(filter(None, (str(beside), name, "lock")))
    with FileLock(path, mode=0o600).acquire(seconds, POLL_SECONDS):
        yield


def is_held(beside: Path, name: str) -> bool:
    with suppress(Timeout), held(beside, name, 0):
        return False
    return True


@contextmanager
def held_in_turn(beside: Path, name: str) -> Iterator[None]:
    """Whoever waits holds the queue, so a process that frees the lock can't take it right back."""
    with ExitStack() as holding:
        with ExitStack() as queue:
            with suppress(Timeout):  # a process that was suspended in the queue holds up nobody
                queue.enter_context(held(beside, "queue", QUEUE_WAIT_SECONDS))
            holding.enter_context(held(beside, name))
        yield
