"""What a hook is asked to do, whichever client calls it."""

from collections.abc import Callable
from typing import Literal, NamedTuple

ReadTranscript = Callable[[int], bytes]
"""Some of the transcript's bytes from an offset on, and none at its end."""


Task = Literal["brief", "recall", "record"]


class Event(NamedTuple):
    task: Task
    session: str
    folder: str
    transcript: str
    prompt: str
    last_reply: str
    fresh: bool
    """Whether the conversation has lost what was shown in it."""
