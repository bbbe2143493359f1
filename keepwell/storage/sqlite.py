"""What is particular to SQLite: connecting, locking, keyword search, backups and erasure."""

import os
import shutil
import sqlite3
import threading
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock

from keepwell.domain import InvalidInput, StoreError
from keepwell.storage import tables as t

LOCK_WAIT_SECONDS = 60
READER_WAIT_SECONDS = 1
CHECK_ON_OPEN_BYTES = 32 * 2**20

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

# Each term is indexed as "<scope id>_<term>", so a search never reads another scope's postings.
_keyword = sa.table("keyword", sa.column("rowid"), sa.column("keyword"), sa.column("rank"))
_frequency = sa.table("keyword_frequency", sa.column("term"), sa.column("doc"))
_total = sa.table("keyword_total", sa.column("scope_id"), sa.column("passages"), sa.column("terms"))


class SQLite:
    def __init__(self, home: Path, url: str | None) -> None:
        self.path = _database_path(url) if url else home / "keepwell.db"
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
    def write(self) -> Iterator[sa.Connection]:
        """The only writer, in any process. The commit is on disk when this returns."""
        with self._writer, self.explained(), self.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def create_file(self) -> None:
        """SQLite gives its side files the permissions of this one."""
        if not self.path.exists():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(FileExistsError):
                _create_private(self.path)

    def migration_lock(self) -> AbstractContextManager[object]:
        return FileLock(self.path.with_name(self.path.name + ".lock"), mode=0o600)

    def use_write_ahead_log(self) -> None:
        with self.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")

    def check(self, *, thorough: bool) -> None:
        """Raises if the file is damaged. Reading all of a large one is left to a thorough check."""
        with self.read() as connection:
            if not thorough and self.path.stat().st_size > CHECK_ON_OPEN_BYTES:
                return
            if connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
                raise StoreError(f"the store {self.path} {_DAMAGED}")

    def back_up(self, revision: str) -> None:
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

    def compact(self) -> None:
        """Rewrites the store without a trace of deleted rows, and drops its backups."""
        with self.migration_lock(), suppress(FileNotFoundError):
            shutil.rmtree(self._backups)
        with self.write() as connection:
            # FTS5 records a deletion by appending the deleted terms, until segments merge.
            connection.exec_driver_sql("INSERT INTO keyword(keyword) VALUES ('optimize')")
        with self._writer, self.engine.connect() as connection:
            # secure_delete clears freed space, but not copies left behind when pages rebalance.
            connection.exec_driver_sql("VACUUM")

    def empty_log(self) -> bool:
        """False if a reader still needs the old pages."""
        with (
            self._writer,
            closing(sqlite3.connect(self.path, timeout=READER_WAIT_SECONDS)) as connection,
        ):
            busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not busy

    def matching(
        self, query: sa.Select[Any], scope_ids: Collection[int], terms: Collection[str]
    ) -> sa.Select[Any]:
        """Narrows a query on `passage` to those with any of the terms, best first."""
        quoted = (term.replace('"', '""') for term in _scoped(scope_ids, terms))
        # Adding zero keeps the planner from probing the keyword index once for every passage.
        return (
            query.join(_keyword, _keyword.c.rowid + 0 == t.passage.c.id)
            .where(_keyword.c.keyword.match(" OR ".join(f'"{term}"' for term in quoted)))
            .order_by(sa.func.bm25(sa.literal_column("keyword")), t.passage.c.id.desc())
        )

    def frequencies(
        self, connection: sa.Connection, scope_ids: Collection[int], terms: Collection[str]
    ) -> dict[str, int]:
        """How many passages hold each term. Terms that none holds are left out."""
        found: dict[str, int] = {}
        query = sa.select(_frequency).where(_frequency.c.term.in_(_scoped(scope_ids, terms)))
        for scoped, passages in connection.execute(query):
            term = scoped.partition("_")[2]
            found[term] = found.get(term, 0) + passages
        return found

    def totals(self, connection: sa.Connection, scope_ids: Collection[int]) -> tuple[int, int]:
        """The number of passages, and of terms in them."""
        query = sa.select(sa.func.sum(_total.c.passages), sa.func.sum(_total.c.terms))
        passages, terms = connection.execute(query.where(_total.c.scope_id.in_(scope_ids))).one()
        return passages or 0, terms or 0


def _scoped(scope_ids: Collection[int], terms: Collection[str]) -> list[str]:
    return [f"{scope_id}_{term}" for scope_id in scope_ids for term in terms]


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = FULL"):
        connection.execute(f"PRAGMA {pragma}")


def _create_private(path: Path) -> None:
    os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))


def _database_path(url: str) -> Path:
    remedy = "database_url must name a SQLite file, such as sqlite:////home/me/keepwell.db"
    try:
        parsed = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        raise InvalidInput(remedy) from None
    path = Path(parsed.database or "")
    # A relative path would give each client a store of its own, wherever it happened to start.
    if parsed.get_backend_name() != "sqlite" or not path.is_absolute() or parsed.query:
        raise InvalidInput(remedy)
    return path
