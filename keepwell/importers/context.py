"""What a format's reader works with, and the checks that every record passes."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath, PureWindowsPath

from keepwell.domain import MAX_CONTENT, Kind, Role, Source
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
    """What the files of one folder or zip need to know of each other."""

    tree: Tree
    imported: set[PurePosixPath] = field(default_factory=set)
    seen: set[str] = field(default_factory=set)
    """Ids of entries that an export holds in two of its files."""
    working_folders: dict[PurePosixPath, str] = field(default_factory=dict)
    """For a folder of Claude Code transcripts, where the first of its sessions began."""
    newest: dict[str, tuple[float, list[Record]]] = field(default_factory=dict)
    """Records held to the end of the batch, since a later file may have a newer version."""


@dataclass(slots=True)
class ReaderContext:
    """One pass over one file."""

    name: str
    text: DecodedText
    dates: Dates
    batch: Batch
    json_lines: bool = False
    keys: frozenset[str] = frozenset()
    """The keys of a JSON object that wraps the entries. Empty when none does."""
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
        return JsonDocument(self.text, self.name).entries(key if self.keys else None)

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
            headings=headings,
        )

    def relation(
        self, origin: Origin, subject: str, predicate: object, target: str
    ) -> Iterator[Record]:
        verb = fields.predicate(predicate)
        if subject and verb and target:
            stated = (fields.relation(subject, verb, target),)
            yield from self.memory(origin, f"{subject} {verb} {target}", relations=stated)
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

    def block(self, origin: Origin, label: str, text: str, limit: int | None = None) -> Record:
        if not label or not text:
            return Skipped(origin, "the block has no label" if text else "the block is empty")
        if len(text) > MAX_CONTENT:
            return Skipped(origin, _TOO_LONG)
        room = min(max(limit, len(text)), MAX_CONTENT) if limit else None
        return ImportedBlock(origin, fields.name(label), text, room)
