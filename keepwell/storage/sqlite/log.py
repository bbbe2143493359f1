"""Telling whether a write-ahead log belongs to the database file beside it.

SQLite doesn't check, and replays any log that it finds, which wrecks a file that was put in the
place of another. So each commit marks the database's header with a random number, and with the
state that it started from. A log belongs to a file that is in the state before its first commit,
or after any of them. That holds wherever the two are copied, and after a kill in a checkpoint.

The layouts are those of sqlite.org/fileformat2.html and sqlite.org/walformat.html.
"""

import os
import secrets
import sqlite3
import struct
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from keepwell.storage.sqlite.connections import connect

_LOG_HEADER = struct.Struct(">8xI4x8s8x")  # the page size and the salt
_FRAME = struct.Struct(">I4x8s8x40xi16xi4xi")  # the page's number and salt, then a Header
_SHARED_HEADER = struct.Struct("=14xHI4x2I8s")  # the page size, and the last frame
_FRAME_END = struct.Struct(">8x8s2I")  # the salt and the checksum

_shared_files: dict[tuple[int, int], int] = {}
"""Never closed, since that would free every lock that SQLite has on them in this process."""


class FileHeader(NamedTuple):
    schema_version: int
    user_version: int
    """Half random, and half a check that fails once another program has changed the schema."""
    application_id: int
    """The state before the commit."""

    @property
    def state(self) -> int:
        return _digest(*self)

    @property
    def marked(self) -> bool:
        return self == _marked(self.schema_version, self.user_version >> 16, self.application_id)


def header(db: sqlite3.Connection) -> FileHeader:
    return FileHeader(*(db.execute(f"PRAGMA {name}").fetchone()[0] for name in FileHeader._fields))


def mark(db: sqlite3.Connection, before: FileHeader) -> None:
    """The last step of a transaction that began with that header."""
    (schema_version,) = db.execute("PRAGMA schema_version").fetchone()
    after = _marked(schema_version, secrets.randbits(15), before.state)
    db.execute(f"PRAGMA user_version = {after.user_version}")
    db.execute(f"PRAGMA application_id = {after.application_id}")


def log_of(path: Path) -> Path:
    return Path(f"{path}-wal")


def has_foreign_log(path: Path) -> bool:
    """A log that another program began can't be judged, and is taken to belong."""
    with closing(connect(path, "immutable=1")) as alone:
        alone.execute("PRAGMA writable_schema = ON")  # a killed checkpoint leaves the file short
        state = header(alone).state
    logged = _headers(log_of(path))
    first = next(logged, None)
    if first is None or not first.marked or state in (first.application_id, first.state):
        return False
    return all(later.state != state for later in logged)


def has_foreign_index(path: Path) -> bool:
    """Whether the shared index describes another log, as after one was copied over this one."""
    if os.name != "posix":
        return False
    shared = Path(f"{path}-shm")
    status = shared.stat()
    if (key := (status.st_dev, status.st_ino)) not in _shared_files:
        _shared_files[key] = os.open(shared, os.O_RDONLY)
    with suppress(struct.error), log_of(path).open("rb") as log:
        index = os.pread(_shared_files[key], _SHARED_HEADER.size, 0)
        page_size, frames, *checksum, salt = _SHARED_HEADER.unpack(index)
        if not frames:
            return bool(log.read(1))
        log.seek(_LOG_HEADER.size + (frames - 1) * (_FRAME_END.size + page_size))
        return _FRAME_END.unpack(log.read(_FRAME_END.size)) != (salt, *checksum)
    return True


def _headers(log: Path) -> Iterator[FileHeader]:
    with suppress(FileNotFoundError, struct.error), log.open("rb", buffering=0) as file:
        page_size, salt = _LOG_HEADER.unpack(file.read(_LOG_HEADER.size))
        while True:
            page, frame_salt, *fields = _FRAME.unpack(file.read(_FRAME.size))
            if frame_salt != salt:  # the rest is left over from before the log last started again
                return
            if page == 1:
                yield FileHeader(*fields)
            file.seek(_FRAME_END.size + page_size - _FRAME.size, 1)


def _marked(schema_version: int, random: int, before: int) -> FileHeader:
    check = _digest(schema_version, random, before) & 0xFFFF
    return FileHeader(schema_version, random << 16 | check, before)


def _digest(*numbers: int) -> int:
    return zlib.crc32(struct.pack(">3i", *numbers)) >> 1
