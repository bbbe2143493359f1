"""What the readers are given and what they yield."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo

from keepwell.domain import InvalidInput, Kind, Role, Source

DateOrder = Literal["dmy", "mdy"]
Edited = Literal["prose", "table"]


@dataclass(frozen=True, slots=True)
class ReadOptions:
    zone: ZoneInfo
    """For dates and times that carry no offset."""
    document: bool = False
    date_order: DateOrder | None = None
    format: str | None = None
    encoding: str | None = None
    from_user: str | None = None
    is_committed: Callable[[Path], bool] = lambda location: False
    """Whether a file in the chosen folder is a repository's, where anyone may have put it."""


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a record came from. As a string, it is fit for a report."""

    file: str
    line: int | None = None
    entry: str | None = None
    """Its place in a JSON list, such as "entry 3", since one line may hold the whole list."""

    def __str__(self) -> str:
        parts = (self.file, f"line {self.line}" if self.line else None, self.entry)
        return ", ".join(part for part in parts if part)


@dataclass(frozen=True, slots=True)
class ImportedMemory:
    """Its content, tags and project are within the limits in `keepwell.domain`."""

    origin: Origin
    content: str
    at: datetime | None = None
    kind: Kind | None = None
    tags: tuple[str, ...] = ()
    project: str | None = None
    expires_at: datetime | None = None
    source: Source = "user"
    relations: tuple[str, ...] = ()
    """Each is "subject | predicate | object"."""
    document: bool = False
    """A section of a document, which isn't one claim that could supersede another."""
    folder: str | None = None
    """The working directory that it was noted in, where that stands for its project."""
    headings: str = ""
    """The start of `content` that only says where in its file it stood."""
    ordered: bool = True
    """False if `at` doesn't show which of two statements is the later news."""
    local: bool = False
    """It stays in its project, even if it reads as a statement about the person."""
    paths: tuple[str, ...] = ()
    instructs: bool = False
    """It is from a file of instructions, so with no `kind` it may well be a rule."""
    subject: str = ""
    """The person or thing that its file says it is about."""


@dataclass(frozen=True, slots=True)
class ImportedTurn:
    """`thread` and `ref` are the same in every export, so that importing again adds nothing."""

    origin: Origin
    thread: str
    role: Role
    content: str
    at: datetime | None
    ref: str
    speaker: str | None = None
    folder: str | None = None
    """The working directory of a coding session."""


@dataclass(frozen=True, slots=True)
class ImportedBlock:
    origin: Origin
    label: str
    text: str
    limit: int | None = None
    """Never less than the length of `text`."""


@dataclass(frozen=True, slots=True)
class Skipped:
    origin: Origin
    reason: str
    """Quotes none of the text, which may hold secrets."""
    damaged: bool = False
    """What stood there is unknown, so an item that the file seems to lack may still be in it."""


@dataclass(frozen=True, slots=True)
class Remark:
    origin: Origin
    message: str


@dataclass(frozen=True, slots=True)
class LeftOut:
    """How many of each sort of thing, such as "tool calls", a file's reader passed over."""

    origin: Origin
    counts: Mapping[str, int]


@dataclass(frozen=True, slots=True)
class Detected:
    """Opens each file's records."""

    origin: Origin
    format: str
    size: int
    encoding: str | None = None
    """None for a database."""
    location: Path | None = None
    """None inside a zip."""
    edited: Edited | None = None
    """Set if it is kept up to date in place, unlike an export, which may be one page of many."""
    rules: bool = False
    """Its name or header says that it holds rules, or such a file refers to it."""


@dataclass(frozen=True, slots=True)
class SharedSection:
    """The rest of the file's memories are from the section in which a project shares its rules."""

    origin: Origin


@dataclass(frozen=True, slots=True)
class ExportLine:
    """A line of Keepwell's own export, exactly as written. The first is its header."""

    origin: Origin
    data: dict[str, Any]


Notice = Skipped | Remark | LeftOut | Detected | SharedSection
Record = ImportedMemory | ImportedTurn | ImportedBlock | ExportLine | Notice


class NeedsChoice(InvalidInput):
    """The file can be read in several ways. Import it again with `option` set to a choice."""

    def __init__(self, message: str, option: str = "", choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.option = option
        self.choices = choices


class Unreadable(InvalidInput):
    """A file can't be read any further. The reason quotes none of its text."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.line = line
