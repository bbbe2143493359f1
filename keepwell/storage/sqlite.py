"""What is particular to SQLite: connecting, locking, backups and erasure."""

import os
import shutil
import sqlite3
import threading
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock

from keepwell.domain import InvalidInput, StoreError
from keepwell.storage import counters
from keepwell.storage.sqlite_search import SQLiteIndex

LOCK_WAIT_SECONDS = 60
READER_WAIT_SECONDS = 1
CHECK_ON_OPEN_BYTES = 8 * 2**20

_DAMAGED = "is damaged; it was left as it is. Put a backup in its place, or move it away"
_READ_ONLY = "is read-only or out of reach; fix its permissions, or choose another KEEPWELL_HOME"
_BUSY = "is locked by another program; close that program and try again"
_PROBLEMS = {
    sqlite3.SQLITE_FULL: "is on a full disk; nothing was changed. Free some space and try again",
    sqlite3.SQLITE_IOERR: "could not be written or read; the disk may be full or failing",
    sqlite3.SQLITE_READONLY: _READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: _READ_ONLY,
    sqlite3.SQLITE_PERM: _READ_ONLY,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_BUSY: _BUSY,
    sqlite3.SQLITE_LOCKED: _BUSY,
}


class SQLite:
    schema = None

    def __init__(self, home: Path, url: str | None) -> None:
        self.path = _database_path(url) if url else home / "keepwell.db"
        self.location = str(self.path)
        self.index = SQLiteIndex()
        self._backups = self.path.with_name(self.path.name + ".backups")
        self._writer = threading.Lock()
        self.engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(self.path)),
            connect_args={"timeout": LOCK_WAIT_SECONDS, "isolation_level": None},
            max_overflow=-1,
            hide_parameters=True,
        )
        sa.event.listen(self.engine, "connect", _configure)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turns the failures that a person can remedy into a StoreError."""
        try:
            yield
        except (sa.exc.DBAPIError, sqlite3.Error) as error:
            code = getattr(getattr(error, "orig", error), "sqlite_errorcode", 0)
            if problem := _PROBLEMS.get(code & 0xFF):
                raise StoreError(f"the store {self.path} {problem}") from error
            raise
        except OSError as error:
            raise StoreError(
                f"the store {self.path} can't be used ({error.strerror or error}); "
                "fix that, or choose another KEEPWELL_HOME"
            ) from error

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """One consistent snapshot."""
        with self.explained(), self.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self, locks: Collection[str] = ()) -> Iterator[sa.Connection]:
        """The only writer, in any process. The commit is on disk when this returns."""
        with self._writer, self.explained(), self.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def lock(self, connection: sa.Connection, locks: Collection[str]) -> None:
        """The only writer holds them all already."""

    def create(self) -> None:
        """SQLite gives its side files the permissions of this one."""
        with self.explained():
            if not self.path.exists():
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with suppress(FileExistsError):
                    _create_private(self.path)

    @contextmanager
    def migration_lock(self) -> Iterator[None]:
        with self.explained(), FileLock(self.path.with_name(self.path.name + ".lock"), mode=0o600):
            yield

    @contextmanager
    def migration(self, current: str | None) -> Iterator[sa.Connection]:
        with self.explained():
            if current is None:
                with self.engine.connect() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            else:
                self.check(thorough=True)
                self._back_up(current)
        with self.write() as connection:
            yield connection

    def check(self, *, thorough: bool) -> None:
        """Raises if the file is damaged. Reading all of a large one is left to a thorough check."""
        with self.read() as connection:
            if not thorough and self.path.stat().st_size > CHECK_ON_OPEN_BYTES:
                return
            if connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
                raise StoreError(f"the store {self.path} {_DAMAGED}")

    def erasure_pending(self) -> bool:
        due, _, done = self._erasure()
        return done < due

    def finish_erasure(self) -> bool:
        due, compacted, done = self._erasure()
        if done >= due:
            return True
        with self.explained():
            if compacted < due:
                self._compact()
                with self.write() as connection:
                    counters.raise_to(connection, "erasure_compacted", due)
            if not self._empty_log():
                return False
        with self.write() as connection:
            counters.raise_to(connection, "erasure_done", due)
        return True

    def close(self) -> None:
        self.engine.dispose()

    def _erasure(self) -> tuple[int, int, int]:
        with self.read() as connection:
            return (
                counters.read(connection, "erasure_due"),
                counters.read(connection, "erasure_compacted"),
                counters.read(connection, "erasure_done"),
            )

    def _back_up(self, revision: str) -> None:
        self._backups.mkdir(mode=0o700, exist_ok=True)
        partial = self._backups / "partial"
        partial.unlink(missing_ok=True)
        _create_private(partial)
        try:
            with (
                closing(sqlite3.connect(self.path, timeout=LOCK_WAIT_SECONDS)) as source,
                closing(sqlite3.connect(partial)) as copy,
            ):
                source.backup(copy)
            partial.replace(self._backups / f"format-{revision}.db")
        finally:
            partial.unlink(missing_ok=True)

    def _compact(self) -> None:
        """Rewrites the store without a trace of deleted rows, and drops its backups."""
        with self.migration_lock(), suppress(FileNotFoundError):
            shutil.rmtree(self._backups)
        with self.write() as connection:
            # FTS5 records a deletion by appending the deleted terms, until segments merge.
            connection.exec_driver_sql("INSERT INTO keyword(keyword) VALUES ('optimize')")
        with self._writer, self.engine.connect() as connection:
            # secure_delete clears freed space, but not copies left behind when pages rebalance.
            connection.exec_driver_sql("VACUUM")

    def _empty_log(self) -> bool:
        """False if a reader still needs the old pages."""
        with (
            self._writer,
            closing(sqlite3.connect(self.path, timeout=READER_WAIT_SECONDS)) as connection,
        ):
            busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not busy


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = FULL"):
        connection.execute(f"PRAGMA {pragma}")


def _create_private(path: Path) -> None:
    os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))


def _database_path(url: str) -> Path:
    remedy = (
        "database_url must name a SQLite file, such as sqlite:////home/me/keepwell.db, "
        "or a PostgreSQL database, such as postgresql://user@host/keepwell"
    )
    try:
        parsed = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        raise InvalidInput(remedy) from None
    path = Path(parsed.database or "")
    # A relative path would give each client a store of its own, wherever it happened to start.
    if parsed.get_backend_name() != "sqlite" or not path.is_absolute() or parsed.query:
        raise InvalidInput(remedy)
    return path
