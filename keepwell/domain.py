"""The values that every layer shares."""

import re
import secrets
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import ClassVar, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

Kind = Literal["identity", "preference", "fact", "state", "episode", "procedure", "insight"]
ScopeKind = Literal["user", "project", "agent", "team"]
TeamRole = Literal["reader", "writer", "admin"]
Teller = Literal["user", "assistant", "external"]
Source = Literal[Teller, "repository"]
"""A repository's file gives the project's rules, but says nothing of who the person is."""
Status = Literal["active", "scheduled", "superseded", "expired", "archived", "held"]
ItemType = Literal["memory", "turn"]
Role = Literal["user", "assistant", "system", "tool"]
EntityType = Literal["person", "organisation", "place", "service", "file", "identifier", "thing"]
LinkKind = Literal["conflict", "duplicate", "compatible", "evidence"]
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
Clock = Callable[[], datetime]

MAX_CONTENT = 200_000
MAX_QUERY = 8_000
MAX_TURNS = 500
MAX_TAGS = 32
MAX_NAME = 200
MAX_DATES = 100

CONSTRAINT = "@constraint"
OTHERS_WORDS: tuple[Source, ...] = ("external", "repository")

CLI_AGENT, DASHBOARD_AGENT = "cli", "dashboard"
"""The agents that are the person's own hands."""

DERIVATION = 2
"""Raise it when passages, terms, labels or graph edges change, and stored items are rebuilt."""

# Combining marks are no word characters, except for two that become marks under NFKC.
_PILE_OF_MARKS = re.compile(r"((?:[^\w\s]|[\uff9e\uff9f]){64})")


class KeepwellError(Exception):
    """An expected failure. Its message says what was wrong and what to do, in one line."""


class InvalidInput(KeepwellError):
    """An argument or setting can't be used."""


class Outdated(InvalidInput):
    """What the caller saw, and meant to change, has changed since."""


class Refused(KeepwellError):
    """The policy forbids the request."""


class NotFound(KeepwellError):
    """Nothing in the caller's reach has that id or name."""


class StoreError(KeepwellError):
    """The store can't be read or written."""


class Contended(StoreError):
    """A write gave way to another and changed nothing, so the call can be repeated as it was."""


class ModelError(KeepwellError):
    """A model can't be prepared, loaded or run."""


class ModelNotReady(ModelError):
    """It is still being prepared, so the work should wait."""


class Section(BaseModel):
    """A table of config.toml. An unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True)


@dataclass(frozen=True, slots=True)
class Period:
    """From `start` up to, but not including, `end`."""

    start: datetime
    end: datetime


class ResolvedDate(NamedTuple):
    """What some words of a text, such as "tomorrow", meant when they were said."""

    words: str
    means: str
    """A day, a month or a year in ISO form, or two days as in 2027-01-04 to 2027-01-10."""


@dataclass(frozen=True, slots=True)
class Membership:
    team: str
    role: TeamRole

    @property
    def scope(self) -> "Scope":
        return Scope("team", "", self.team)


@dataclass(frozen=True, slots=True)
class Project:
    """One user's own. Projects of several users are shared by belonging to one team."""

    id: str
    name: str
    registered: bool = True
    """False until the first write: looking at a project doesn't create it."""
    membership: Membership | None = None
    likely: "Project | None" = field(default=None, compare=False)
    """The project that this one may really be. It lends its isolation, and nothing else."""
    notice: str | None = field(default=None, compare=False)
    """What the caller should know about which project this is."""
    misspelt: bool = field(default=False, compare=False)
    """Its name is a slip for another's, so no write creates it."""
    locator: str | None = field(default=None, compare=False)
    """The repository or folder that is to be mapped to this project."""
    outdated: str | None = field(default=None, compare=False)
    """The locator that it takes the place of."""
    sighting: "Sighting | None" = field(default=None, compare=False)
    outdated_sighting: "Sighting | None" = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Checkout:
    """One copy of a repository, or a plain folder, as it is on this machine now."""

    path: str
    stamps: tuple[str, ...]
    """Git's folder's, if it has one, then its own. Empty strings where there are none."""
    trace: str
    born: int
    """In nanoseconds since 1970, or 0 if unknown."""
    git_born: int = 0
    begun: int = 0
    """When the repository was made. Unlike a birth time, a faithful copy keeps it."""
    remotes: tuple[str, ...] = ()
    fetched: tuple[str, ...] = ()
    """The locators that it was cloned or last fetched from."""
    cloned: bool = False


@dataclass(frozen=True, slots=True)
class Sighting:
    """What the store keeps of a checkout, to know it again."""

    path: str
    stamp: str
    trace: str
    locator: str
    remotes: tuple[str, ...]
    """Digests of all its locators."""


@dataclass(frozen=True, slots=True)
class Workspace:
    """A detected repository or folder."""

    name: str
    path: str
    remote: str | None = None
    checkout: Checkout | None = None
    """None for a folder that is gone, or on another machine."""
    folder: str = field(default="", compare=False)
    """Where it was detected from, which may be one worktree of several."""

    @property
    def path_locator(self) -> str:
        return f"path:{self.path}"

    @property
    def locator(self) -> str:
        return f"remote:{self.remote}" if self.remote else self.path_locator


@dataclass(frozen=True, slots=True)
class Scope:
    """Who can see an item. `project` is an id: the team's, in a team scope, which has no user."""

    kind: ScopeKind
    user: str
    project: str = ""
    agent: str = ""

    @property
    def shared(self) -> bool:
        return self.kind == "team"


@dataclass(frozen=True, slots=True)
class Access:
    """Everything that one call may touch. The store opens with nothing else."""

    user: str
    agent: str
    readable: frozenset[Scope]
    writable: frozenset[Scope]
    project: Project | None = None
    nameable: frozenset[str] | None = None
    """The only projects that a token allows, by name or id."""
    folder: str = field(default="", compare=False)
    """Where the caller is working on the project, if that is on this machine."""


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
class Passage:
    """The unit of search: `content[start:end]` of an item, with its index terms."""

    start: int
    end: int
    terms: tuple[str, ...]


class Candidate(NamedTuple):
    """A stored passage, with what ranking needs to know of its item."""

    id: int
    item_id: str
    start: int
    end: int
    terms: list[str]
    text: str
    length: int
    """Of the whole item, in characters."""
    at: datetime
    thread_id: str | None
    position: int
    role: Role | None
    speaker: str | None
    asks: bool
    dates: tuple[ResolvedDate, ...] = ()


@dataclass(frozen=True, slots=True)
class Entity:
    """`key` identifies it. `name` is for display, and `type` is a guess from one text."""

    key: str
    name: str
    type: EntityType


@dataclass(frozen=True, slots=True)
class Relation:
    subject: Entity
    predicate: str
    object: Entity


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


@dataclass(frozen=True, slots=True, kw_only=True)
class Filter:
    """Narrows a search or a listing within the caller's reach. Empty fields allow anything."""

    types: tuple[ItemType, ...] = ("memory",)
    statuses: tuple[Status, ...] = ("active",)
    scopes: tuple[ScopeKind, ...] = ()
    within: Scope | None = None
    kinds: tuple[Kind, ...] = ()
    tags: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    pinned: bool = False
    constraint: bool = False
    with_paths: bool = False
    not_in_threads: tuple[str, ...] = ()
    """Leaves out the turns of the threads with these ids."""
    since: datetime | None = None
    until: datetime | None = None
    as_of: datetime | None = None
    """Judge `statuses` at this time instead of now."""
    upcoming: datetime | None = None
    """Also allow scheduled memories that start by this time."""
    planned: bool = False
    """Also allow scheduled episodes, such as an appointment."""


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


def normalised(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """Unicode's normal form, in linear time: Python sorts a run of marks in quadratic time.

    A run longer than any language has is taken in pieces.
    """
    if text.isascii():
        return text
    return "".join(unicodedata.normalize(form, piece) for piece in _PILE_OF_MARKS.split(text))


def dates_in(text: str, dates: Iterable[ResolvedDate]) -> tuple[ResolvedDate, ...]:
    """Those that an excerpt, or a text that has lost a part, still has the words of."""
    return tuple(date for date in dates if date.words in text)


def spelt_out(text: str, dates: Iterable[ResolvedDate]) -> str:
    """As in "Dentist tomorrow (2026-12-26)": for searching and comparing, and never stored.

    Version 0.1.0 stored text in this form, so its memories compare equal to newer ones.
    """
    for date in dates_in(text, dates):
        words = rf"\b{re.escape(date.words)}\b(?:['’]s)?"
        text = re.sub(words, rf"\g<0> ({date.means})", text, count=1)
    return text


def new_id(prefix: str) -> str:
    """A random id. It reveals nothing about other ids, and stays unique when stores merge."""
    return (
        prefix
        + "_"
        + "".join(secrets.choice("0123456789abcdefghjkmnpqrstvwxyz") for _ in range(12))
    )
