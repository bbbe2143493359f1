"""How long the stages of a call take, for metrics and for the dashboard's inspector."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Stages = dict[str, float]

_collectors: ContextVar[tuple[Stages, ...]] = ContextVar("collectors", default=())


@contextmanager
def stage(name: str) -> Iterator[None]:
    """Times the block for whoever is collecting. The name becomes a label: never user text."""
    started = time.perf_counter()
    try:
        yield
    finally:
        seconds = time.perf_counter() - started
        for stages in _collectors.get():
            stages[name] = stages.get(name, 0.0) + seconds


@contextmanager
def collect() -> Iterator[Stages]:
    """Seconds by stage, summed, in the order in which the stages first ended.

    Collections nest, and follow a call into the threads that anyio runs it in.
    """
    stages: Stages = {}
    previous = _collectors.set((*_collectors.get(), stages))
    try:
        yield stages
    finally:
        _collectors.reset(previous)
