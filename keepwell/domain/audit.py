"""The record of who did what."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Action = Literal[
    "write",
    "read",
    "update",
    "supersede",
    "share",
    "hold",
    "release",
    "erase",
    "pause",
    "resume",
    "join",
    "leave",
    "export",
]


@dataclass(frozen=True, slots=True)
class AuditEntry:
    at: datetime
    user: str
    agent: str
    action: Action
    project: str
    ids: tuple[str, ...]
    teams: tuple[str, ...] = ()
    """Those in the actor's reach. Each is told of the ids that are its own."""
