"""Copying a SQLite store to a file and back, while servers use it."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from keepwell.domain import InvalidInput, StoreError
from keepwell.storage import counters
from keepwell.storage.migrate import FORMATS, migrate, upgrade
from keepwell.storage.sqlite.backend import SQLite
from keepwell.storage.sqlite.connections import (
    Damaged,
    driver,
    engine_for,
    error_code,
    nameless_copy,
)
from keepwell.storage.sqlite.files import for_reading
from keepwell.storage.sqlite.log import log_of
from keepwell.storage.sqlite.partial_files import (
    copy_whole,
    create_private,
    partial_name,
    whole_file,
)
from keepwell.storage.sqlite.refill import in_use, refill


@dataclass(frozen=True, slots=True)
class Contents:
    memories: int
    turns: int


@dataclass(frozen=True, slots=True)
class Replaced:
    kept: bool
    """False if there was no store to keep."""
    old_tokens: bool
    """Whether tokens came from the backup, since the store was new or damaged."""
    old_members: bool
    """The same, for the members of teams."""


def is_there(store: Path) -> bool:
    """Whether there is a store, sound or not."""
    return store.exists() or log_of(store.resolve()).exists()


def back_up(store: Path, target: Path) -> Contents:
    """One snapshot in one private file, which appears only once it is whole."""
    with closing(_backend(store)) as backend:
        migrate(backend)
        _snapshot(backend, target)
    with _explained(f"{target} can't be read"), closing(for_reading(target)) as copy:
        return _contents(copy)


def verify(backup: Path) -> Contents:
    """Raises unless the file is a sound store that this version can read."""
    if not backup.is_file():
        raise InvalidInput(f"{backup} is not a file; name one that `keepwell backup` wrote")
    unchanged = "nothing was changed"
    with _explained(f"{backup} can't be read"):
        try:
            with closing(for_reading(backup.resolve())) as connection:
                tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
                if not {"alembic_version", "passage", "item"} <= tables:
                    raise _foreign(backup)
                if _value(connection, "SELECT version_num FROM alembic_version") not in FORMATS:
                    raise InvalidInput(
                        f"{backup} is from a newer version of Keepwell; {unchanged}. Upgrade first"
                    )
                if _is_sound(connection):
                    return _contents(connection)
        except sqlite3.DatabaseError as error:
            if error_code(error) == sqlite3.SQLITE_NOTADB:
                raise _foreign(backup) from None
            if error_code(error) != sqlite3.SQLITE_CORRUPT:
                raise
    raise InvalidInput(f"{backup} is damaged or cut short; {unchanged}. Use another backup")


def restore(backup: Path, store: Path, keep: Path) -> Replaced:
    """Puts a verified backup in the store's place, and first copies the store to `keep`."""
    for leftover in keep.parent.glob(".restoring-*"):  # of a restore by 0.1.0 that was killed
        shutil.rmtree(leftover, ignore_errors=True)
    with (
        _explained(f"{store} was not restored"),
        _staged(backup) as staged,
        closing(_backend(store)) as backend,
    ):
        tokens, members = (
            bool(_value(driver(staged), f"SELECT 1 FROM {name} LIMIT 1"))
            for name in ("token", "member")
        )
        existed = is_there(store)
        if not (existed and _is_usable(backend)):
            _replace_files(backend, staged, keep)
            return Replaced(existed, tokens, members)
        migrate(backend)
        with backend.write() as live:
            _snapshot(backend, keep)  # under the lock, so that it lacks no acknowledged write
            new = not in_use(live)
            refill(live, staged, keep_controls=not new)
        return Replaced(True, new and tokens, new and members)


@contextmanager
def _staged(backup: Path) -> Iterator[sa.Connection]:
    """The backup in the present format, in a copy that has no name."""
    with closing(for_reading(backup.resolve())) as original:
        copy = nameless_copy(original)
    with closing(copy), engine_for(lambda: copy, sa.StaticPool).connect() as staged:
        staged.exec_driver_sql("BEGIN")
        upgrade(staged, None)
        counters.note_erasure(staged)
        staged.commit()
        yield staged


def _replace_files(backend: SQLite, staged: sa.Connection, keep: Path) -> None:
    store = backend.files.path
    with backend.files.replacing():
        # What SQLite can't read may still be of use to a recovery tool.
        for original, copy in ((store, keep), (log_of(store), log_of(keep))):
            if original.exists():
                copy_whole(original, copy, store)
        _save(driver(staged), store, store, before_naming=backend.files.remove_log)


def _snapshot(backend: SQLite, target: Path) -> None:
    with backend.read() as connection, _explained(f"{target} can't be written"):
        connection.rollback()  # VACUUM takes a snapshot of its own
        _save(driver(connection), target, backend.files.path)


def _save(
    db: sqlite3.Connection,
    target: Path,
    store: Path,
    before_naming: Callable[[], None] = lambda: None,
) -> None:
    with (
        whole_file(target, store) as whole,
        partial_name(target.parent, store) as name,
        create_private(name) as partial,
    ):

        def unname() -> None:
            """SQLite needs a name to open the file by, but not to go on writing it."""
            with suppress(OSError):
                if os.fstat(partial.fileno()).st_size:
                    name.unlink()

        db.set_progress_handler(unname, 1000)
        try:
            # Unlike a copy of the pages, this carries along nothing that was deleted.
            db.execute("VACUUM INTO ?", [str(name)])
        finally:
            db.set_progress_handler(None, 0)
        unname()
        shutil.copyfileobj(partial, whole)
        before_naming()


def _backend(store: Path) -> SQLite:
    return SQLite(store.parent, sa.URL.create("sqlite", database=str(store)).render_as_string())


def _is_usable(backend: SQLite) -> bool:
    with suppress(Damaged), backend.read() as connection:
        return _value(driver(connection), "PRAGMA integrity_check(1)") == "ok"
    return False


def _is_sound(connection: sqlite3.Connection) -> bool:
    intact = _value(connection, "PRAGMA integrity_check(1)") == "ok"
    return intact and not _value(connection, "PRAGMA foreign_key_check")


def _contents(connection: sqlite3.Connection) -> Contents:
    counts = dict(connection.execute("SELECT type, count(*) FROM item GROUP BY type"))
    return Contents(counts.get("memory", 0), counts.get("turn", 0))


def _value(connection: sqlite3.Connection, query: str) -> object:
    return (connection.execute(query).fetchone() or [None])[0]


def _foreign(path: Path) -> InvalidInput:
    return InvalidInput(
        f"{path} is not a Keepwell backup; nothing was changed. An export needs `keepwell import`"
    )


@contextmanager
def _explained(failure: str) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error, sa.exc.DBAPIError) as error:
        cause = getattr(error, "strerror", None) or getattr(error, "orig", error)
        raise StoreError(f"{failure} ({cause}); fix that and try again") from error
