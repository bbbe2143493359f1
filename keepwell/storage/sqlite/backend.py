"""What is particular to SQLite: transactions, checkpoints, migration and erasure."""

import shutil
import sqlite3
import threading
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Literal

import sqlalchemy as sa

from keepwell.domain import InvalidInput, StoreError
from keepwell.storage import counters
from keepwell.storage.backend import FORMAT
from keepwell.storage.sqlite import vector_packs
from keepwell.storage.sqlite.connections import (
    LOG_BYTES,
    READ_ONLY,
    Damaged,
    driver,
    engine_for,
    explained,
    for_writing,
    nameless_copy,
)
from keepwell.storage.sqlite.files import Files, Opening
from keepwell.storage.sqlite.locks import held, held_in_turn
from keepwell.storage.sqlite.log import header, mark
from keepwell.storage.sqlite.partial_files import create_private, sweep
from keepwell.storage.sqlite.search import SQLiteIndex

READER_WAIT_SECONDS = 1
CHECK_ON_OPEN_BYTES = 8 * 2**20


class SQLite:
    schema = None

    def __init__(self, home: Path, url: str | None) -> None:
        self.path = _database_path(url) if url else home / "keepwell.db"
        self.location = str(self.path)
        self.files = Files(self.path)
        self._backups = self.path.with_name(self.path.name + ".backups")
        self._writer = threading.Lock()

    @property
    def index(self) -> SQLiteIndex:
        return self._current().index

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """One consistent snapshot."""
        opening = self._current()
        with explained(self.path), opening.engine.connect() as connection:
            if not isinstance(opening.engine.pool, sa.StaticPool):  # such a copy never changes
                connection.exec_driver_sql("BEGIN")
            yield connection
            if not opening.epoch:  # no lock may have kept a writer from changing the file
                self.files.require_unchanged(opening)

    @contextmanager
    def write(self, locks: Collection[str] = ()) -> Iterator[sa.Connection]:
        """The only writer, in any process. The commit is on disk, and in place, on return."""
        with self._alone() as opening:
            if not self.files.log_bytes():
                self._start_log(opening)
            with self._transaction(opening) as connection:
                yield connection
            if self.files.log_bytes() > LOG_BYTES:
                self._try_checkpoint(opening, "PASSIVE")

    @contextmanager
    def transaction(self, locks: Collection[str] | None) -> Iterator[tuple[sa.Connection, object]]:
        with self.read() if locks is None else self.write() as connection:
            yield connection, driver(connection).execute(FORMAT).fetchone()[0]

    def lock(self, connection: sa.Connection, locks: Collection[str]) -> None:
        """The only writer holds them all already."""

    def create(self) -> None:
        self._current()

    @contextmanager
    def migration_lock(self) -> Iterator[None]:
        locked = held(self.path, seconds=-1) if self._current().epoch else nullcontext()
        with explained(self.path), locked:
            yield

    @contextmanager
    def migration(self, current: str | None) -> Iterator[sa.Connection]:
        """A read-only store stays as it is, and is read from an upgraded copy."""
        opening = self._current()
        if current is not None:
            self.check(thorough=True)
        if opening.epoch:
            if current is not None:
                self._back_up(current)
            with self.write() as connection:
                yield connection
            with self._alone() as opening:  # or a new file without its log would pass for empty
                self._try_checkpoint(opening, "RESTART")
            return
        with self.read() as original:
            copy = nameless_copy(driver(original))
        opening.guards.append(copy)
        engine = engine_for(lambda: copy, sa.StaticPool)
        with explained(self.path), engine.begin() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection
        opening.engine = engine

    def check(self, *, thorough: bool) -> None:
        """Raises if the file is damaged. Reading all of a large one is left to a thorough check."""
        with self.read() as connection:
            if not thorough and self.path.stat().st_size > CHECK_ON_OPEN_BYTES:
                return
            if connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
                raise Damaged(self.path)

    def pack_vectors(self) -> bool:
        with self.read() as connection:
            if not (vector_packs.due(driver(connection)) and self._current().epoch):
                return False
        with self.write() as connection:
            if unpacked := vector_packs.due(driver(connection)):
                change = counters.advance(connection, "change")
                vector_packs.pack(driver(connection), unpacked, change)
        return True

    def erasure_pending(self) -> bool:
        due, _, done = self._erasure()
        return done < due

    def finish_erasure(self) -> bool:
        index = self.index
        due, compacted, done = self._erasure()
        with explained(self.path):
            sweep(self.files.path)
        if done >= due:
            return True
        if compacted < due:
            self._compact()
            self._note(index, "erasure_compacted", due)
        with self._alone() as opening:
            if not self._checkpoint(opening, "TRUNCATE"):
                return False
        self._note(index, "erasure_done", due)
        return True

    def close(self) -> None:
        self.files.close()

    def _current(self) -> Opening:
        with explained(self.path):
            return self.files.current()

    @contextmanager
    def _alone(self) -> Iterator[Opening]:
        """Surrounds every write and every checkpoint."""
        self._writable()  # before the lock, which would make a folder for itself
        with self._writer, explained(self.path), held_in_turn(self.files.path, "write"):
            yield self._writable()

    def _writable(self) -> Opening:
        if not (opening := self._current()).epoch:
            raise StoreError(f"the store {self.path} {READ_ONLY}")
        return opening

    @contextmanager
    def _transaction(self, opening: Opening) -> Iterator[sa.Connection]:
        with opening.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            db = driver(connection)
            before, changes = header(db), db.total_changes
            yield connection
            if db.total_changes != changes:
                mark(db, before)
            connection.commit()
        self.files.require_in_place(opening)

    def _start_log(self, opening: Opening) -> None:
        """Makes the file differ from each copy taken while it had no log.

        Otherwise such a copy, once put back, would pass for the owner of the log that starts now.
        """
        with opening.engine.connect() as connection:
            db = driver(connection)
            if db.execute("PRAGMA journal_mode").fetchone() != ("wal",):  # as in a backup
                self.files.switch_to_log(opening, db)
            db.execute("BEGIN IMMEDIATE")
            mark(db, header(db))
            db.execute("COMMIT")
        self._try_checkpoint(opening, "RESTART")

    def _try_checkpoint(self, opening: Opening, mode: Literal["PASSIVE", "RESTART"]) -> None:
        with suppress(StoreError), explained(self.path):  # what is in the log is safe there
            self._checkpoint(opening, mode)

    def _checkpoint(
        self, opening: Opening, mode: Literal["PASSIVE", "RESTART", "TRUNCATE"]
    ) -> bool:
        """False if a reader still needs the old pages. The caller must be `_alone`.

        Before 3.51.3, a checkpoint loses later commits if a writer starts the log again just as it
        begins (sqlite.org/wal.html#walresetbug). A passive one doesn't take SQLite's write lock,
        and the others turn passive when they can't get it. The one that SQLite runs on closing is
        safe, since it first locks out every other connection.
        """
        with (
            self.files.changing(opening),
            _impatient(opening) as db,
            _impatient(opening) as blocker,
        ):
            if mode == "PASSIVE":
                blocker.execute("BEGIN IMMEDIATE")  # for programs that don't know our lock
            busy, _, _ = db.execute(f"PRAGMA wal_checkpoint({mode})").fetchone()
        return not busy

    def _erasure(self) -> tuple[int, int, int]:
        with self.read() as connection:
            return (
                counters.read(connection, "erasure_due"),
                counters.read(connection, "erasure_compacted"),
                counters.read(connection, "erasure_done"),
            )

    def _note(self, index: SQLiteIndex, name: counters.Mark, value: int) -> None:
        with self.write() as connection:
            if self.index is not index:  # the work was done on another file
                raise self.files.replaced()
            counters.raise_to(connection, name, value)

    def _back_up(self, revision: str) -> None:
        partial = self._backups / "partial"
        with self.read() as source:
            self._backups.mkdir(mode=0o700, exist_ok=True)
            partial.unlink(missing_ok=True)
            create_private(partial).close()
            try:
                with closing(for_writing(partial)) as copy:
                    driver(source).backup(copy)
                partial.replace(self._backups / f"format-{revision}.db")
            finally:
                partial.unlink(missing_ok=True)

    def _compact(self) -> None:
        """Rewrites the store without a trace of deleted rows, and drops its backups."""
        self._writable()
        with self.migration_lock(), suppress(FileNotFoundError):
            shutil.rmtree(self._backups)
        with self.write() as connection:
            # FTS5 records a deletion by appending the deleted terms, until segments merge.
            connection.exec_driver_sql("INSERT INTO keyword(keyword) VALUES ('optimize')")
        with self._alone() as opening, opening.engine.connect() as connection:
            # secure_delete clears freed space, but not copies left behind when pages rebalance.
            connection.exec_driver_sql("VACUUM")


@contextmanager
def _impatient(opening: Opening) -> Iterator[sqlite3.Connection]:
    with opening.engine.connect() as connection:
        db = driver(connection)
        (usual,) = db.execute("PRAGMA busy_timeout").fetchone()
        db.execute(f"PRAGMA busy_timeout = {READER_WAIT_SECONDS * 1000}")
        try:
            yield db
        finally:
            db.execute(f"PRAGMA busy_timeout = {usual}")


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
