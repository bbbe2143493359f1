"""The rows of a Copilot session's events.jsonl, as steps."""

from collections.abc import Iterator
from typing import Any

from keepwell.clients.catalog import copilot_folder
from keepwell.clients.client import Host
from keepwell.clients.conventions import files_in
from keepwell.clients.hook_events import text_in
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

_SHELLS = ("bash", "powershell", "run_in_terminal")
_EDITORS = (
    *("create", "edit", "apply_patch"),
    *("create_file", "replace_string_in_file", "insert_edit_into_file"),  # VS Code's
)


def history(host: Host) -> Iterator[Past]:
    for path in sorted(copilot_folder(host).glob("session-state/*/events.jsonl")):
        yield Past("copilot", path.parent.name, path)


def reader() -> ReadRow:
    return _Reader().entry


class _Reader:
    def __init__(self) -> None:
        self._calls: dict[str, dict[str, Any]] = {}
        """Those that await their result, by id."""

    def entry(self, row: dict[str, Any]) -> Entry:
        kind, data = row.get("type"), fields.mapping(row.get("data"))
        if row.get("agentId") or data.get("parentToolCallId"):  # a subagent's
            return Entry()
        place = data if kind == "session.context_changed" else fields.mapping(data.get("context"))
        return Entry(
            list(self._steps(kind, data)),
            ref=fields.name(row.get("id")),
            at=row.get("timestamp"),
            session=fields.name(data.get("sessionId")) if kind == "session.start" else "",
            folder=text_in(place, "cwd"),
            branch=fields.name(place.get("branch")),
        )

    def _steps(self, kind: object, data: dict[str, Any]) -> Iterator[Step]:
        text, id = fields.text(data.get("content")), fields.name(data.get("toolCallId"))
        match kind:
            case "user.message":  # skills, other agents and notifications name a source
                yield Prompt(text) if text and data.get("source") in (None, "user") else Break()
            case "assistant.message" if text:
                yield Reply(text)
            case "tool.execution_start":
                self._calls[id] = data
                yield Called(fields.name(data.get("toolName")), _command(data))
            case "tool.execution_complete" if call := self._calls.pop(id, None):
                yield from _outcome(call, data) if data.get("success") else ()
            case "abort" | "session.compaction_complete":
                yield Break()


def _outcome(call: dict[str, Any], ended: dict[str, Any]) -> Iterator[Step]:
    if call.get("toolName") in _SHELLS:
        status = fields.mapping(ended.get("shellExecution")).get("exitCode")
        output = text_in(ended.get("result"), "content")
        yield Ran(_command(call), None if status is None else status == 0, output)
    elif call.get("toolName") in _EDITORS:
        yield from map(Changed, files_in(call.get("arguments")))


def _command(call: dict[str, Any]) -> str:
    return fields.text(text_in(call.get("arguments"), "command"))
