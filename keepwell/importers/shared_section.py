"""The marked section of an AGENTS.md or CLAUDE.md, in which a project shares its rules."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal

from keepwell.domain import Kind
from keepwell.importers import markdown
from keepwell.importers.records import ImportedMemory, Origin, Unreadable
from keepwell.text import fields

BEGIN = "<!-- keepwell:begin (after a pull or an edit here, run `keepwell import` on this file) -->"
END = "<!-- keepwell:end -->"
TITLE = "Project conventions"

Group = Literal["Rules", "Decisions", "Commands"]
GROUPS: dict[Group, Kind] = {"Rules": "procedure", "Decisions": "fact", "Commands": "procedure"}

MARKER = re.compile(r"^ {0,3}<!-- *keepwell:(begin|end)\b.*-->\s*?$", re.MULTILINE)
PATHS = re.compile(r"\s\(applies to (`[^`\n]+`(?:, `[^`\n]+`)*)\)\Z")

_CONFLICT = re.compile(r"^(?:<{7}|>{7}) \S", re.MULTILINE)
_ESCAPE = re.compile(
    r"^(?P<fence>`{3,})[^`\n]*\n.*?^(?P=fence)$|(?<!`)`[^`\n]+`(?!`)|\\(?P<sign>[!-/:-@\[-`{-~])",
    re.DOTALL | re.MULTILINE,
)


def find(text: str) -> range | None:
    """The indexes of the lines between its markers. A marker in a code block is only text."""
    spoken = markdown.without_code(text)
    if conflict := _CONFLICT.search(spoken):
        line = spoken.count("\n", 0, conflict.start()) + 1
        raise Unreadable("it has a merge conflict; resolve that first", line)
    markers = [
        (found[1], markdown.span(node)[0])
        for node in (markdown.blocks(text) if MARKER.search(text) else ())
        if node.type == "html_block" and (found := MARKER.match(node.content))
    ]
    if not markers:
        return None
    if [name for name, _ in markers] != ["begin", "end"]:
        reason = "it needs one keepwell:begin line and, after that, one keepwell:end; correct them"
        raise Unreadable(reason, markers[-1][1] + 1)
    return range(markers[0][1] + 1, markers[1][1])


def parted(text: str, section: range) -> tuple[str, str]:
    """What is outside the section, and what is inside. Lines keep their numbers in both."""
    lines = text.split("\n")
    outside = [*lines[: section.start - 1], *[""] * (len(section) + 2), *lines[section.stop + 1 :]]
    return "\n".join(outside), "\n" * section.start + "\n".join(lines[section.start : section.stop])


def items(
    inside: str, file: str, leave_out: Callable[[str], None]
) -> Iterator[tuple[markdown.Piece, ImportedMemory]]:
    """Only a heading that someone added stays in front of its items."""
    for piece in markdown.pieces(inside, leave_out):
        body, group = fields.text(piece.body), group_of(piece)
        limited = PATHS.search(body)
        words = _ESCAPE.sub(lambda found: found["sign"] or found[0], PATHS.sub("", body))
        added = tuple(name for name in piece.headings if name != TITLE and name not in GROUPS)
        own = replace(piece, headings=added, words=words, code=[])
        yield (
            piece,
            ImportedMemory(
                Origin(file, piece.line),
                fields.text(own.in_context()),
                kind=GROUPS[group] if group else None,
                headings=fields.text(own.trail()),
                paths=tuple(limited[1][1:-1].split("`, `")) if limited else (),
                instructs=True,
            ),
        )


def group_of(piece: markdown.Piece) -> Group | None:
    return next((group for group in GROUPS if group in piece.headings), None)
