"""A hook's request and its answer. Every hook imports this, so it needs only `typing`."""

from typing import NamedTuple

from keepwell.clients.hook_events import Task


class HookRequest(NamedTuple):
    task: Task
    client: str
    session: str
    user: str
    agent: str
    project: str | None
    folder: str
    """Where the project is detected, unless one is named."""
    prompt: str
    files: list[str]
    shown: list[str]
    """The ids that are in the conversation already."""
    offset: int
    """How much of the transcript is dealt with."""
    last_reply: str
    seconds: float
    """After this long, recording leaves the rest for the next time."""


class HookAnswer(NamedTuple):
    text: str = ""
    ids: tuple[str, ...] = ()
    offset: int | None = None
    problem: str | None = None
