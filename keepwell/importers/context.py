"""What a format's reader works with, and the checks that every record passes."""

import posixpath
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

from keepwell.clients.work import REF_ENDING, Work
from keepwell.domain import MAX_CONTENT, MAX_TAGS, Kind, Role, Source
from keepwell.importers import limits
from keepwell.importers.database import Database
from keepwell.importers.dates import Dates
from keepwell.importers.files import File, Tree
from keepwell.importers.json_stream import Found, JsonDocument, line_entries
from keepwell.importers.records import (
    ImportedBlock,
    ImportedMemory,
    ImportedTurn,
    Origin,
    Record,
    Remark,
    Skipped,
)
from keepwell.importers.text import DecodedText
from keepwell.text import fields

_TOO_LONG = f"it is longer than the limit of {MAX_CONTENT:,} characters"


@dataclass(slots=True)
class Batch:
    """What the files of one import need to know of each other. Each zip has its own paths."""

    tree: Tree
    imported: set[PurePosixPath] = field(default_factory=set)
    seen: set[str] = field(default_factory=set)
    """Ids of entries that an export holds in two of its files."""
    working_folders: dict[PurePosixPath, str] = field(default_factory=dict)
    """For a folder of Claude Code transcripts, where the first of its sessions began."""
    newest: dict[str, tuple[float, list[Record]]] = field(default_factory=dict)
    """Records held to the end, since a later file may have a newer version."""
    deferred: list[Iterator[Record]] = field(default_factory=list)
    """Read at the end, since a later file may have what they need."""
    project_names: dict[str, str] = field(default_factory=dict)
    """By the id that an export gives the project."""
    users: set[str] = field(default_factory=set)
    """Whose memories have been met."""


@dataclass(slots=True)
class ReaderContext:
    """One pass over one file."""

    name: str
    text: DecodedText
    dates: Dates
    batch: Batch
    json_lines: bool = False
    keys: Mapping[str, object] = field(default_factory=dict)
    """The outline of a JSON object that wraps the entries. Empty when none does."""
    database: Database | None = None
    from_user: str | None = None
    left_out: Counter[str] = field(default_factory=Counter)
    keys_read: set[str] = field(default_factory=set)
    references: list[File] = field(default_factory=list)
    """Files that this one asks to have read after it."""

    @property
    def path(self) -> PurePosixPath:
        return self.text.file.path

    def origin(self, line: int | None = None) -> Origin:
        return Origin(self.name, line)

    def entries(self, key: str | None = None) -> Iterator[Found]:
        """The entries under `key` if an object wraps them, else the file's items or lines."""
        if self.json_lines:
            return line_entries(self.text, self.name)
        self.keys_read.update([key] if key else self.keys)
        return JsonDocument(self.text, self.name).entries(key if self.keys else None)

    def leave_out(self, what: str, number: int = 1) -> None:
        """Counts, for the report, things of a sort that isn't imported, such as "tool calls"."""
        if number:
            many = what not in self.left_out and len(self.left_out) >= limits.MAX_SORTS_LEFT_OUT
            self.left_out["other things" if many else what] += number

    def leave_fields(self, data: Mapping[str, Any], known: Collection[str]) -> None:
        """Counts the fields that may hold words, other than those read or of no meaning."""
        for key, value in data.items():
            if key not in known and value and not isinstance(value, int | float):
                self.leave_out(f"the field {fields.name(key)}")

    def resolve(self, reference: str) -> PurePosixPath | None:
        """Where a path written in this file leads, or None if out of the chosen folder."""
        if reference.startswith("~") or PureWindowsPath(reference).anchor:
            return None
        joined = posixpath.normpath(self.path.parent / reference.replace("\\", "/"))
        path = PurePosixPath(joined)
        return None if ".." in path.parts else path

    def time(self, value: object, origin: Origin) -> datetime | None:
        """For times whose loss isn't worth a remark."""
        try:
            return self.dates.read(value, origin)
        except ValueError:
            return None

    def memory(
        self,
        origin: Origin,
        content: object,
        *,
        at: object = None,
        kind: Kind | None = None,
        tags: tuple[str, ...] = (),
        project: object = None,
        expires_at: datetime | None = None,
        source: Source = "user",
        relations: tuple[str, ...] = (),
        headings: str = "",
        ordered: bool = True,
        local: bool = False,
        paths: tuple[str, ...] = (),
        instructs: bool = False,
        subject: str = "",
    ) -> Iterator[Record]:
        words = fields.text(content)
        if not words or len(words) > MAX_CONTENT:
            yield Skipped(origin, _TOO_LONG if words else "it has no text")
            return
        try:
            moment = self.dates.read(at, origin)
        except ValueError:
            moment = None
            yield Remark(origin, "its date can't be read, so it has none; write it as 2026-01-31")
        if len(tags) == MAX_TAGS:
            yield Remark(origin, f"it has {MAX_TAGS} tags, and any further ones were left out")
        owner = fields.name(project) or None
        yield ImportedMemory(
            origin,
            words,
            moment,
            kind,
            tags,
            owner,
            expires_at,
            source,
            relations,
            headings=fields.text(headings),
            ordered=ordered,
            local=local,
            paths=paths,
            instructs=instructs,
            subject=subject,
        )

    def relation(
        self, origin: Origin, subject: str, predicate: object, target: str, at: object = None
    ) -> Iterator[Record]:
        verb = fields.predicate(predicate)
        if subject and verb and target:
            stated = (fields.relation(subject, verb, target),)
            words = f"{subject} {verb} {target}"
            yield from self.memory(origin, words, at=at, relations=stated, ordered=False)
        else:
            yield Skipped(origin, "the relation lacks its subject, its type or its object")

    def turns(
        self,
        origin: Origin,
        thread: str,
        role: Role,
        content: str,
        *,
        at: object,
        ref: str,
        speaker: str | None = None,
        folder: str | None = None,
    ) -> Iterator[ImportedTurn]:
        """One turn; none if nothing was said; several if it is past the limit."""
        moment, thread = self.time(at, origin), fields.short_key(thread)
        for part, key in fields.turn_parts(content, ref):
            yield ImportedTurn(origin, thread, role, part, moment, key, speaker, folder)

    def title(self, turns: list[ImportedTurn], title: object) -> list[ImportedTurn]:
        """A conversation's turns, and a note of its title. A later title takes its place.

        The note goes last, since search favours the turn that opens a conversation.
        """
        if not (turns and (name := fields.name(title))):
            return turns
        note = Work(title=name).text()
        ref = fields.digest(note, turns[0].thread) + REF_ENDING
        return [*turns, replace(turns[-1], role="system", content=note, ref=ref)]

    def block(self, origin: Origin, label: str, text: str, limit: int | None = None) -> Record:
        if not label or not text:
            return Skipped(origin, "the block has no label" if text else "the block is empty")
        if len(text) > MAX_CONTENT:
            return Skipped(origin, _TOO_LONG)
        room = min(max(limit, len(text)), MAX_CONTENT) if limit else None
        return ImportedBlock(origin, fields.name(label), text, room)
