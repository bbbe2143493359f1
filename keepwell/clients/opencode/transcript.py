"""An opencode session, as steps. Its rows are `{session}`, then a message's `{info, parts}`."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

from keepwell.clients.client import Host
from keepwell.clients.conventions import files_in, steps_left
from keepwell.clients.hook_events import text_in
from keepwell.clients.opencode import database
from keepwell.clients.opencode.events import unquoted, words_in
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
    Titled,
)
from keepwell.text import fields

_EDITORS = ("edit", "multiedit", "write", "apply_patch")
_UNTITLED = "New session - "


def history(host: Host) -> Iterator[Past]:
    path = host.folder("XDG_DATA_HOME", host.home / ".local/share") / "opencode/opencode.db"
    if path.is_file():
        with database.opened(path) as select:
            sessions = database.sessions(select)
        for one in sessions:
            yield Past("opencode", one["id"], partial(database.lines, path, one), one["directory"])


def reader() -> ReadRow:
    return _entry


def _entry(row: dict[str, Any]) -> Entry:
    if session := fields.mapping(row.get("session")):
        title = fields.text(session.get("title"))
        return Entry(
            [Titled(title)] if title and not title.startswith(_UNTITLED) else [],
            session=fields.name(session.get("id")),
            folder=text_in(session, "directory"),
        )
    info = fields.mapping(row.get("info"))
    steps = _steps(info, fields.items(row.get("parts")))
    return Entry(list(steps), ref=fields.name(info.get("id")), at=_time(info.get("time")))


def _steps(info: dict[str, Any], parts: list[Any]) -> Iterator[Step]:
    if info.get("role") == "user":
        words = unquoted(fields.text(words_in(parts)))
        yield Prompt(words) if words else Break()
    elif info.get("summary") is not True:  # of a compaction
        for part in map(fields.mapping, parts):
            if words := fields.text(words_in([part])):
                yield Reply(words)
            elif part.get("type") == "tool":
                yield from _call(fields.name(part.get("tool")), fields.mapping(part.get("state")))


def _call(tool: str, state: dict[str, Any]) -> Iterator[Step]:
    given = fields.mapping(state.get("input"))
    command = fields.text(given.get("command"))
    yield Called(tool, command)
    if state.get("status") != "completed":
        return
    if tool == "bash":
        status = fields.mapping(state.get("metadata")).get("exit")
        yield Ran(command, None if status is None else status == 0, text_in(state, "output"))
    elif tool in _EDITORS:
        yield from map(Changed, files_in(given))
    elif tool == "todowrite":
        yield Planned(steps_left(given.get("todos"), "content"))


def _time(times: object) -> str | None:
    with suppress(KeyError, TypeError, ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(fields.mapping(times)["created"] / 1000, UTC).isoformat()
    return None
