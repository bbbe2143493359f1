"""A Basic Memory note: observations, relations and the prose around them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from keepwell.domain import Kind
from keepwell.importers import markdown
from keepwell.importers.context import ReaderContext
from keepwell.importers.front_matter import split_front_matter
from keepwell.importers.records import Record, Skipped
from keepwell.text import fields

# A checkbox is one character in brackets, and a link has no space after them.
_OBSERVATION = r"\[(?![ xX/-]\])(?P<category>[^\[\]()\n]{1,80})\][ \t]+(?=\S)"
_RELATION = (
    r"(?:(?P<verb>[\w-]+|\"[^\"\n]+\"|'[^'\n]+') +)?\[\[(?P<target>[^\[\]\n]+)\]\]"
    r"(?P<detail> +\([^\n]*\))?$"
)
_STRUCTURED = re.compile(f"{_OBSERVATION}|{_RELATION}")
_STRUCTURED_LINE = re.compile(f"^ *[-*+] +(?:{_STRUCTURED.pattern})", re.MULTILINE)
_LINK = re.compile(r"\[\[([^\[\]\n]+)\]\]")
_TAG = re.compile(r"(?<!\S)#([^\W\d][\w/-]*)")
_CLOSING_TAGS = re.compile(r"(?: #[^\W\d][\w/-]*){1,32}(?=(?: \([^()]*\))?$)")


def is_note(header: dict[str, Any], prose: str) -> bool:
    return "permalink" in header or "title" in header or bool(_STRUCTURED_LINE.search(prose))


def read(context: ReaderContext) -> Iterator[Record]:
    header, body = split_front_matter(context.text.prose())
    if header.get("type") == "schema":
        yield Skipped(context.origin(), "it is a schema, which describes other notes")
        return
    context.leave_fields(header, ("title", "type", "tags", "permalink", "created", "date"))
    pieces = markdown.pieces(body, context.leave_out, apart=_STRUCTURED)
    first_heading = re.search(r"^# +(.+)", markdown.without_code(body), re.MULTILINE)
    title = fields.name(
        header.get("title") or (first_heading and first_heading[1]) or context.path.stem
    )
    for piece in pieces:
        content, kind, category, relations = _statement(title, piece)
        prose = markdown.without_code(piece.words)
        yield from context.memory(
            context.origin(piece.line),
            content,
            at=header.get("created") or header.get("date"),
            kind=kind,
            tags=fields.tags(header.get("tags"), [category], _TAG.findall(prose)),
            relations=relations or _links(title, prose),
            headings=piece.trail(title),
            subject=title if category and kind != "preference" else "",
        )


def _statement(title: str, piece: markdown.Piece) -> tuple[str, Kind | None, str, tuple[str, ...]]:
    found = _STRUCTURED.match(piece.words) if piece.bullet else None
    if found is None:
        return replace(piece, words=_unlinked(piece.words)).in_context(title), None, "", ()
    if found["target"]:
        verb = fields.predicate((found["verb"] or "links to").strip("\"'")) or "links to"
        target = _target(found["target"])
        words = f"{title} {verb} {target}{found['detail'] or ''}"
        stated = (fields.relation(title, verb, target),) if target else ()
        return replace(piece, words=words).body, None, "", stated
    category = fields.name(found["category"])
    kind = fields.kind(category)
    words = _unlinked(_CLOSING_TAGS.sub("", piece.words[found.end() :]))
    # The category can carry the meaning, as in "[allergy] peanuts".
    subject = title if kind or category.lower() == "note" else f"{title} ({category})"
    return replace(piece, words=fields.about(subject, words)).body, kind, category, ()


def _target(link: str) -> str:
    return fields.name(link.partition("|")[0].partition("#")[0])


def _unlinked(words: str) -> str:
    # The first alternative passes over code, where double brackets mean something else.
    return re.sub(
        rf"```.*?```|`[^`]*`|{_LINK.pattern}",
        lambda found: found[1].rpartition("|")[2] if found[1] else found[0],
        words,
        flags=re.DOTALL,
    )


def _links(title: str, prose: str) -> tuple[str, ...]:
    targets = dict.fromkeys(filter(None, map(_target, _LINK.findall(prose))))
    return tuple(fields.relation(title, "links to", target) for target in targets)
