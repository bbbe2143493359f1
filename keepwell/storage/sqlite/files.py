"""Keeping connections on the files that are at the store's path now.

A sync tool or a person may replace those at any moment. Whenever Keepwell itself changes the
database file, it does so under the "files" lock and records the result in `keepwell.db.seen`.
A change that isn't recorded there starts a new epoch, in which every process opens the store again.
"""

import json
import logging
import os
import secrets
import shutil
import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa

from keepwell.domain import StoreError
from keepwell.storage.sqlite.connections import (
    READ_ONLY,
    Damaged,
    connect,
    engine_for,
    explained,
    for_writing,
)
from keepwell.storage.sqlite.locks import held, is_held
from keepwell.storage.sqlite.log import has_foreign_index, has_foreign_log, log_of
from keepwell.storage.sqlite.partial_files import copy_whole, sweep, whole_file
from keepwell.storage.sqlite.search import SQLiteIndex

log = logging.getLogger(__name__)


class FileState(NamedTuple):
    """The inodes of the three files, 0 for one that is missing, and the database's last change."""

    database: int
    log: int
    shared: int
    size: int
    modified: int
    changed: int

    @property
    def inodes(self) -> tuple[int, int, int]:
        return self.database, self.log, self.shared

    @property
    def version(self) -> tuple[int, int, int]:
        return self.size, self.modified, self.changed


class SeenRecord(NamedTuple):
    epoch: str
    seen: FileState
    logged: bool
    """Whether there was anything in the log."""
    checkpointing: bool


class Opening:
    """The connections to one set of files, and all that is cached about their content."""

    def __init__(self, engine: sa.Engine, seen: FileState, epoch: str | None) -> None:
        self.engine = engine
        self.seen = seen
        self.epoch = epoch
        """None if the store is read-only."""
        self.log_change = (0, 0)
        self.index = SQLiteIndex()
        self.guards: list[sqlite3.Connection] = []
        self.close = weakref.finalize(self, _close, engine, self.guards)


def _close(engine: sa.Engine, guards: list[sqlite3.Connection]) -> None:
    """The last connection to close copies its log into the file, unless it is a read-only one."""
    engine.dispose()
    for guard in guards:
        guard.close()


class Files:
    def __init__(self, path: Path) -> None:
        self.path = Path(os.path.realpath(path))  # SQLite keeps its side files beside a link's end
        self._log = log_of(self.path)
        self._shared = Path(f"{self.path}-shm")
        self._record = Path(f"{self.path}.seen")
        self._opening: Opening | None = None
        self._reopening = threading.Lock()
        self._existed = False

    def current(self) -> Opening:
        """Creates the store if there never was one."""
        opening = self._opening
        if opening and self._is_current(opening):
            return opening
        with self._reopening:
            if not self._existed:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            elif not self.path.exists():
                raise self._missing()
            if self.writable():
                if self._opening and not self._opening.epoch:
                    self._opening.close()  # or SQLite would share its read-only mapping of the log
                with held(self.path, "files"):
                    if not (self._opening and self._is_recorded(self._opening)):
                        self._opening = self._open()
            elif not (self._opening and self._is_current(self._opening)):
                self._opening = self._open_read_only()
            self._existed = True
            return self._opening

    def writable(self) -> bool:
        paths = (self.path.parent, self.path, self._log)
        return all(os.access(path, os.W_OK) or not path.exists() for path in paths)

    def log_bytes(self) -> int:
        return self._log_change()[0]

    def require_in_place(self, opening: Opening) -> None:
        """Raises if the files were replaced since they were opened."""
        now = self._look()
        if now == opening.seen:
            return
        if now.inodes != opening.seen.inodes or not now.size or has_foreign_log(self.path):
            raise self.replaced()

    def require_unchanged(self, opening: Opening) -> None:
        """For a read-only store. SQLite's own locks cover only one that has a log."""
        if not opening.log_change[0] and self._look().version != opening.seen.version:
            raise self.replaced()

    @contextmanager
    def changing(self, opening: Opening) -> Iterator[None]:
        """Surrounds a checkpoint."""
        with held(self.path, "files"):
            if not (opening.epoch and self._is_recorded(opening)):
                raise self.replaced()
            self._write(opening, checkpointing=True)
            try:
                yield
            finally:
                if (now := self._look()).inodes == opening.seen.inodes:
                    opening.seen = now
                self._write(opening)

    def switch_to_log(self, opening: Opening, db: sqlite3.Connection) -> None:
        """Other processes see the new side files, and open the store again."""
        with self.changing(opening):
            db.execute("PRAGMA journal_mode = WAL").fetchone()
            for connection in (db, *opening.guards):
                connection.execute("PRAGMA schema_version").fetchone()
            now = self._look()
            opening.seen = opening.seen._replace(log=now.log, shared=now.shared)

    @contextmanager
    def replacing(self) -> Iterator[None]:
        """Surrounds putting a new file in the place of a damaged one."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with held(self.path, "files"):
            yield

    def remove_log(self) -> None:
        for path in (self._log, self._shared, Path(f"{self.path}-journal")):
            path.unlink(missing_ok=True)

    def replaced(self) -> StoreError:
        return StoreError(f"the store {self.path} was replaced during this call; try it again")

    def close(self) -> None:
        """Leaves the log to SQLite only if it is sure to be this file's."""
        with suppress(StoreError), explained(self.path):
            if self._opening and (opening := self.current()).epoch:
                with self.changing(opening):
                    opening.guards.pop().close()
                    opening.close()
        if self._opening:
            self._opening.close()
        self._opening, self._existed = None, False

    def _is_current(self, opening: Opening) -> bool:
        now = self._look()
        if not opening.epoch:
            unchanged = (now, self._log_change()) == (opening.seen, opening.log_change)
            return unchanged and not self.writable()
        if now == opening.seen:
            return True
        record = self._read()  # so that a read needn't wait for a long checkpoint
        ours = record and record.checkpointing and record.epoch == opening.epoch
        return bool(ours) and now.inodes == opening.seen.inodes and is_held(self.path, "files")

    def _is_recorded(self, opening: Opening) -> bool:
        now = self._look()
        if not opening.epoch or now.inodes != opening.seen.inodes:
            return False
        if now != opening.seen:
            record = self._read()
            if not record or (record.epoch, record.seen) != (opening.epoch, now):
                return False
        opening.seen = now
        return True

    def _open(self) -> Opening:
        sweep(self.path)
        if not (self._existed or self.path.exists() or self._log.exists()):
            self._create()
        record, now = self._read(), self._look_whole()
        if record and record.seen == now and not self._lost_its_log(now):
            epoch = record.epoch
        else:
            epoch = secrets.token_hex(8)
            self._settle(now, record)
        before = self._look()
        opening = Opening(engine_for(partial(for_writing, self.path)), before, epoch)
        with opening.engine.connect():  # only a writer can recover from a kill
            opening.guards.append(connect(self.path, "mode=ro"))
            opening.guards[0].execute("PRAGMA schema_version").fetchone()
        opening.seen = self._look()
        if opening.seen.database != before.database:
            raise self.replaced()
        self._write(opening)
        return opening

    def _settle(self, now: FileState, record: SeenRecord | None) -> None:
        """Parts the files from whatever is left of those that they replaced.

        Old connections know a file by its inode, so a copy of it is out of their reach.
        """
        last = record.seen if record else None
        same_files = bool(last and last.inodes == now.inodes and now.log and now.shared)
        foreign = has_foreign_log(self.path)
        if record and same_files and not (record.logged or self.log_bytes()):
            foreign = record.seen.modified != now.modified  # no checkpoint can have done it
        if foreign:
            with closing(connect(self.path, "immutable=1")) as alone:
                if alone.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                    raise Damaged(self.path)  # or still being copied
            parted = last is None or last.database == now.database
        else:
            parted = self._lost_its_log(now) or (same_files and has_foreign_index(self.path))
        if parted:
            with whole_file(self.path, self.path) as copy, self.path.open("rb") as original:
                shutil.copyfileobj(original, copy)
                if self._look().version != now.version:
                    raise self.replaced()
        if foreign:
            log.warning("The store was replaced, so the old one's log is dropped")
            self.remove_log()
        elif parted or (last and last.shared == now.shared != 0 and last.inodes != now.inodes):
            if now.log:
                copy_whole(self._log, self._log, self.path)
            self._shared.unlink(missing_ok=True)

    def _lost_its_log(self, now: FileState) -> bool:
        """Whether this process holds the same database file, but other side files."""
        mine = self._opening.seen if self._opening and self._opening.epoch else now
        return bool(mine.log) and mine.database == now.database and mine.inodes != now.inodes

    def _open_read_only(self) -> Opening:
        seen, log_change = self._look_whole(), self._log_change()
        opening = Opening(engine_for(partial(for_reading, self.path)), seen, None)
        opening.log_change = log_change
        return opening

    def _create(self) -> None:
        """The file is a database from its first moment, so an empty one can only be damage."""
        with closing(sqlite3.connect(":memory:")) as empty:
            empty.execute("PRAGMA user_version = 0")
            image = bytearray(empty.serialize())
        image[18:20] = b"\2\2"  # WAL mode, which a database in memory can't be put in
        self.remove_log()
        with whole_file(self.path, self.path) as file:  # its side files get its permissions
            file.write(image)

    def _look(self) -> FileState:
        database, *sides = (_status(path) for path in (self.path, self._log, self._shared))
        log, shared = (side.st_ino if side else 0 for side in sides)
        if database is None:
            return FileState(0, log, shared, 0, 0, 0)
        times = database.st_mtime_ns, database.st_ctime_ns
        return FileState(database.st_ino, log, shared, database.st_size, *times)

    def _look_whole(self) -> FileState:
        """SQLite would take a file without a header for a new store, and delete its log."""
        now = self._look()
        if not now.database:
            raise self._missing()
        if now.size < 512:
            raise Damaged(self.path, "it is cut short" if now.size else "it is empty")
        return now

    def _missing(self) -> StoreError:
        if self._log.exists():
            return Damaged(self.path, "it is missing, though its log is there")
        if not self._existed:
            return StoreError(f"the store {self.path} {READ_ONLY}")
        return StoreError(
            f"the store {self.path} was removed while in use; put it back, "
            "or restart Keepwell to begin a new one"
        )

    def _log_change(self) -> tuple[int, int]:
        status = _status(self._log)
        return (status.st_size, status.st_mtime_ns) if status else (0, 0)

    def _read(self) -> SeenRecord | None:
        with suppress(OSError, ValueError, TypeError):
            epoch, seen, logged, checkpointing = json.loads(self._record.read_bytes())
            return SeenRecord(str(epoch), FileState(*seen), bool(logged), bool(checkpointing))
        return None

    def _write(self, opening: Opening, *, checkpointing: bool = False) -> None:
        """In place, which takes no room on a full disk. Without it, caches are only rebuilt."""
        record = SeenRecord(str(opening.epoch), opening.seen, bool(self.log_bytes()), checkpointing)
        with suppress(OSError):
            descriptor = os.open(self._record, os.O_CREAT | os.O_WRONLY, 0o600)
            with os.fdopen(descriptor, "wb") as file:
                file.write(json.dumps(record).encode().ljust(256))


def for_reading(path: Path) -> sqlite3.Connection:
    """Sees what is in the file's log, and writes or creates nothing."""
    log = _status(log_of(path))
    if not (log and log.st_size) or has_foreign_log(path):
        return connect(path, "immutable=1")
    if Path(f"{path}-shm").exists():
        return connect(path, "mode=ro")
    # With no shared index nobody is writing, and in this mode SQLite keeps one in memory.
    connection = connect(path, f"mode=ro&vfs={'win32' if os.name == 'nt' else 'unix'}-none")
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None
