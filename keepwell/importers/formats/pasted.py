"""Memories copied out of an assistant's settings or reply, an item to a line or so."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from keepwell.importers.context import ReaderContext
from keepwell.importers.records import Record, Remark
from keepwell.text import fields

_MARKER = re.compile(r"(?:[-*+–—]|\d{1,4}[.)])(?:\s+|$)|[•◦▪·]\s*")
_DATE = r"(?=[^\]]*\d{4}|\d\d?[./-]\d\d?[./-]\d\d)[\w ,.:/+-]{6,40}|unknown|no date|n/a"
_DATED = re.compile(
    rf"\**\[({_DATE})\](?!\()\**\s*(?:[-–—:.]\s+|[–—:])?|(\d{{4}}-\d\d-\d\d)\s*[-–—:]\s+",
    re.IGNORECASE,
)
_HEADING = re.compile(r"#{1,6}\s+(.+)|\*\*([^*]+)\*\*:?|([^:]+):")
_FENCE = re.compile(r"\s*(?:```|~~~)[`~]*\s*([\w-]*)")
_PLAIN_FENCES = ("", "text", "txt", "plaintext", "markdown", "md")
# Headings that sort items, unlike "Dislikes", which changes what they mean.
_CATEGORIES = re.compile(
    r"identity|profile|career|work|projects|preferences|instructions|facts|personal|other"
    r"|general|about me|personal (?:details|information)",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(r"^(?:here|sure|below)\b|\bmemor(?:y|ies)\b", re.IGNORECASE)
_WRAPPED_WIDTH = 60
_MOST_CHATTER = 6


@dataclass(slots=True)
class _Item:
    line: int
    heading: str
    date: str | None
    prefix: str
    """The date as written, with its brackets."""
    marked: bool
    indent: int
    lines: list[str]


def is_pasted(text: str) -> bool:
    """Whether it shows the marks of a paste: dated items, or a chat reply around a fence."""
    inside, outside = _fenced(text)
    lines = [_unmarked(line.strip()) for _, line in inside or outside if line]
    if sum(bool(_DATED.match(line)) for line in lines) * 4 >= max(1, len(lines)):
        return True
    chatter = [line for _, line in outside if line]
    languages = (found[1] for found in map(_FENCE.fullmatch, text.split("\n")) if found)
    return (
        len(inside) > 0
        and len(chatter) <= _MOST_CHATTER
        and not any(line.startswith("#") or _MARKER.match(line) for line in chatter)
        and all(language.lower() in _PLAIN_FENCES for language in languages)
    )


def is_plain_list(text: str) -> bool:
    """Whether it has none of the headings, code and tables that call for a Markdown parser."""
    return not re.search(r"^(?:#{1,6} | *(?:```|~~~|\||={3,}$))", text, re.MULTILINE)


def read(context: ReaderContext) -> Iterator[Record]:
    inside, outside = _fenced(context.text.prose())
    if inside and (left_out := next((number for number, line in outside if line), None)):
        message = "text outside the code fence was left out; --format rules takes it too"
        yield Remark(context.origin(left_out), message)
    for item in _items(context, inside or outside):
        content, heading = " ".join(item.lines).replace(" \n", "\n"), item.heading
        if not _is_date(context, item):  # such as [SHOP-1234]
            content = item.prefix + content
        category = heading if _CATEGORIES.fullmatch(heading) else ""
        yield from context.memory(
            context.origin(item.line),
            content if category or not content.strip() else fields.about(heading, content.strip()),
            at=item.date,
            kind=fields.kind(category),
            tags=fields.tags([category]),
        )


def _is_date(context: ReaderContext, item: _Item) -> bool:
    try:
        context.dates.read(item.date, context.origin(item.line))
    except ValueError:
        return False
    return True


def _fenced(text: str) -> tuple[list[tuple[int, str]], list[tuple[int, str]]]:
    """The numbered lines inside code fences, and those outside."""
    inside: list[tuple[int, str]] = []
    outside: list[tuple[int, str]] = []
    fenced = False
    for number, line in enumerate(text.split("\n"), 1):
        if _FENCE.fullmatch(line):
            fenced = not fenced
            line = ""
        (inside if fenced else outside).append((number, line))
    # Among dated items, a fence holds one item's code and not the list.
    if _has_dates(outside) and not _has_dates(inside):
        return [], sorted(inside + outside)
    return inside if any(line for _, line in inside) else [], outside


def _has_dates(lines: list[tuple[int, str]]) -> bool:
    return any(_DATED.match(_unmarked(line.strip())) for _, line in lines)


def _unmarked(line: str) -> str:
    marker = _MARKER.match(line)
    return line[marker.end() :] if marker else line


def _items(context: ReaderContext, lines: list[tuple[int, str]]) -> list[_Item]:
    items: list[_Item] = []
    heading = ""
    titles: list[tuple[int, str]] = []
    current: _Item | None = None
    for number, raw in lines:
        line = raw.strip()
        indent = len(raw) - len(raw.lstrip())
        words = _unmarked(line)
        dated = _DATED.match(words)
        marked = bool(dated) or words != line
        if not re.search(r"\w", words):
            current = None
        elif current and indent > current.indent and not dated:
            current.lines.append(f"\n{line}" if marked else line)
        elif not marked and (found := _HEADING.fullmatch(line)):
            title = fields.name(found[1] or found[2] or found[3]).strip("*: ")
            heading, current = "" if _PREAMBLE.search(title) else title, None
            titles.append((len(items), heading))
        elif current and not marked and _runs_on(current, line):
            current.lines.append(line)
        else:
            date = (dated[1] or dated[2]) if dated else None
            prefix = dated[0] if dated else ""
            current = _Item(number, heading, date, prefix, marked, indent, [words[len(prefix) :]])
            items.append(current)
    used = sum(bool(title) for start, title in dict(titles).items() if start < len(items))
    context.leave_out("headings that were put before no item", len(titles) - used)
    return items


def _runs_on(item: _Item, line: str) -> bool:
    last = item.lines[-1]
    if not last or last.endswith((",", ";", ":")):
        return True
    if last.endswith((".", "!", "?", "。")):
        return False
    wrapped = len(last) >= _WRAPPED_WIDTH
    # In a list without bullets, a short line in lower case may well be the next item.
    return (line[0].islower() or wrapped) if item.marked else (line[0].islower() and wrapped)
