"""CLAUDE.md, AGENTS.md, Cursor rules and other free Markdown."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from keepwell.importers import markdown, shared_section
from keepwell.importers.context import ReaderContext
from keepwell.importers.front_matter import split_front_matter
from keepwell.importers.records import Origin, Record, SharedSection, Skipped
from keepwell.text import fields

_NAMES = re.compile(
    r"(?:(?:claude|agents?|gemini)(?:\.local|\.override)?|(?:.*[._-])?(?:rules|instructions|conventions))"
    r"\.md|.*\.mdc|\.(?:cursor|windsurf|cline)rules",
    re.IGNORECASE,
)
_FOLDER = re.compile(r"(?:^|/)(?:\.\w+/rules|\.clinerules)/")
_SCOPES = ("globs", "paths", "applyto")
_EVERYWHERE = frozenset({"*", "**", "**/*", "**/*.*"})
_PATH = r"[\w~./\\:-]{1,300}\.(?:md|mdc|markdown|txt)\b"
_REFERENCE = re.compile(rf"(?<![^\s(])@({_PATH}|README\b(?!\.\w))", re.IGNORECASE)
# A bare name is what Git leaves of a symbolic link on Windows.
_POINTER = re.compile(
    r"(?:(?:please )?(?:see|read|follow|refer to) (?:the \w+ in )?)?"
    rf"(?:\[[^\]\n]*\]\()?[`@*]*({_PATH})[`*)]*"
    r"(?: (?:instead|first|for (?:\w+ ){0,2}(?:instructions|rules|guidance|details)))?\.?",
    re.IGNORECASE,
)


def is_rules(path: PurePath, header: dict[str, Any]) -> bool:
    named = _NAMES.fullmatch(path.name.removesuffix(".gz")) or _FOLDER.search(path.as_posix())
    return bool(named) or any(key in header for key in (*_SCOPES, "alwaysapply"))


def has_references(prose: str) -> bool:
    return bool(_REFERENCE.search(prose))


def read(context: ReaderContext) -> Iterator[Record]:
    header, body = split_front_matter(context.text.prose())
    context.leave_fields(header, (*_SCOPES, "alwaysapply"))
    section, inside = shared_section.find(body), ""
    if section is not None:
        body, inside = shared_section.parted(body, section)
    yield from _written(context, body, _paths(header))
    if section is not None:
        yield SharedSection(context.origin(section.start))
        for _, record in shared_section.items(inside, context.name, context.leave_out):
            yield record


def pieces(text: str, leave_out: Callable[[str], None]) -> Iterator[markdown.Piece]:
    """A title that is only a file's name says nothing about what is under it."""
    for piece in markdown.pieces(text, leave_out):
        title = piece.headings[0].strip("`") if piece.headings else ""
        idle = " " not in title and _NAMES.fullmatch(title)
        yield replace(piece, headings=piece.headings[1:]) if idle else piece


def _written(context: ReaderContext, body: str, paths: tuple[str, ...]) -> Iterator[Record]:
    for piece in pieces(body, context.leave_out):
        origin = context.origin(piece.line)
        pointers = [_POINTER.fullmatch(line) for line in piece.body.split("\n")]
        # A bullet with a bare file name is more likely an item in a list of files.
        if all(pointers) and (not piece.bullet or "@" in piece.body):
            for pointer in filter(None, pointers):
                problem = _follow(context, origin, pointer[1])
                yield problem or Skipped(origin, "it only points to another file")
            continue
        yield from context.memory(origin, piece.in_context(), headings=piece.trail(), paths=paths)
        for reference in _REFERENCE.findall(markdown.without_code(piece.words)):
            if problem := _follow(context, origin, reference):
                yield problem


def _paths(header: dict[str, Any]) -> tuple[str, ...]:
    """A rule for some files must not become a rule for all."""
    if fields.name(header.get("alwaysapply")).lower() == "true":
        return ()
    listed = (fields.text(glob) for key in _SCOPES for glob in fields.items(header.get(key)))
    globs = [
        glob.strip("[]\"' ") for line in listed for glob in re.split(r",(?![^{]*})", line) if glob
    ]
    return tuple(filter(None, globs)) if _EVERYWHERE.isdisjoint(globs) else ()


def _follow(context: ReaderContext, origin: Origin, reference: str) -> Skipped | None:
    path = context.resolve(reference)
    if path is None:
        return Skipped(origin, "it refers to a file outside the chosen folder, which wasn't read")
    file = context.batch.tree.find(path)
    if file is None:
        return Skipped(origin, "it refers to a file that isn't there")
    context.references.append(file)
    return None
