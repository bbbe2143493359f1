"""Pages that continue from where the last one ended, so that the thousandth is as quick."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Generic, TypeVar

from keepwell.domain import InvalidInput

T = TypeVar("T")
SIZE = 50
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_BROKEN = "that link to a further page is broken; start from the first page"


@dataclass(frozen=True, slots=True)
class Paged(Generic[T]):
    entries: Sequence[T]
    cursor: str | None
    """For the next page, if there is one."""


def paged(entries: Sequence[T], place: Callable[[T], tuple[datetime, object]]) -> Paged[T]:
    """Fetch one more than SIZE, to show whether another page follows."""
    if len(entries) <= SIZE:
        return Paged(entries, None)
    return Paged(entries[:SIZE], cursor_at(*place(entries[SIZE - 1])))


def cursor_at(at: datetime, id: object) -> str:
    return f"{(at - _EPOCH) // _MILLISECOND}.{id}"


def position(cursor: str | None) -> tuple[datetime, str] | None:
    if not cursor:
        return None
    try:
        milliseconds, id = cursor.split(".")
        return _EPOCH + int(milliseconds) * _MILLISECOND, id
    except (ValueError, OverflowError):
        raise InvalidInput(_BROKEN) from None


def number(text: str) -> int:
    """A cursor's part that every database can compare with an integer column."""
    if not (text.isascii() and text.isdigit() and len(text) < 11 and int(text) < 2**31):
        raise InvalidInput(_BROKEN)
    return int(text)
