"""What mem0's `get_all` returns."""

from collections.abc import Iterator, Set
from datetime import UTC, datetime, timedelta
from typing import Any

from keepwell.importers.context import ReaderContext
from keepwell.importers.json_stream import JsonEntry
from keepwell.importers.records import Record, Remark
from keepwell.text import fields

_DEFAULT_PAGE = 20


def is_wrapper(keys: Set[str]) -> bool:
    return "results" in keys


def is_entry(data: dict[str, Any]) -> bool:
    return isinstance(data.get("memory"), str)


def read(context: ReaderContext) -> Iterator[Record]:
    count = 0
    users: set[str] = set()
    for entry in context.entries("results"):
        count += not isinstance(entry, Remark)
        if isinstance(entry, JsonEntry):
            users.add(fields.name(entry.data.get("user_id")))
            yield from _memory(context, entry)
        else:
            yield entry
    if "relations" in context.keys:
        yield from _relations(context)
    if count == _DEFAULT_PAGE:
        yield Remark(
            context.origin(),
            f"it holds exactly {_DEFAULT_PAGE} memories, which is all that mem0's get_all returns "
            "by default; if you have more, export again with a higher limit",
        )
    if len(users := users - {""}) > 1:
        yield Remark(
            context.origin(),
            f"it holds the memories of {len(users)} users, and all are imported as yours; "
            "to take one person's, export again with their user_id",
        )


def _memory(context: ReaderContext, entry: JsonEntry) -> Iterator[Record]:
    data = entry.data
    try:
        expires_at = _expiry(context, entry)
    except ValueError:
        expires_at = None
        yield Remark(entry.origin, "its expiration_date can't be read, so it won't expire")
    yield from context.memory(
        entry.origin,
        data.get("memory"),
        at=data.get("created_at") or data.get("updated_at"),
        tags=fields.tags(data.get("categories"), fields.mapping(data.get("metadata")).get("tags")),
        expires_at=expires_at,
    )


def _expiry(context: ReaderContext, entry: JsonEntry) -> datetime | None:
    """mem0 keeps a memory to the end of that day in UTC."""
    day = context.dates.read(entry.data.get("expiration_date"), entry.origin)
    return day and datetime(day.year, day.month, day.day, tzinfo=UTC) + timedelta(days=1)


def _relations(context: ReaderContext) -> Iterator[Record]:
    for entry in context.entries("relations"):
        if not isinstance(entry, JsonEntry):
            yield entry
            continue
        data = entry.data
        # mem0 stores graph names with underscores for spaces.
        subject, target = (
            fields.name(value).replace("_", " ").strip()
            for value in (data.get("source"), data.get("target") or data.get("destination"))
        )
        yield from context.relation(entry.origin, subject, data.get("relationship"), target)
