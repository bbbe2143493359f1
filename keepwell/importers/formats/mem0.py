"""What mem0's `get_all` returns."""

from collections.abc import Iterator, Set
from datetime import UTC, datetime, timedelta
from typing import Any

from keepwell.importers.context import ReaderContext
from keepwell.importers.json_stream import JsonEntry
from keepwell.importers.records import NeedsChoice, Record, Remark, Skipped
from keepwell.text import fields, framing

_DEFAULT_PAGE = 20
_MOST_NAMED = 20
_KNOWN = frozenset(
    {"memory", "created_at", "updated_at", "categories", "expiration_date", "metadata"}
    | {"id", "hash", "user_id", "agent_id", "run_id", "app_id", "structured_attributes"}
)


def is_wrapper(keys: Set[str]) -> bool:
    return "results" in keys


def is_entry(data: dict[str, Any]) -> bool:
    return isinstance(data.get("memory"), str)


def read(context: ReaderContext) -> Iterator[Record]:
    entries = (one.data for one in context.entries("results") if isinstance(one, JsonEntry))
    users = set(filter(None, map(_user, entries)))
    context.batch.users |= users
    chosen = context.from_user
    if not chosen and len(everyone := context.batch.users) > 1:
        raise NeedsChoice(
            f"{context.name}: the export holds the memories of several users, {_named(everyone)}; "
            "choose yours with --from-user",
            "from_user",
            sorted(everyone),
        )
    if chosen and users and chosen not in users:
        yield Skipped(context.origin(), f"it holds only the memories of {_named(users)}")
        return
    # Among several people's, what has no user_id may be about any of them.
    only = chosen if len(users) > 1 else None
    count = 0
    for entry in context.entries("results"):
        count += not isinstance(entry, Remark)
        if not isinstance(entry, JsonEntry):
            yield entry
        elif only in (None, user := _user(entry.data)):
            yield from _memory(context, entry)
        else:
            context.leave_out("other users' memories" if user else "memories with no user_id")
    if "relations" in context.keys:
        yield from _relations(context, only)
    if shortfall := _shortfall(context, count):
        yield Remark(context.origin(), shortfall)


def _user(data: dict[str, Any]) -> str:
    return fields.name(data.get("user_id"))


def _named(users: Set[str]) -> str:
    names = ", ".join(framing.quote(user) for user in sorted(users)[:_MOST_NAMED])
    return f"{names} and {len(users) - _MOST_NAMED} more" if len(users) > _MOST_NAMED else names


def _shortfall(context: ReaderContext, count: int) -> str | None:
    """The hosted service gives a page and the total. The library gives no total."""
    total = context.keys.get("count")
    if isinstance(total, int) and total > count:
        return (
            f"it holds {count:,} of {total:,} memories; for the rest, call get_all with each other "
            "page, or with a larger page_size, and import those files too"
        )
    if total is None and count == _DEFAULT_PAGE:
        return (
            f"it holds exactly {_DEFAULT_PAGE} memories, which is all that mem0's get_all returns "
            "by default; if you have more, export again with a higher limit"
        )
    return None


def _memory(context: ReaderContext, entry: JsonEntry) -> Iterator[Record]:
    data, metadata = entry.data, fields.mapping(entry.data.get("metadata"))
    context.leave_fields(data, _KNOWN)
    context.leave_fields(
        {f"metadata.{key}": one for key, one in metadata.items()}, ["metadata.tags"]
    )
    try:
        expires_at = _expiry(context, entry)
    except ValueError:
        expires_at = None
        yield Remark(entry.origin, "its expiration_date can't be read, so it won't expire")
    yield from context.memory(
        entry.origin,
        data.get("memory"),
        at=data.get("created_at") or data.get("updated_at"),
        tags=fields.tags(data.get("categories"), metadata.get("tags")),
        expires_at=expires_at,
    )


def _expiry(context: ReaderContext, entry: JsonEntry) -> datetime | None:
    """mem0 keeps a memory to the end of that day in UTC."""
    day = context.dates.read(entry.data.get("expiration_date"), entry.origin)
    return day and datetime(day.year, day.month, day.day, tzinfo=UTC) + timedelta(days=1)


def _relations(context: ReaderContext, only: str | None) -> Iterator[Record]:
    """A relation has no user_id, so it is one user's only if it names them."""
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
        ends = {end.lower().removeprefix("user id: ") for end in (subject, target)}
        if only and only.lower().replace("_", " ") not in ends:
            context.leave_out("relations that don't name the chosen user")
        else:
            yield from context.relation(entry.origin, subject, data.get("relationship"), target)
