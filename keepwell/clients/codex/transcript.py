"""The rows of a Codex rollout, as steps.

Its `response_item` messages are not read: in the user's role, they hold injected text too.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from keepwell.clients.catalog import codex_folder
from keepwell.clients.client import Host
from keepwell.clients.codex.events import typed
from keepwell.clients.conventions import files_in, steps_left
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

_SHELLS = ("shell", "shell_command", "exec_command")
_EXIT_STATUS = re.compile(
    r'^(?:Process exited with code|Exit code:) (-?\d+)$|"exit_code":(-?\d+)', re.M
)
_ID_LENGTH = 36


def history(host: Host) -> Iterator[Past]:
    for folder in ("sessions", "archived_sessions"):
        for path in sorted((codex_folder(host) / folder).rglob("rollout-*.jsonl")):
            yield Past("codex", path.stem[-_ID_LENGTH:], path)


def reader() -> ReadRow:
    return _Reader().entry


class _Reader:
    def __init__(self) -> None:
        self._header: dict[str, Any] | None = None
        self._has_items = True
        """Before Codex 0.148, what a tool did is only in the text that the model got back."""
        self._calls: dict[str, tuple[str, object]] = {}

    def entry(self, row: dict[str, Any]) -> Entry:
        kind, payload = row.get("type"), fields.mapping(row.get("payload"))
        if kind == "session_meta" and self._header is None:  # a fork repeats its parent's
            self._header = payload
            branch = fields.name(fields.mapping(payload.get("git")).get("branch"))
            session = fields.name(payload.get("id"))
            return Entry(session=session, folder=text_in(payload, "cwd"), branch=branch)
        if "subagent" in fields.mapping((self._header or {}).get("source")):
            return Entry()
        if kind == "turn_context":
            return Entry(folder=text_in(payload, "cwd"))
        item = fields.mapping(payload.get("item"))
        if kind == "event_msg":
            steps = [*_item(item), *self._event(payload)]
        else:
            steps = list(self._exchanged(payload)) if kind == "response_item" else []
        return Entry(steps, ref=fields.name(item.get("id")), at=row.get("timestamp"))

    def _event(self, event: dict[str, Any]) -> Iterator[Step]:
        match event.get("type"):
            case "user_message":
                self._has_items = False
                yield _prompt(fields.text(event.get("message")))
            case "agent_message" if text := fields.text(event.get("message")):
                yield Reply(text)
            case "task_complete" | "turn_aborted" | "context_compacted":
                yield Break()

    def _exchanged(self, item: dict[str, Any]) -> Iterator[Step]:
        """What the model asked of a tool, or got back."""
        id, tool = fields.name(item.get("call_id")), fields.name(item.get("name"))
        if item.get("type") in ("function_call", "custom_tool_call"):
            namespace = fields.name(item.get("namespace"))
            given = item.get("input") or _parsed(text_in(item, "arguments"))
            yield Called(f"{namespace}__{tool}" if namespace else tool, _command(given))
            if tool == "update_plan":
                yield Planned(steps_left(fields.mapping(given).get("plan"), "step"))
            elif not self._has_items:
                self._calls[id] = tool, given
        elif id in self._calls:
            (tool, given), output = self._calls.pop(id), fields.text(item.get("output"))
            status = _EXIT_STATUS.search(output)
            passed = (status[1] or status[2]) == "0" if status else None
            if patched := files_in(_command(given)):
                yield from map(Changed, patched if passed else ())
            elif tool in _SHELLS and (status or "Process running" in output):
                yield Ran(_command(given), passed, text_in(_parsed(output), "output") or output)


def _item(item: dict[str, Any]) -> Iterator[Step]:
    parts = (fields.text(text_in(part, "text")) for part in fields.items(item.get("content")))
    text = "\n\n".join(filter(None, parts))
    match item.get("type"):
        case "UserMessage":
            yield _prompt(text)
        case "AgentMessage" | "Plan" if text := text or fields.text(item.get("text")):
            yield Reply(text)
        case "CommandExecution" if item.get("status") != "declined":
            passed = None if item.get("exit_code") is None else item["exit_code"] == 0
            yield Ran(_command(item), passed, fields.text(item.get("aggregated_output")))
        case "FileChange" if item.get("status") == "completed":
            for path, change in fields.mapping(item.get("changes")).items():
                yield from map(Changed, filter(None, (path, text_in(change, "move_path"))))
        case "McpToolCall":  # which may have been made from JavaScript
            yield Called(f"mcp__{fields.name(item.get('server'))}__{fields.name(item.get('tool'))}")
        case "ContextCompaction":
            yield Break()


def _prompt(text: str) -> Step:
    return Prompt(words) if (words := typed(text)) else Break()


def _command(given: object) -> str:
    """Without the shell that was started to run it."""
    command = given if isinstance(given, str) else None
    command = command or fields.mapping(given).get("cmd") or fields.mapping(given).get("command")
    words = [fields.text(word) for word in fields.items(command)]
    return words[-1] if words[-2:-1] in (["-lc"], ["-c"], ["-Command"]) else " ".join(words)


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
