"""What is stored: memories, turns, threads and blocks."""

import secrets
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar, Literal

from keepwell.domain.dates import ResolvedDate, spelt_out
from keepwell.domain.scopes import Scope

Kind = Literal["identity", "preference", "fact", "state", "episode", "procedure", "insight"]
Teller = Literal["user", "assistant", "external"]
Source = Literal[Teller, "repository"]
"""A repository's file gives the project's rules, but says nothing of who the person is."""
Status = Literal["active", "scheduled", "superseded", "expired", "archived", "held"]
ItemType = Literal["memory", "turn"]
Role = Literal["user", "assistant", "system", "tool"]
LinkKind = Literal["conflict", "duplicate", "compatible", "evidence"]

CONSTRAINT = "@constraint"
OTHERS_WORDS: tuple[Source, ...] = ("external", "repository")

CLI_AGENT, DASHBOARD_AGENT = "cli", "dashboard"
"""The agents that are the person's own hands."""


@dataclass(frozen=True, slots=True, kw_only=True)
class BaseItem:
    """What memories and turns have in common."""

    id: str
    scope: Scope
    content: str
    source: Source
    agent: str
    author: str = ""
    """The user who stored it. The store fills this in."""
    valid_from: datetime
    recorded_at: datetime
    sensitive: tuple[str, ...] = ()
    held: str | None = None
    """Why the item waits for the person's release."""
    status: Status = "active"
    """As of the moment it was read. The store derives it and never saves it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Memory(BaseItem):
    type: ClassVar[ItemType] = "memory"

    kind: Kind
    stated_at: datetime
    """When it was said: before `recorded_at`, if it was imported or extracted."""
    updated_at: datetime
    confirmed_at: datetime
    confirmations: int = 0
    key: str | None = None
    tags: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    """Patterns for the files that it is limited to."""
    importance: float = 0.5
    pinned: bool = False
    valid_to: datetime | None = None
    superseded_by: str | None = None
    expires_at: datetime | None = None
    fades_at: datetime | None = None
    confidence: float | None = None
    """Only on a memory that was extracted from a turn."""
    dates: tuple[ResolvedDate, ...] = ()
    happens_at: datetime | None = None
    """The time of the event that it tells of. With no `happens_until`, that recurs each year."""
    happens_until: datetime | None = None
    constraint: bool | None = None
    """Whether it is a hard constraint, if the caller has said. `labels` then agrees."""
    labels: frozenset[str] = frozenset()
    """What the classifier takes it for. They are saved when it is indexed."""

    @property
    def is_constraint(self) -> bool:
        return CONSTRAINT in self.labels

    @property
    def undated(self) -> bool:
        """Whether its start is merely the time when it was said."""
        return self.valid_from == self.stated_at

    @property
    def spelt_out(self) -> str:
        return spelt_out(self.content, self.dates)


@dataclass(frozen=True, slots=True, kw_only=True)
class Turn(BaseItem):
    type: ClassVar[ItemType] = "turn"

    thread: str
    position: int
    role: Role
    speaker: str | None = None
    ref: str | None = None


Item = Memory | Turn


@dataclass(frozen=True, slots=True)
class Thread:
    id: str
    scope: Scope
    name: str
    updated_at: datetime
    last_position: int
    summary: str | None
    summarised: int


@dataclass(frozen=True, slots=True)
class Revision:
    """Wording that a memory had until `replaced_at`."""

    content: str
    replaced_at: datetime
    agent: str
    dates: tuple[ResolvedDate, ...] = ()


@dataclass(frozen=True, slots=True)
class Block:
    """Text that is always in the briefing."""

    id: str
    scope: Scope
    label: str
    text: str
    version: int
    updated_at: datetime
    agent: str
    limit: int | None = None
    """A size that came with an import; otherwise the policy decides."""

    @property
    def source(self) -> Source:
        """Of its last edit."""
        return "user" if self.agent in (CLI_AGENT, DASHBOARD_AGENT) else "assistant"


def new_id(prefix: str) -> str:
    """A random id. It reveals nothing about other ids, and stays unique when stores merge."""
    return (
        prefix
        + "_"
        + "".join(secrets.choice("0123456789abcdefghjkmnpqrstvwxyz") for _ in range(12))
    )
