"""The rows of a Cursor transcript, as steps. It holds tool calls, but not what came of them."""

import re
from collections.abc import Iterator
from typing import Any

from keepwell.clients.client import Host
from keepwell.clients.conventions import files_in
from keepwell.clients.steps import (
    Break,
    Called,
    Changed,
    Entry,
    Past,
    Prompt,
    Ran,
    ReadRow,
    Reply,
    Step,
)
from keepwell.text import fields

_EDITORS = ("Write", "StrReplace", "Delete", "ApplyPatch")
# The rest of a prompt is attached files, rules and reminders.
_QUERY = re.compile(r"<user_query>(.*)</user_query>", re.DOTALL)
_THINKING = "[REDACTED]"


def history(host: Host) -> list[Past]:
    """None are offered: a transcript names no folder, so its project can't be told."""
    return []


def reader() -> ReadRow:
    return _entry


def _entry(numbered: dict[str, Any]) -> Entry:
    row = fields.mapping(numbered.get("row"))
    steps = list(_steps(row))
    return Entry(steps, ref=fields.digest(numbered.get("line"), steps))


def _steps(row: dict[str, Any]) -> Iterator[Step]:
    content = fields.mapping(row.get("message")).get("content")
    text = "\n\n".join(fields.spoken(content))
    if row.get("role") == "assistant":
        if text := text.removesuffix(_THINKING).strip():
            yield Reply(text)
        for block in map(fields.mapping, fields.items(content)):
            yield from _call(block) if block.get("type") == "tool_use" else ()
    elif row.get("role") == "user":
        query = _QUERY.match(text, max(0, text.find("<user_query>")))
        words = query[1].strip() if query else "" if text.startswith("<") else text
        yield Prompt(words) if words else Break()
    elif row.get("type") == "turn_ended":
        yield Break()


def _call(block: dict[str, Any]) -> Iterator[Step]:
    tool, given = fields.name(block.get("name")), fields.mapping(block.get("input"))
    command = fields.text(given.get("command"))
    if inner := fields.name(given.get("toolName")):  # one tool stands for all of MCP
        tool = f"mcp__{fields.name(given.get('server'))}__{inner}"
    yield Called(tool, command)
    if tool == "Shell":
        yield Ran(command, None)
    elif tool in _EDITORS:
        yield from map(Changed, files_in(block.get("input")))
