"""What Claude Code sends to a hook, and what it takes back."""

import json
import os
from pathlib import Path
from typing import Any

from keepwell.clients.claude_code.prompts import typed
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
    name, call = text_in(data, "hook_event_name"), data.get("tool_input")
    task = TASKS.get(name)
    prompt = typed(text_in(data, "prompt"))
    file = text_in(call, "file_path") or text_in(call, "notebook_path")
    if task is None or (task == "recall" and not prompt) or (task == "rules" and not file):
        return None
    if not (session := text_in(data, "session_id")):
        raise ValueError("no session")
    return Event(
        task=task,
        name=name,
        # A subagent has a context of its own, so it has seen nothing that its parent was shown.
        session=session + (text_in(data, "agent_id") if task == "rules" else ""),
        folder=str(Path(os.environ.get("CLAUDE_PROJECT_DIR") or text_in(data, "cwd")).absolute()),
        transcript=text_in(data, "transcript_path"),
        prompt=prompt,
        files=(file,) if file else (),
        last_reply=text_in(data, "last_assistant_message") if name == "Stop" else "",
        fresh=task == "brief" and text_in(data, "source") not in ("resume", "fork"),
    )


def output(event: Event, text: str) -> str:
    """After a tool call, plain output doesn't reach the model."""
    if not text or event.task != "rules":
        return text
    shown = {"hookEventName": event.name, "additionalContext": text}
    return json.dumps({"hookSpecificOutput": shown})
