"""Claude Code's auto memory: topic files, and a MEMORY.md that is their index or holds facts."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any
from urllib.parse import unquote

from keepwell.domain import Kind
from keepwell.importers import markdown
from keepwell.importers.context import ReaderContext
from keepwell.importers.front_matter import further_description, split_front_matter
from keepwell.importers.records import ImportedMemory, Record, Remark, Skipped
from keepwell.text import fields

_KINDS: dict[str, Kind | None] = {
    "user": None,
    "feedback": "procedure",
    "project": None,
    "reference": "fact",
}
_INDEX_LINE = re.compile(r"[*`]*(?:\[[^\]\n]*\]\(<?([^()\n]+?\.md)>?\)|([\w./-]+\.md)\b)")
_REASONING = re.compile(r"\**(?:Why|How to apply)\b\**:", re.IGNORECASE)
_ONE_THOUGHT = 2_000
# A working directory with dashes for its separators, as in -home-zoe-shop or C--code-shop.
_SLUG = re.compile(r"(?:[A-Za-z]-)?-[\w-]*\w[\w-]*")
_NAME_LENGTH = 64


def is_memory(path: PurePath, header: dict[str, Any]) -> bool:
    if path.name.removesuffix(".gz").lower() == "memory.md":
        return True
    if _type(header) in _KINDS:
        return "name" in header or ("description" in header and "title" not in header)
    return "description" in header and path.parent.name == "memory"


def _type(header: dict[str, Any]) -> str:
    value = header.get("type") or fields.mapping(header.get("metadata")).get("type")
    return fields.name(value).lower()


def read(context: ReaderContext) -> Iterator[Record]:
    header, body = split_front_matter(context.text.prose())
    kind, tags = _KINDS.get(_type(header)), fields.tags([_type(header)])
    name = fields.name(header.get("name"))
    context.leave_fields(header, ("name", "description", "type", "metadata"))
    whole = body.strip()
    memory = partial(context.memory, kind=kind, tags=tags, headings=name)
    if description := further_description(header, body):
        yield from memory(context.origin(1), fields.about(name, description))
    # A rule and its "Why:" are one memory: neither is of much use without the other.
    if len(whole) <= _ONE_THOUGHT and _REASONING.search(whole):
        line = len(body) - len(body.lstrip("\n")) + 1
        yield from memory(context.origin(line), fields.about(name, whole))
        return
    for piece in markdown.pieces(body, context.leave_out):
        origin = context.origin(piece.line)
        if not header and _points_to_imported(context, piece):
            yield Skipped(origin, "it is an index line, and the file it points to was read")
        else:
            yield from memory(
                origin, piece.in_context(name), headings=piece.trail(name), instructs=not header
            )


def in_their_project(context: ReaderContext, records: Iterator[Record]) -> Iterator[Record]:
    """Whatever format a file in SLUG/memory has, it belongs with the transcripts in SLUG."""
    folder = context.path.parent
    working = context.batch.working_folders.get(folder.parent)
    slug = folder.parent.name
    if folder.name != "memory" or not (working or _SLUG.fullmatch(slug)):
        yield from records
        return
    if not working:
        message = "no transcript lies beside it, so its project is named after its folder"
        yield Remark(context.origin(), message)
    project = None if working else slug[-_NAME_LENGTH:]
    for record in records:
        if isinstance(record, ImportedMemory) and not record.project:
            record = replace(record, folder=working, project=project)
        yield record


def _points_to_imported(context: ReaderContext, piece: markdown.Piece) -> bool:
    matches = (_INDEX_LINE.match(line) for line in piece.body.split("\n"))
    return all(
        found and context.resolve(unquote(found[1] or found[2])) in context.batch.imported
        for found in matches
    )
