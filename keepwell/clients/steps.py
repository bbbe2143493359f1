"""What can happen in a conversation, whichever client wrote the transcript."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, cast

from keepwell.clients.client import Host
from keepwell.clients.hook_events import HOOKED, module_of
from keepwell.text import fields

_FORGET_TOOL = re.compile(r"(?:mcp__.+__|.*keepwell\W*_*)forget")
_FORGET_COMMAND = re.compile(r"\bkeepwell(?:\.exe)?[\"']? (?:forget|projects erase|held erase)\b")


@dataclass(frozen=True, slots=True)
class Prompt:
    """Only what the person typed."""

    text: str


@dataclass(frozen=True, slots=True)
class Reply:
    """Entries with one ref are parts, or ever longer versions, of one reply."""

    text: str


@dataclass(frozen=True, slots=True)
class Called:
    """The assistant used a tool, so what it said just before was not its answer."""

    tool: str
    command: str = ""

    @property
    def forgets(self) -> bool:
        return bool(_FORGET_TOOL.fullmatch(self.tool) or _FORGET_COMMAND.search(self.command))


@dataclass(frozen=True, slots=True)
class Ran:
    """A shell command has ended. One that was refused never ran."""

    command: str
    passed: bool | None
    """By its exit status, if that is known."""
    output: str = ""
    """Looked at for a commit's id or a count of failed tests, and never kept."""


@dataclass(frozen=True, slots=True)
class Changed:
    path: str


@dataclass(frozen=True, slots=True)
class Planned:
    """The steps of the agent's whole plan that are not done yet."""

    left: Sequence[str]


@dataclass(frozen=True, slots=True)
class Tasked:
    """One task of a list that is changed a task at a time. With no text, it is closed."""

    number: str
    text: str = ""


@dataclass(frozen=True, slots=True)
class Titled:
    text: str
    by_person: bool = False


@dataclass(frozen=True, slots=True)
class Break:
    """The turn is over, or the context was compacted. A prompt implies one."""


Step = Prompt | Reply | Called | Ran | Changed | Planned | Tasked | Titled | Break


@dataclass(frozen=True, slots=True)
class Entry:
    """What one row of a transcript holds. What it leaves empty stays as it was."""

    steps: Sequence[Step] = ()
    ref: str = ""
    """The message's id, which is the same each time that the transcript is read."""
    at: object = None
    """ISO time."""
    session: str = ""
    folder: str = ""
    branch: str = ""


ReadRow = Callable[[dict[str, Any]], Entry]
"""It is given the rows in order, though not always from the first, and takes any JSON object."""


@dataclass(frozen=True, slots=True)
class Past:
    """A conversation that is on this machine."""

    client: str
    session: str
    rows: Path | Callable[[], bytes]
    """JSON lines."""
    folder: str = ""
    """Where it took place, if its rows don't say."""


class Transcripts(Protocol):
    """A client's `transcript` module."""

    def reader(self) -> ReadRow: ...

    def history(self, host: Host) -> Iterable[Past]: ...


def transcripts_of(client: str) -> Transcripts:
    return cast(Transcripts, module_of(client, "transcript"))


def client_of(thread: str) -> str:
    """Empty for a thread that doesn't come from a coding agent's transcript."""
    client, colon, _ = thread.partition(":")
    return client if colon and client in HOOKED else ""


def thread_of(client: str, session: str) -> str:
    return fields.short_key(f"{client}:{fields.name(session)}")
