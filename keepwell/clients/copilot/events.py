"""What Copilot CLI and VS Code send to a hook, and what they take back."""

from typing import Any

from keepwell.clients.conventions import context_json, files_in, usual_event
from keepwell.clients.hook_events import Event, Task, text_in

AGENT = "copilot-cli"
TITLE = "Copilot"
# Spelt with a capital, an event has the fields of Claude Code's. SessionEnd names no transcript.
TASKS: dict[str, Task] = {
    "SessionStart": "brief",
    "UserPromptSubmit": "recall",
    "PostToolUse": "rules",
    "Stop": "record",
    "PreCompact": "record",
}


def read_event(data: dict[str, Any]) -> Event | None:
    prompt = text_in(data, "prompt").strip()
    return usual_event(data, TASKS, prompt=prompt, files=files_in(data.get("tool_input")))


def output(event: Event, text: str) -> str:
    """Copilot CLI reads the one field, and VS Code the other."""
    return context_json(event, text, additionalContext=text)
