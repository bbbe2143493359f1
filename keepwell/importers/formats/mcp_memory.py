"""The knowledge graph of the reference MCP memory server and its forks."""

from collections.abc import Iterator, Set
from functools import partial
from itertools import chain
from typing import Any

from keepwell.importers.context import ReaderContext
from keepwell.importers.json_stream import JsonEntry
from keepwell.importers.records import Record, Skipped
from keepwell.text import fields

_TIMES = ("createdAt", "created_at")
_ENTITY = frozenset({"type", "_type", "name", "entityType", "observations", *_TIMES})
_RELATION = frozenset({"type", "_type", "from", "to", "relationType", *_TIMES})


def is_wrapper(keys: Set[str]) -> bool:
    return "entities" in keys and keys.isdisjoint({"results", "memories", "type", "memory"})


def is_entry(data: dict[str, Any]) -> bool:
    return _type(data) in ("entity", "relation")


def _type(data: dict[str, Any]) -> str:
    if "name" in data and ("observations" in data or "entityType" in data):
        return "entity"
    if "relationType" in data:
        return "relation"
    return fields.name(data.get("type") or data.get("_type"))


def read(context: ReaderContext) -> Iterator[Record]:
    entries = context.entries("entities")
    if "relations" in context.keys:
        entries = chain(entries, context.entries("relations"))
    # One name may be on several lines, each repeating the observations of the last.
    seen: set[str] = set()
    for entry in entries:
        if not isinstance(entry, JsonEntry):
            yield entry
        elif (entry_type := _type(entry.data)) == "entity":
            yield from _entity(context, entry, seen)
        elif entry_type == "relation":
            data = entry.data
            subject, target = _name(data.get("from")), _name(data.get("to"))
            verb = data.get("relationType")
            context.leave_fields(data, _RELATION)
            if _is_new(seen, subject, verb, target):
                yield from context.relation(entry.origin, subject, verb, target, _created(data))
            else:
                context.leave_out("repeats")
        # Forks mark their files with a first line whose type starts with an underscore.
        elif not entry_type.startswith("_"):
            yield Skipped(entry.origin, "it is neither an entity nor a relation")


def _entity(context: ReaderContext, entry: JsonEntry, seen: set[str]) -> Iterator[Record]:
    name = _name(entry.data.get("name"))
    if not name:
        yield Skipped(entry.origin, "the entity has no name")
        return
    category = fields.name(entry.data.get("entityType"))
    context.leave_fields(entry.data, _ENTITY)
    # An observation is added without changing the entity's time, which therefore orders nothing.
    subject = "" if category.lower() == "user" else name
    memory = partial(context.memory, entry.origin, tags=fields.tags([category]), subject=subject)
    created = _created(entry.data)
    observations = fields.items(entry.data.get("observations"))
    if _is_new(seen, name) and not observations:
        if category:
            yield from memory(f"{name}: {category}", at=created, ordered=False)
        else:
            yield Skipped(entry.origin, "the entity has neither a type nor observations")
    for observation in observations:
        detail = fields.mapping(observation)
        words = fields.text(detail.get("text") or detail.get("content") or observation)
        if not words:
            yield Skipped(entry.origin, "an observation has no text")
        elif _is_new(seen, name, words):
            own = detail.get("timestamp") or _created(detail)
            yield from memory(fields.about(name, words), at=own or created, ordered=bool(own))
        else:
            context.leave_out("repeats")


def _created(data: dict[str, Any]) -> object:
    return next(filter(None, map(data.get, _TIMES)), None)


def _name(value: object) -> str:
    """The server's examples write people as Ada_Byron and the user as default_user."""
    name = fields.name(value)
    if name == "default_user":
        return "User"
    parts = name.split("_")
    return " ".join(parts) if all(part.istitle() for part in parts) else name


def _is_new(seen: set[str], *parts: object) -> bool:
    key = fields.digest(*parts)
    new = key not in seen
    seen.add(key)
    return new
