"""What plugin.js sends to a hook, and what it takes back."""

import re
from typing import Any

from keepwell.clients.conventions import files_in, json_lines, usual_event
from keepwell.clients.hook_events import Event, Task, text_in

AGENT = "opencode"
TITLE = "opencode"
TASKS: dict[str, Task] = {
    "session.created": "brief",
    "session.compacted": "brief",
    "chat.message": "recall",
    "tool.execute.after": "rules",
    "session.idle": "record",
}

# `opencode run` puts an argument that holds a space in quotes.
_QUOTED = re.compile(r'"((?:\\"|[^"])*+)"')


def read_event(data: dict[str, Any]) -> Event | None:
    prompt, messages = words_in(data.get("parts")), data.get("messages")
    event = usual_event(
        data, TASKS, prompt=unquoted(prompt), files=files_in(data.get("tool_input"))
    )
    if event and isinstance(messages, list):
        return event._replace(transcript=json_lines([{"session": data.get("session")}, *messages]))
    return event


def output(event: Event, text: str) -> str:
    return text


def words_in(parts: object) -> str:
    """A synthetic part is opencode's own, such as the text of an attached file."""
    texts = (
        text_in(part, "text").strip()
        for part in (parts if isinstance(parts, list) else ())
        if text_in(part, "type") == "text" and not (part.get("synthetic") or part.get("ignored"))
    )
    return "\n\n".join(filter(None, texts))


def unquoted(prompt: str) -> str:
    return quoted[1].replace('\\"', '"') if (quoted := _QUOTED.fullmatch(prompt)) else prompt
