"""Repeating a write that PostgreSQL undid because it and another each waited for the other."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import ParamSpec, TypeVar

from keepwell.domain import Contended

RETRIES = 3

P = ParamSpec("P")
T = TypeVar("T")


def retried(use_case: Callable[P, T]) -> Callable[P, T]:
    """For whatever ends or erases memories, since only that takes more locks as it goes."""

    @wraps(use_case)
    def run(*arguments: P.args, **options: P.kwargs) -> T:
        for _ in range(RETRIES):
            with suppress(Contended):
                return use_case(*arguments, **options)
        return use_case(*arguments, **options)

    return run
