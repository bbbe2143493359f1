"""What Cursor sends to a hook, and what it takes back."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from keepwell.clients.conventions import usual_event
from keepwell.clients.hook_events import Event, Task, text_in

AGENT = "cursor-vscode"
TITLE = "Cursor"
TASKS: dict[str, Task] = {
    "sessionStart": "brief",
    "beforeSubmitPrompt": "recall",
    "stop": "record",
    "preCompact": "record",
    "sessionEnd": "record",
}


def read_event(data: dict[str, Any]) -> Event | None:
    usual = {
        "session_id": text_in(data, "conversation_id") or text_in(data, "session_id"),
        "cwd": _folder(data.get("workspace_roots")),
    }
    event = usual_event(data | usual, TASKS, prompt=text_in(data, "prompt").strip())
    if event and event.task == "record":
        path = text_in(data, "transcript_path") or os.environ.get("CURSOR_TRANSCRIPT_PATH", "")
        with suppress(OSError):
            return event._replace(transcript=_numbered(Path(path).read_bytes()))
    return event


def output(event: Event, text: str) -> str:
    """Anything but JSON counts as an error."""
    going_on = {"continue": True} if event.name == "beforeSubmitPrompt" else {}
    return json.dumps(going_on | {"additional_context": text} if text else going_on)


def _folder(roots: object) -> str:
    """The hook itself runs in Cursor's own folder, which is no project."""
    root = roots[0] if isinstance(roots, list) and roots else ""
    first = re.sub(r"\A/(?=[A-Za-z]:/)", "", root) if isinstance(root, str) else ""
    return first or str(Path.home())


def _numbered(transcript: bytes) -> bytes:
    """A row has neither an id nor a time, so only its place tells one "yes" from the next."""
    lines = enumerate(transcript.removeprefix(b"\xef\xbb\xbf").splitlines(), 1)
    return b"".join(b'{"line": %d, "row": %b}\n' % numbered for numbered in lines)
