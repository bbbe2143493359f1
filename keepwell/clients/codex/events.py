"""What Codex sends to a hook, and what it takes back."""

import re
from typing import Any

from keepwell.clients.conventions import context_json, files_in, usual_event
from keepwell.clients.hook_events import Event, Task, text_in

AGENT = "codex-mcp-client"
TITLE = "Codex"
TASKS: dict[str, Task] = {
    "SessionStart": "brief",
    "UserPromptSubmit": "recall",
    "PostToolUse": "rules",
    "Stop": "record",
    "PreCompact": "record",
    "SessionEnd": "record",
}

# The editor extension and the app put open tabs, the selection and attached files before a prompt.
_PREAMBLE = re.compile(r"\A\s*# .*^## My request(?: for Codex)?:", re.DOTALL | re.MULTILINE)


def read_event(data: dict[str, Any]) -> Event | None:
    event = usual_event(
        data,
        TASKS,
        prompt=typed(text_in(data, "prompt")),
        files=files_in(data.get("tool_input")),
        last_reply=text_in(data, "last_assistant_message"),
    )
    # A subagent's prompts are its parent's words.
    return None if event and event.task != "rules" and data.get("agent_id") else event


def output(event: Event, text: str) -> str:
    return context_json(event, text)


def typed(prompt: str) -> str:
    return _PREAMBLE.sub("", prompt).strip()
