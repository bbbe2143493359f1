"""CLAUDE.md, AGENTS.md, Cursor rules and other free Markdown."""

import re
from collections.abc import Iterator
from typing import Any

from keepwell.importers import markdown
from keepwell.importers.context import ReaderContext
from keepwell.importers.front_matter import split_front_matter
from keepwell.importers.records import Origin, Record, Skipped
from keepwell.text import fields

_NAMES = re.compile(
    r"(?:claude(?:\.local)?|agents?|gemini|copilot-instructions)\.md|.*\.mdc"
    r"|\.(?:cursor|windsurf|cline)rules",
    re.IGNORECASE,
)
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


def is_rules(file_name: str, header: dict[str, Any]) -> bool:
    return bool(_NAMES.fullmatch(file_name)) or any(
        key in header for key in (*_SCOPES, "alwaysapply")
    )


def has_references(prose: str) -> bool:
    return bool(_REFERENCE.search(prose))


def read(context: ReaderContext) -> Iterator[Record]:
    header, body = split_front_matter(context.text.prose())
    context.leave_fields(header, (*_SCOPES, "alwaysapply"))
    scope = _scope(header)
    for piece in markdown.pieces(body, context.leave_out):
        origin = context.origin(piece.line)
        pointers = [_POINTER.fullmatch(line) for line in piece.body.split("\n")]
        # A bullet with a bare file name is more likely an item in a list of files.
        if all(pointers) and (not piece.bullet or "@" in piece.body):
            for pointer in filter(None, pointers):
                problem = _follow(context, origin, pointer[1])
                yield problem or Skipped(origin, "it only points to another file")
            continue
        yield from context.memory(origin, piece.in_context() + scope, headings=piece.trail())
        for reference in _REFERENCE.findall(markdown.without_code(piece.words)):
            if problem := _follow(context, origin, reference):
                yield problem


def _scope(header: dict[str, Any]) -> str:
    """A rule for some files must not become a rule for all."""
    if fields.name(header.get("alwaysapply")).lower() == "true":
        return ""
    listed = (fields.name(glob) for key in _SCOPES for glob in fields.items(header.get(key)))
    globs = [
        glob.strip("[]\"' ") for line in listed for glob in re.split(r",(?![^{]*})", line) if glob
    ]
    if not any(globs) or not _EVERYWHERE.isdisjoint(globs):
        return ""
    return f"\n(Applies to {', '.join(filter(None, globs))})"


def _follow(context: ReaderContext, origin: Origin, reference: str) -> Skipped | None:
    path = context.resolve(reference)
    if path is None:
        return Skipped(origin, "it refers to a file outside the chosen folder, which wasn't read")
    file = context.batch.tree.find(path)
    if file is None:
        return Skipped(origin, "it refers to a file that isn't there")
    context.references.append(file)
    return None
