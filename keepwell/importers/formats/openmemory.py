"""OpenMemory's backup: memories.json and memories.jsonl.gz, which hold the same memories."""

from collections.abc import Iterator, Set
from typing import Any

from keepwell.importers.context import ReaderContext
from keepwell.importers.json_stream import JsonEntry
from keepwell.importers.records import Record, Remark, Skipped
from keepwell.text import fields

_INACTIVE = ("deleted", "archived", "paused")
_KNOWN = frozenset(
    {"content", "state", "categories", "category_ids", "created_at"}
    | {"id", "user_id", "app", "app_id", "updated_at"}
)


def is_wrapper(keys: Set[str]) -> bool:
    return {"export_meta", "memories"} <= keys


def is_entry(data: dict[str, Any]) -> bool:
    return "content" in data and fields.keyword(data.get("state")) in ("active", *_INACTIVE)


def read(context: ReaderContext) -> Iterator[Record]:
    categories = _categories(context)
    repeated = 0
    for entry in context.entries("memories"):
        if not isinstance(entry, JsonEntry):
            yield entry
            continue
        data = entry.data
        if identity := fields.name(data.get("id")):
            if identity in context.batch.seen:
                repeated += 1
                continue
            context.batch.seen.add(identity)
        if (state := fields.keyword(data.get("state"))) != "active":
            word = state if state in _INACTIVE else "not marked active"
            yield Skipped(entry.origin, f"it is {word} in OpenMemory")
            continue
        context.leave_fields(data, _KNOWN)
        linked = [
            categories.get(fields.name(key)) for key in fields.items(data.get("category_ids"))
        ]
        tags = fields.tags(data.get("categories"), linked)
        yield from context.memory(
            entry.origin, data.get("content"), at=data.get("created_at"), tags=tags
        )
    if repeated:
        yield Remark(context.origin(), f"{repeated} of its entries had been read already")


def _categories(context: ReaderContext) -> dict[str, str]:
    if "categories" not in context.keys:
        return {}
    return {
        fields.name(entry.data.get("id")): fields.name(entry.data.get("name"))
        for entry in context.entries("categories")
        if isinstance(entry, JsonEntry)
    }
