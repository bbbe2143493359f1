"""What several clients do alike, mostly after Claude Code. This needs only the standard library."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from keepwell.clients.hook_events import Event, Task, text_in

_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", re.MULTILINE)


def usual_event(
    data: dict[str, Any],
    tasks: Mapping[str, Task],
    *,
    prompt: str = "",
    files: tuple[str, ...] = (),
    last_reply: str = "",
) -> Event | None:
    """From `hook_event_name`, `session_id`, `cwd`, `transcript_path` and `source`."""
    name = text_in(data, "hook_event_name")
    task = tasks.get(name)
    if task is None or (task == "recall" and not prompt) or (task == "rules" and not files):
        return None
    if not (session := text_in(data, "session_id")):
        raise ValueError("no session")
    return Event(
        task=task,
        name=name,
        # A subagent has a context of its own, so it has seen nothing that its parent was shown.
        session=session + (text_in(data, "agent_id") if task == "rules" else ""),
        folder=str(Path(text_in(data, "cwd")).absolute()),
        transcript=text_in(data, "transcript_path"),
        prompt=prompt,
        files=files,
        last_reply=last_reply,
        fresh=task == "brief" and text_in(data, "source") not in ("resume", "fork"),
    )


def context_json(event: Event, text: str, **more: str) -> str:
    shown = {"hookEventName": event.name, "additionalContext": text}
    return json.dumps({"hookSpecificOutput": shown, **more}) if text else ""


def files_in(arguments: object) -> tuple[str, ...]:
    """Those that a tool call names, by themselves or in a patch of OpenAI's format."""
    named = [
        text_in(arguments, name) for name in ("file_path", "filePath", "notebook_path", "path")
    ]
    patches = [text_in(arguments, name) for name in ("command", "input", "patchText")]
    patch = arguments if isinstance(arguments, str) else "\n".join(patches)
    return tuple(dict.fromkeys(filter(None, [*named, *_PATCHED.findall(patch)])))


def steps_left(todos: object, name: str) -> list[str]:
    """The field `name` of each step of a plan that is not over."""
    steps = todos if isinstance(todos, list) else []
    left = (one for one in steps if text_in(one, "status") not in ("completed", "cancelled"))
    return list(filter(None, (text_in(step, name).strip() for step in left)))


def json_lines(rows: list[Any]) -> bytes:
    return "".join(json.dumps(row) + "\n" for row in rows).encode()
