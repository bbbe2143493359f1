"""How every SQLite connection is set up, and what its failures mean to a person."""

import errno
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import cast
from urllib.parse import quote

import sqlalchemy as sa

from keepwell.domain import StoreError
from keepwell.storage.sqlite.locks import LOCK_WAIT_SECONDS

LOG_BYTES = 4 * 2**20
"""A log that outgrows this is checkpointed."""

READ_ONLY = "is read-only or out of reach; fix its permissions, or choose another KEEPWELL_HOME"
_BUSY = "is locked by another program; close that program and try again"
_PROBLEMS = {
    sqlite3.SQLITE_FULL: "is on a full disk; nothing was changed. Free some space and try again",
    sqlite3.SQLITE_IOERR: "could not be written or read; the disk may be full or failing",
    sqlite3.SQLITE_READONLY: READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: READ_ONLY,
    sqlite3.SQLITE_PERM: READ_ONLY,
    sqlite3.SQLITE_BUSY: _BUSY,
    sqlite3.SQLITE_LOCKED: _BUSY,
}
_PRAGMAS = (
    "foreign_keys = ON",
    "secure_delete = ON",
    "cache_size = -16000",  # KB: all of a store of a few thousand memories
    "synchronous = FULL",
    # On macOS, a plain sync leaves the data in the drive's cache.
    "fullfsync = ON",
    "checkpoint_fullfsync = ON",
    # An automatic checkpoint would run beside other writers; see SQLite._checkpoint.
    "wal_autocheckpoint = 0",
    f"journal_size_limit = {LOG_BYTES}",
)


class Damaged(StoreError):
    def __init__(self, path: Path, how: str = "") -> None:
        super().__init__(
            f"the store {path} is damaged{how and f' ({how})'}; it was left as it is. "
            "Run `keepwell restore` on a backup, or move it and its -wal file away"
        )


def connect(path: Path | None, query: str = "mode=rw") -> sqlite3.Connection:
    """With no path, to a new database on disk that has no name, and so can't be left behind."""
    return sqlite3.connect(
        f"{uri_of(path.absolute())}?{query}" if path else "",
        uri=True,
        timeout=LOCK_WAIT_SECONDS,
        isolation_level=None,
        check_same_thread=False,
        cached_statements=128 if path else 0,  # threads share the one connection to such a copy
    )


def uri_of(path: PurePath) -> str:
    """SQLite refuses a URI with a host, so a Windows share's server stays in the path."""
    slashed = path.as_posix() if path.as_posix().startswith("/") else f"/{path.as_posix()}"
    return f"file://{quote(os.fsencode(slashed), safe='/:')}"


def for_writing(path: Path | None) -> sqlite3.Connection:
    connection = connect(path)
    try:
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
    except BaseException:
        connection.close()
        raise
    return connection


def nameless_copy(source: sqlite3.Connection) -> sqlite3.Connection:
    copy = for_writing(None)
    source.backup(copy)
    return copy


def engine_for(
    creator: Callable[[], sqlite3.Connection], pool: type[sa.Pool] = sa.QueuePool
) -> sa.Engine:
    # The connection that was used last has the pages and statements that are wanted next.
    limits = {"max_overflow": -1, "pool_use_lifo": True} if pool is sa.QueuePool else {}
    return sa.create_engine(
        "sqlite://", creator=creator, poolclass=pool, hide_parameters=True, **limits
    )


def driver(connection: sa.Connection) -> sqlite3.Connection:
    """For statements that are too small, or rows too many, for SQLAlchemy's cost on each."""
    return cast(sqlite3.Connection, connection.connection.driver_connection)


def error_code(error: Exception) -> int:
    return getattr(getattr(error, "orig", error), "sqlite_errorcode", 0) & 0xFF


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns the failures that a person can remedy into a StoreError."""
    try:
        yield
    except (sa.exc.DBAPIError, sqlite3.Error) as error:
        if error_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise Damaged(path) from error
        if problem := _PROBLEMS.get(error_code(error)):
            raise StoreError(f"the store {path} {problem}") from error
        raise
    except TimeoutError as error:
        raise StoreError(f"the store {path} {_BUSY}") from error
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EROFS):
            raise StoreError(f"the store {path} {READ_ONLY}") from error
        raise StoreError(
            f"the store {path} can't be used ({error.strerror or error}); "
            "fix that, or choose another KEEPWELL_HOME"
        ) from error
