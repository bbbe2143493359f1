"""What Claude Code sends to a hook, and what it takes back."""

import os
from typing import Any

from keepwell.clients.claude_code.prompts import typed
from keepwell.clients.conventions import context_json, files_in, usual_event
from keepwell.clients.hook_events import Event, Task, text_in

AGENT = "claude-code"
TITLE = "Claude Code"
TASKS: dict[str, Task] = {
    "SessionStart": "brief",
    "UserPromptSubmit": "recall",
    "PostToolUse": "rules",
    "Stop": "record",
    "StopFailure": "record",
    "PreCompact": "record",
    "SessionEnd": "record",
}


def read_event(data: dict[str, Any]) -> Event | None:
    if "cursor_version" in data:  # Cursor runs Claude Code's hooks beside its own
        return None
    stopped = data.get("hook_event_name") == "Stop"
    return usual_event(
        data | {"cwd": os.environ.get("CLAUDE_PROJECT_DIR") or data.get("cwd")},
        TASKS,
        prompt=typed(text_in(data, "prompt")),
        files=files_in(data.get("tool_input")),
        last_reply=text_in(data, "last_assistant_message") if stopped else "",
    )


def output(event: Event, text: str) -> str:
    """After a tool call, plain output doesn't reach the model."""
    return context_json(event, text) if event.task == "rules" else text
