"""The rows of a Claude Code transcript, as steps."""

import re
from collections.abc import Iterator
from typing import Any

from keepwell.clients.catalog import claude_folder
from keepwell.clients.claude_code.prompts import typed
from keepwell.clients.client import Host
from keepwell.clients.conventions import steps_left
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
    Tasked,
    Titled,
)
from keepwell.text import fields

_NOT_SPOKEN = ("isMeta", "isCompactSummary", "isApiErrorMessage", "toolUseResult")
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_SHELLS = ("Bash", "PowerShell")
_NEVER_RAN = re.compile(
    r"The user doesn't want|<tool_use_error>|\[Request interrupted|Permission (?:to use|for this)"
    r"|Claude requested permission|This (?:Bash )?command (?:requires|contains)|PreToolUse:"
)
_OWN_COMMAND = re.compile(r"<bash-input>(.*)</bash-input>", re.DOTALL)
# A command that is a prompt for the model opens with its message, and a built-in one with its name.
_SLASH_PROMPT = re.compile(
    r"<command-message>[^<]*</command-message>\s*<command-name>([^<]+)</command-name>"
    r"(?:\s*<command-args>(.*)</command-args>)?",
    re.DOTALL,
)
_NUMBER = re.compile(r"#(\w+)")


def history(host: Host) -> Iterator[Past]:
    folder = claude_folder(host) / "projects"
    for path in sorted(folder.glob("*/*.jsonl")):
        if not path.name.startswith("agent-"):  # a subagent's
            yield Past("claude-code", path.stem, path)


def reader() -> ReadRow:
    return _Reader().entry


class _Reader:
    def __init__(self) -> None:
        self._calls: dict[str, tuple[str, dict[str, Any]]] = {}
        """Those that await their result, by id."""
        self._titles: dict[str, str] = {}
        """By the row that each is about, which is often in another conversation."""
        self._own_command = ""

    def entry(self, row: dict[str, Any]) -> Entry:
        if row.get("isSidechain"):
            return Entry()
        steps = list(self._steps(row))
        if title := self._titles.pop(fields.name(row.get("uuid")), None):
            steps.insert(0, Titled(title))
        branch = fields.name(row.get("gitBranch"))
        return Entry(
            steps,
            ref=fields.name(fields.mapping(row.get("message")).get("id") or row.get("uuid")),
            at=row.get("timestamp"),
            session=fields.name(row.get("sessionId")),
            folder=folder if isinstance(folder := row.get("cwd"), str) else "",
            branch="" if branch == "HEAD" else branch,
        )

    def _steps(self, row: dict[str, Any]) -> Iterator[Step]:
        message, attached = (fields.mapping(row.get(name)) for name in ("message", "attachment"))
        content = message.get("content")
        spoken = not any(map(row.get, _NOT_SPOKEN)) and message.get("model") != "<synthetic>"
        match fields.keyword(row.get("type")):
            case "assistant":
                yield from map(Reply, fields.spoken(content) if spoken else ())
                yield from map(self._call, _blocks(content, "tool_use"))
            case "user":
                for result in _blocks(content, "tool_result"):
                    yield from self._outcome(result, fields.mapping(row.get("toolUseResult")))
                yield from self._said(row, content) if spoken else ()
            case "attachment" if attached.get("type") == "queued_command":
                if attached.get("commandMode", "prompt") == "prompt":
                    yield from self._said(attached, attached.get("prompt"))
            case "system" if row.get("subtype") == "compact_boundary":
                yield Break()
            case "ai-title":
                yield Titled(fields.text(row.get("aiTitle")))
            case "custom-title":
                yield Titled(fields.text(row.get("customTitle")), by_person=True)
            case "summary":
                self._titles[fields.name(row.get("leafUuid")) or "?"] = fields.text(
                    row.get("summary")
                )

    def _said(self, holder: dict[str, Any], content: object) -> Iterator[Step]:
        parts = fields.spoken(content)
        human = fields.mapping(holder.get("origin")).get("kind", "human") == "human"
        if human and (words := "\n\n".join(filter(None, map(typed, parts)))):
            yield Prompt(words)
        elif parts and human and (slash := _SLASH_PROMPT.match(parts[0])):
            yield Prompt(" ".join(filter(None, slash.groups())).strip())
        elif parts and self._own_command and parts[0].startswith("<bash-std"):
            yield Ran(self._own_command, None, parts[0])
            self._own_command = ""
        elif parts:
            own = _OWN_COMMAND.match(parts[0])
            self._own_command = own[1] if own else ""
            yield Break()

    def _call(self, block: dict[str, Any]) -> Called:
        tool, given = fields.name(block.get("name")), fields.mapping(block.get("input"))
        if id := fields.name(block.get("id")):
            self._calls[id] = tool, given
        return Called(tool, fields.text(given.get("command")))

    def _outcome(self, result: dict[str, Any], details: dict[str, Any]) -> Iterator[Step]:
        tool, given = self._calls.pop(fields.name(result.get("tool_use_id")), ("", {}))
        failed = bool(result.get("is_error"))
        if tool in _SHELLS:
            output = "\n".join(fields.spoken(result.get("content")))
            going_on = given.get("run_in_background") or details.get("backgroundTaskId")
            passed = None if going_on or details.get("interrupted") else not failed
            if not (failed and _NEVER_RAN.match(output)):
                yield Ran(fields.text(given.get("command")), passed, output)
        elif failed:
            return
        elif tool in _EDITORS:
            yield Changed(fields.text(given.get("file_path") or given.get("notebook_path")))
        elif tool == "TodoWrite":
            yield Planned(steps_left(given.get("todos"), "content"))
        elif tool == "TaskCreate":
            if number := _NUMBER.search(" ".join(fields.spoken(result.get("content")))):
                yield Tasked(number[1], fields.text(given.get("subject")))
        elif tool == "TaskUpdate" and given.get("status") in ("completed", "deleted"):
            yield Tasked(fields.name(given.get("taskId")))


def _blocks(content: object, type: str) -> list[dict[str, Any]]:
    return [block for block in fields.items(content) if fields.mapping(block).get("type") == type]
