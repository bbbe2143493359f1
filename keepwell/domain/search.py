"""What is derived from items to find them by, and what narrows a search."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from keepwell.domain.dates import ResolvedDate
from keepwell.domain.items import ItemType, Kind, Role, Status
from keepwell.domain.scopes import Scope, ScopeKind

EntityType = Literal["person", "organisation", "place", "service", "file", "identifier", "thing"]

DERIVATION = 3
"""Raise it when passages, terms, labels or graph edges change, and stored items are rebuilt."""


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
