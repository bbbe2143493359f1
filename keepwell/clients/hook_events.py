"""What a hook is asked to do, whichever client calls it. This needs only the standard library."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, cast

HOOKED = ("claude-code", "codex", "gemini", "opencode", "cursor", "copilot")
"""Each has a folder here, with an `events` and a `transcript` module."""

STRETCH_BYTES = 1 << 18

ReadTranscript = Callable[[int], bytes]
"""Some of the transcript's bytes from an offset on, and none at its end."""

Task = Literal["brief", "recall", "rules", "record"]


class Event(NamedTuple):
    task: Task
    name: str
    """What the client calls the event."""
    session: str
    folder: str
    transcript: str | bytes = ""
    """The path of a file of JSON lines, or such lines themselves."""
    prompt: str = ""
    """Only what the person typed."""
    files: tuple[str, ...] = ()
    """Those that the agent has turned to."""
    last_reply: str = ""
    """The words that the transcript will end with once it has caught up, if they are known."""
    fresh: bool = False
    """Whether the conversation has lost what was shown in it."""


class Events(Protocol):
    """A client's `events` module. Every hook imports one, so it loads no library."""

    AGENT: str
    """The name that the client's MCP client gives."""
    TITLE: str
    TASKS: dict[str, Task]
    """By event. `install` adds a hook for each."""

    def read_event(self, data: dict[str, Any]) -> Event | None:
        """None for an event that needs nothing. Raises ValueError for what is no event."""

    def output(self, event: Event, text: str) -> str:
        """What the hook prints so that the model sees the text, which may be empty."""


def events_of(client: str) -> Events:
    return cast(Events, module_of(client, "events"))


def module_of(client: str, name: Literal["events", "transcript"]) -> object:
    return import_module(f"keepwell.clients.{client.replace('-', '_')}.{name}")


def read_stretch(rows: Path | bytes, offset: int, size: int = STRETCH_BYTES) -> bytes:
    if isinstance(rows, bytes):
        return rows[offset : offset + size]
    with rows.open("rb") as file:
        file.seek(offset)
        return file.read(size)


def text_in(data: object, name: str) -> str:
    value = data.get(name) if isinstance(data, dict) else None
    return value if isinstance(value, str) else ""
