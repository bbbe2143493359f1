"""What Claude Code sends to a hook."""

import json
import os
from pathlib import Path

from keepwell.clients.hook_events import Event, Task

AGENT = "claude-code"
"""The name that Claude Code's MCP client gives."""
TASKS: dict[str, Task] = {
    "SessionStart": "brief",
    "UserPromptSubmit": "recall",
    "Stop": "record",
    "PreCompact": "record",
}


def read_event(sent: bytes) -> Event | None:
    """None for an event that needs nothing. Raises ValueError for what is no event."""
    data = json.loads(sent.decode("utf-8-sig", "replace"))
    if not isinstance(data, dict):
        raise ValueError("not an object")

    def text(name: str) -> str:
        return value if isinstance(value := data.get(name), str) else ""

    task = TASKS.get(text("hook_event_name"))
    if task is None:
        return None
    if not text("session_id"):
        raise ValueError("no session")
    return Event(
        task=task,
        session=text("session_id"),
        folder=str(Path(os.environ.get("CLAUDE_PROJECT_DIR") or text("cwd")).absolute()),
        transcript=text("transcript_path"),
        prompt=text("prompt"),
        last_reply=text("last_assistant_message"),
        fresh=task == "brief" and text("source") not in ("resume", "fork"),
    )
