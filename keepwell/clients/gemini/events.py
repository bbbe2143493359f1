"""What Gemini CLI sends to a hook, and what it takes back."""

import re
from typing import Any

from keepwell.clients.conventions import context_json, files_in, usual_event
from keepwell.clients.hook_events import Event, Task, text_in

AGENT = "gemini-cli-mcp-client"
TITLE = "Gemini CLI"
# Its PreCompress comes before every request, and compressing takes nothing from the transcript.
TASKS: dict[str, Task] = {
    "SessionStart": "brief",
    "BeforeAgent": "recall",
    "AfterTool": "rules",
    "AfterAgent": "record",
    "SessionEnd": "record",
}

# A hook's own output comes back in the prompt, with the files that the prompt names after it.
_INJECTED = re.compile(
    r"<(hook_context|session_context)>.*?(?:</\1>|\Z)|^--- Content from referenced files ---.*",
    re.DOTALL | re.MULTILINE,
)
_MACHINERY = re.compile(r"I ran the following shell command:\n|(?:System: )?Please continue\.\Z")


def read_event(data: dict[str, Any]) -> Event | None:
    """The transcript is written before the hook runs, so there is no reply to wait for."""
    prompt = typed(text_in(data, "prompt"))
    return usual_event(data, TASKS, prompt=prompt, files=files_in(data.get("tool_input")))


def output(event: Event, text: str) -> str:
    """Plain output would go to the person."""
    return context_json(event, text)


def typed(prompt: str) -> str:
    text = _INJECTED.sub("", prompt).strip()
    return "" if _MACHINERY.match(text) else text
