"""The rows of a Gemini CLI chat, as steps. A message's row is written again each time it grows."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from keepwell.clients.catalog import gemini_folder
from keepwell.clients.client import Host
from keepwell.clients.conventions import files_in, steps_left
from keepwell.clients.gemini.events import typed
from keepwell.clients.hook_events import text_in
from keepwell.clients.steps import (
    Break,
    Called,
    Changed,
    Entry,
    Past,
    Planned,
    Prompt,
    Ran,
    ReadRow,
    Reply,
    Step,
)
from keepwell.text import fields

_WORKSPACE = re.compile(r"<session_context>.*?Workspace Directories:\W*?\n +- ([^\n]+)", re.DOTALL)
_FAILED = re.compile(r"^(?:Exit Code: -?[1-9]\d*|Signal: \w+)$", re.MULTILINE)


def history(host: Host) -> Iterator[Past]:
    for path in sorted(gemini_folder(host).glob("tmp/*/chats/session-*.jsonl")):
        folder = ""
        with suppress(OSError, ValueError):
            folder = (path.parents[1] / ".project_root").read_text("utf-8").strip()
        yield Past("gemini", path.stem, path, folder)


def reader() -> ReadRow:
    return _Reader().entry


class _Reader:
    def __init__(self) -> None:
        self._subagent = False
        self._compressing = False
        """From a summary up to the next change of the chat, rows are copies of earlier ones."""
        self._given: set[tuple[str, str]] = set()

    def entry(self, row: dict[str, Any]) -> Entry:
        if "projectHash" in row:
            self._subagent = row.get("kind") == "subagent"
            return Entry(session=fields.name(row.get("sessionId")))
        kind, id, content = row.get("type"), fields.name(row.get("id")), row.get("content")
        self._compressing &= bool(kind)
        if self._subagent or self._compressing:
            return Entry()
        steps, folder = list[Step](), ""
        results = any("functionResponse" in fields.mapping(part) for part in fields.items(content))
        if kind == "user" and not results:
            text = _text(content)
            self._compressing = text.endswith("</state_snapshot>")
            folder = found[1] if (found := _WORKSPACE.match(text)) else ""
            # What the person saw has a custom command's name in place of its text.
            words = typed(_text(row.get("displayContent")) or text)
            if text and self._is_new(id, "asked"):
                steps = [Prompt(words) if words and not self._compressing else Break()]
        elif kind == "gemini" and not isinstance(content, list):  # Gemini CLI writes those itself
            if (text := fields.text(content)) and self._is_new(id, fields.digest(text)):
                steps = [Reply(text)]
            for call in fields.items(row.get("toolCalls")):
                steps += self._call(fields.mapping(call))
        return Entry(steps, ref=id, at=row.get("timestamp"), folder=folder)

    def _call(self, call: dict[str, Any]) -> Iterator[Step]:
        id, tool = fields.name(call.get("id")), fields.name(call.get("name"))
        given = fields.mapping(call.get("args"))
        command = fields.text(given.get("command"))
        if self._is_new(id, "called"):
            yield Called(tool, command)
        if call.get("status") != "success" or not self._is_new(id, "ended"):
            return
        if tool == "run_shell_command":
            output = "\n".join(map(_output, fields.items(call.get("result"))))
            yield Ran(
                command, None if given.get("is_background") else not _FAILED.search(output), output
            )
        elif tool in ("write_file", "replace"):
            yield from map(Changed, files_in(given))
        elif tool == "write_todos":
            yield Planned(steps_left(given.get("todos"), "description"))

    def _is_new(self, id: str, what: str) -> bool:
        new = not id or (id, what) not in self._given
        self._given.add((id, what))
        return new


def _text(content: object) -> str:
    parts = (
        part if isinstance(part, str) else text_in(part, "text") for part in fields.items(content)
    )
    return "\n".join(filter(None, map(fields.text, parts)))


def _output(part: object) -> str:
    response = fields.mapping(fields.mapping(part).get("functionResponse")).get("response")
    return text_in(response, "output")
