"""Claude Code's auto memory: topic files, and a MEMORY.md that is their index or holds facts."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from keepwell.domain import Kind
from keepwell.importers import fields, markdown
from keepwell.importers.context import Context
from keepwell.importers.front_matter import split_front_matter
from keepwell.importers.records import Record, Skipped

_KINDS: dict[str, Kind | None] = {
    "user": None,
    "feedback": "procedure",
    "project": None,
    "reference": "fact",
}
_INDEX_LINE = re.compile(r"[*`]*(?:\[[^\]\n]*\]\(<?([^()\n]+?\.md)>?\)|([\w./-]+\.md)\b)")
_REASONING = re.compile(r"\**(?:Why|How to apply)\b\**:", re.IGNORECASE)
_ONE_THOUGHT = 2_000


def is_memory(file_name: str, header: dict[str, Any]) -> bool:
    return file_name.lower() == "memory.md" or ("name" in header and _type(header) in _KINDS)


def _type(header: dict[str, Any]) -> str:
    value = header.get("type") or fields.mapping(header.get("metadata")).get("type")
    return fields.name(value).lower()


def read(context: Context) -> Iterator[Record]:
    header, body = split_front_matter(context.text.prose())
    kind, tags = _KINDS.get(_type(header)), fields.tags([_type(header)])
    name = fields.name(header.get("name"))
    whole = body.strip() or fields.text(header.get("description"))
    # A rule and its "Why:" are one memory: neither is of much use without the other.
    if whole and len(whole) <= _ONE_THOUGHT and (not body.strip() or _REASONING.search(body)):
        line = len(body) - len(body.lstrip("\n")) + 1 if body.strip() else 1
        content = fields.about(name, whole)
        yield from context.memory(context.origin(line), content, kind=kind, tags=tags)
        return
    for piece in markdown.pieces(body):
        origin = context.origin(piece.line)
        if not name and _points_to_imported(context, piece):
            yield Skipped(origin, "it is an index line, and the file it points to was read")
        else:
            yield from context.memory(origin, piece.in_context(name), kind=kind, tags=tags)


def _points_to_imported(context: Context, piece: markdown.Piece) -> bool:
    matches = (_INDEX_LINE.match(line) for line in piece.body.split("\n"))
    return all(
        found and context.resolve(unquote(found[1] or found[2])) in context.batch.imported
        for found in matches
    )
