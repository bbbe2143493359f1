"""Edits JSON with comments and trailing commas by replacing spans, so the rest stays as it was.

Comments are blanked out without moving anything, which lets the standard parser do the reading.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Key = str | int

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*(?s:.*?)\*/)")
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])")
_SEPARATORS = re.compile(r"[\s,:]*")
_SPACE = re.compile(r"\s*")
_INDENT = re.compile(r"[ \t]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Member:
    key: Key
    start: int
    value: int
    end: int
    comma: int | None


@dataclass(frozen=True)
class _Container:
    open: int
    close: int
    members: list[_Member]

    def find(self, key: Key) -> _Member | None:
        # Of two members with one name, clients read the last.
        return next((member for member in reversed(self.members) if member.key == key), None)


def parse(text: str) -> Any:
    """Raises a ValueError that names the line. A text without a value reads as an empty object."""
    plain = _blank(_TRAILING_COMMA, _blank(_COMMENT, text))
    try:
        return json.loads(plain) if plain.strip() else {}
    except json.JSONDecodeError as error:
        reason = error.msg.removesuffix(" at").removesuffix(" starting")
        raise ValueError(f"{reason} (at line {error.lineno}, column {error.colno})") from None


def put(text: str, path: Sequence[Key], value: object) -> str:
    """The path's parent must exist. The index after an array's last appends to it."""
    if not _blank(_COMMENT, text).strip():
        text += "{}\n" if not text or text.endswith("\n") else "\n{}\n"
    parent = _container(text, path[:-1])
    if member := parent.find(path[-1]):
        one_line = "\n" not in text[member.start : member.end]
        rendered = _render(text, value, None if one_line else _indent(text, member.start))
        return text[: member.value] + rendered + text[member.end :]
    label = f"{_render(text, path[-1], None)}: " if isinstance(path[-1], str) else ""
    return _append(text, parent, label, value)


def remove(text: str, path: Sequence[Key]) -> str:
    """Comments beside the member stay."""
    while member := (parent := _container(text, path[:-1])).find(path[-1]):
        text = _cut(text, parent, member)
        if isinstance(member.key, int):
            break
    return text


def has_comments(text: str, path: Sequence[Key]) -> bool:
    container = _container(text, path)
    inside = text[container.open : container.close]
    return _blank(_COMMENT, inside) != inside


def _append(text: str, parent: _Container, label: str, value: object) -> str:
    last = parent.members[-1] if parent.members else None
    at = len(text[: parent.close].rstrip())
    gap = text[at : parent.close]
    outer = _indent(text, parent.open)
    if last and "\n" not in text[parent.open : parent.close]:
        new = " " + label + _render(text, value, None)
    else:
        own_line = last and "\n" in text[parent.open : last.start]
        indent = _indent(text, last.start) if last and own_line else outer + _unit(text)
        new = f"\n{indent}{label}{_render(text, value, indent)}"
        if not last and "\n" not in gap:
            gap = "\n" + outer
    head = text[:at]
    if last and last.comma is None:
        head = head[: last.end] + "," + head[last.end :]
    elif last:
        new += ","
    return head + new + gap + text[parent.close :]


def _cut(text: str, parent: _Container, member: _Member) -> str:
    head, tail = text[: member.start], text[member.end :]
    if member.comma is not None:
        tail = text[member.end : member.comma] + text[member.comma + 1 :]
    elif len(parent.members) > 1 and (comma := parent.members[-2].comma) is not None:
        head = head[:comma] + head[comma + 1 :]
    opened = len(head.rstrip()) == parent.open + 1
    if opened and tail.lstrip().startswith(("}", "]")):
        return head.rstrip() + tail.lstrip()
    # The line break before the member must stay if it ends a comment and the line goes on.
    after_comment = not _blank(_COMMENT, head.rstrip()).endswith(head.rstrip()[-1])
    if after_comment and tail.partition("\n")[0].strip():
        return head + tail
    return head.rstrip() + tail


def _container(text: str, path: Sequence[Key]) -> _Container:
    bare = _blank(_COMMENT, text)
    plain = _blank(_TRAILING_COMMA, bare)
    container = _scan(bare, plain, _skip(_SPACE, plain, 0))
    for key in path:
        member = container.find(key)
        if member is None:
            raise KeyError(key)
        container = _scan(bare, plain, member.value)
    return container


def _scan(bare: str, plain: str, open: int) -> _Container:
    """`bare` lacks the comments, and `plain` the trailing commas too."""
    members: list[_Member] = []
    at = _skip(_SPACE, plain, open + 1)
    while plain[at] not in "]}":
        key: Key = len(members)
        value = at
        if plain[open] == "{":
            key, after_key = _DECODER.raw_decode(plain, at)
            value = _skip(_SEPARATORS, plain, after_key)
        end = _DECODER.raw_decode(plain, value)[1]
        after = _skip(_SPACE, bare, end)
        members.append(_Member(key, at, value, end, after if bare[after] == "," else None))
        at = _skip(_SEPARATORS, plain, end)
    return _Container(open, at, members)


def _render(text: str, value: object, indent: str | None) -> str:
    """On one line without an indent; otherwise indented as `text` is."""
    if indent is None:
        return json.dumps(value, ensure_ascii=False)
    return json.dumps(value, ensure_ascii=False, indent=_unit(text)).replace("\n", "\n" + indent)


def _unit(text: str) -> str:
    first = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    return first[1] if first else "  "


def _indent(text: str, at: int) -> str:
    start = text.rfind("\n", 0, at) + 1
    return text[start : _skip(_INDENT, text, start)]


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(".", " ", found[1]) if found[1] else found[0], text)
