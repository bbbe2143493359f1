"""The exports of mcp-memory-service: from its command line, and from its dashboard."""

from collections.abc import Iterator, Set
from typing import Any

from keepwell.importers.context import ReaderContext
from keepwell.importers.json_stream import JsonEntry
from keepwell.importers.records import Record, Remark
from keepwell.text import fields

_KNOWN = frozenset(
    {"content", "tags", "memory_type", "store", "created_at", "created_at_iso"}
    | {"content_hash", "embedding", "updated_at", "updated_at_iso", "export_source"}
)


def is_wrapper(keys: Set[str]) -> bool:
    return "memories" in keys and not keys.isdisjoint({"export_metadata", "export_date"})


def is_entry(data: dict[str, Any]) -> bool:
    return {"content", "content_hash"} <= data.keys()


def read(context: ReaderContext) -> Iterator[Record]:
    count = 0
    for entry in context.entries("memories"):
        count += 1
        if not isinstance(entry, JsonEntry):
            yield entry
            continue
        data = entry.data
        context.leave_fields(data, _KNOWN)
        kind = fields.kind(data.get("memory_type"))
        store = fields.name(data.get("store"))
        yield from context.memory(
            entry.origin,
            data.get("content"),
            at=data.get("created_at") or data.get("created_at_iso"),
            kind=kind,
            tags=fields.tags(data.get("tags"), None if kind else data.get("memory_type")),
            # The service writes "default" for memories that were put in no store.
            project=None if store == "default" else store,
        )
    stated = _stated_total(context)
    if stated is not None and stated != count:
        message = f"its header counts {stated} memories but it holds {count}"
        yield Remark(context.origin(), message)


def _stated_total(context: ReaderContext) -> int | None:
    header = next(context.entries("export_metadata"), None) if context.keys else None
    total = (header.data if isinstance(header, JsonEntry) else context.keys).get("total_memories")
    return total if isinstance(total, int) else None
