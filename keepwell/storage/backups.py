"""Copying a SQLite store to a file and back, while servers use it."""

import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import sqlalchemy as sa

from keepwell.domain import InvalidInput, StoreError
from keepwell.storage import tables as t
from keepwell.storage.database import Database
from keepwell.storage.migrate import FORMATS
from keepwell.storage.sqlite import LOCK_WAIT_SECONDS

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
# Going back in time must not let a revoked token in again, or end a pause.
_CONTROLS = ("token", "token_project", "pause")
_NUMBERED = ("scope", "passage")


@dataclass(frozen=True, slots=True)
class Contents:
    memories: int
    turns: int


@dataclass(frozen=True, slots=True)
class Replaced:
    kept: bool
    """False if there was no store to keep."""
    damaged: bool
    old_tokens: bool
    """Whether tokens came back from the backup."""
    old_members: bool
    """Whether anyone got back a place or a role in a team."""


def back_up(store: Path, target: Path) -> Contents:
    """One snapshot in one private file, which appears only once it is whole."""
    with _explained(f"{target} can't be written"):
        _snapshot(store, target)
        with closing(_connect(target)) as copy:
            return _contents(copy)


def verify(backup: Path) -> Contents:
    """Raises unless the file is a sound store that this version can read."""
    if not backup.is_file():
        raise InvalidInput(f"{backup} is not a file; name one that `keepwell backup` wrote")
    unchanged = "nothing was changed"
    with _explained(f"{backup} can't be read"):
        try:
            with closing(_connect(backup, "ro")) as connection:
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
            if _code(error) == sqlite3.SQLITE_NOTADB:
                raise _foreign(backup) from None
            if _code(error) != sqlite3.SQLITE_CORRUPT:
                raise
    raise InvalidInput(f"{backup} is damaged or cut short; {unchanged}. Use another backup")


def restore(backup: Path, store: Path, keep: Path) -> Replaced:
    """Puts a verified backup in the store's place, and first copies the store to `keep`."""
    with (
        _explained(f"{store} was not restored"),
        tempfile.TemporaryDirectory(prefix=".restoring-", dir=keep.parent) as folder,
    ):
        staged = _migrated(Path(folder, "backup.db"), backup)
        existed = store.exists() and store.stat().st_size > 0
        if existed and _is_usable(store):
            with closing(_connect(_migrated(store))) as connection:
                return _refill(connection, staged, keep=(store, keep))
        # The counters are lost, so numbers start beyond any that a running server can have seen.
        with closing(_connect(_migrated(Path(folder, "new.db")))) as rebuilt:
            for name in (*_NUMBERED, "change"):
                _raise_counter(rebuilt, name, time.time_ns() // 10**6)
            replaced = _refill(rebuilt, staged, keep=None)
            if existed:
                _copy_bytes(store, keep)
            _overwrite(store, rebuilt)
        return replace(replaced, kept=existed, damaged=existed)


def _refill(
    connection: sqlite3.Connection, staged: Path, keep: tuple[Path, Path] | None
) -> Replaced:
    """One transaction, so that each of a server's calls comes wholly before it or after it.

    Scopes and passages get numbers that the store has never used. Every cache in a running server
    is keyed by those, so none can be taken for the restored content's.
    """
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("ATTACH ? AS backup", [str(staged)])
    connection.execute("BEGIN IMMEDIATE")
    if keep:
        _snapshot(*keep)  # under the lock, so that it lacks no acknowledged write
    in_use = any(
        _value(connection, f"SELECT 1 FROM main.{name} LIMIT 1")
        for name in ("scope", "audit", *_CONTROLS)
    )
    members = "SELECT team_id, owner, role FROM {}.member".format
    old_members = bool(_value(connection, f"{members('backup')} EXCEPT {members('main')}"))
    shifts = {}
    for name in _NUMBERED:
        first, last = connection.execute(f"SELECT min(id), max(id) FROM backup.{name}").fetchone()
        shifts[name] = _counter(connection, name) + 1 - (first or 1)
        _raise_counter(connection, name, (last or 0) + shifts[name])
    _raise_counter(connection, "change", _counter(connection, "change", "backup"))
    _raise_counter(connection, "erasure_due", _counter(connection, "erasure_due") + 1)
    for table in t.metadata.sorted_tables:
        if table is not t.counter and not (in_use and table.name in _CONTROLS):
            connection.execute(f'DELETE FROM main."{table.name}"')
            connection.execute(_copy(table, shifts))
    # A model's progress may lie past the last passage that is left, and new ones start there.
    connection.execute(
        "UPDATE main.coverage SET passage_id = min(passage_id, ?)",
        [_counter(connection, "passage")],
    )
    connection.execute(
        "DELETE FROM main.token_project WHERE project_id NOT IN (SELECT id FROM main.project)"
    )
    old_tokens = not in_use and bool(_value(connection, "SELECT 1 FROM main.token LIMIT 1"))
    connection.execute("COMMIT")
    return Replaced(kept=True, damaged=False, old_tokens=old_tokens, old_members=old_members)


def _copy(table: sa.Table, shifts: dict[str, int]) -> str:
    names = [column.name for column in table.columns]
    by_column = {f"{name}_id": shift for name, shift in shifts.items()}
    if table.name in shifts:
        by_column["id"] = shifts[table.name]
    columns = ", ".join(f'"{name}"' for name in names)
    values = ", ".join(
        f'"{name}" + {by_column[name]}' if name in by_column else f'"{name}"' for name in names
    )
    return f'INSERT INTO main."{table.name}" ({columns}) SELECT {values} FROM backup."{table.name}"'


def _counter(connection: sqlite3.Connection, name: str, schema: str = "main") -> int:
    row = connection.execute(
        f"SELECT value FROM {schema}.counter WHERE name = ?", [name]
    ).fetchone()
    return int(row[0]) if row else 0


def _raise_counter(connection: sqlite3.Connection, name: str, value: int) -> None:
    value = max(value, _counter(connection, name))
    connection.execute("REPLACE INTO main.counter (name, value) VALUES (?, ?)", [name, value])


def _migrated(path: Path, source: Path | None = None) -> Path:
    if source:
        with closing(_connect(source, "ro")) as original, closing(_connect(path, "rwc")) as copy:
            original.backup(copy)
    url = sa.URL.create("sqlite", database=str(path)).render_as_string()
    with closing(Database(path.parent, url)) as database:
        database.scopes()
    return path


def _snapshot(store: Path, target: Path) -> None:
    descriptor, name = tempfile.mkstemp(prefix=f".{target.name}.", dir=target.parent)
    try:
        with os.fdopen(descriptor, "wb") as partial:
            with closing(_connect(store)) as connection:
                # Unlike a copy of the pages, this carries along nothing that was deleted.
                connection.execute("VACUUM INTO ?", [name])
            os.fsync(partial.fileno())
        Path(name).replace(target)
    finally:
        Path(name).unlink(missing_ok=True)


def _copy_bytes(store: Path, keep: Path) -> None:
    """What SQLite can't read may still be of use to a recovery tool."""
    for suffix in ("", "-wal"):
        with suppress(FileNotFoundError), Path(f"{store}{suffix}").open("rb") as original:
            flags = os.O_CREAT | os.O_EXCL | os.O_WRONLY | getattr(os, "O_BINARY", 0)
            with os.fdopen(os.open(f"{keep}{suffix}", flags, 0o600), "wb") as copy:
                shutil.copyfileobj(original, copy)
                copy.flush()
                os.fsync(copy.fileno())


def _overwrite(store: Path, rebuilt: sqlite3.Connection) -> None:
    """In place, since a server would go on writing to a file that was renamed under it."""
    store.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    store.touch(mode=0o600)
    try:
        with closing(_connect(store)) as connection:
            rebuilt.backup(connection)
    except sqlite3.DatabaseError as error:
        if _code(error) not in _DAMAGE:
            raise
        os.truncate(store, 0)  # SQLite won't write over a header that it can't read
        with closing(_connect(store)) as connection:
            rebuilt.backup(connection)


def _is_usable(store: Path) -> bool:
    try:
        with closing(_connect(store)) as connection:
            return _value(connection, "PRAGMA integrity_check(1)") == "ok"
    except sqlite3.DatabaseError as error:
        if _code(error) in _DAMAGE:
            return False
        raise


def _is_sound(connection: sqlite3.Connection) -> bool:
    intact = _value(connection, "PRAGMA integrity_check(1)") == "ok"
    return intact and not _value(connection, "PRAGMA foreign_key_check")


def _contents(connection: sqlite3.Connection) -> Contents:
    counts = dict(connection.execute("SELECT type, count(*) FROM item GROUP BY type"))
    return Contents(counts.get("memory", 0), counts.get("turn", 0))


def _connect(path: Path, mode: str = "rw") -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?mode={mode}"
    return sqlite3.connect(uri, uri=True, timeout=LOCK_WAIT_SECONDS, isolation_level=None)


def _value(connection: sqlite3.Connection, query: str) -> object:
    return (connection.execute(query).fetchone() or [None])[0]


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _foreign(path: Path) -> InvalidInput:
    return InvalidInput(
        f"{path} is not a Keepwell backup; nothing was changed. An export needs `keepwell import`"
    )


@contextmanager
def _explained(failure: str) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise StoreError(f"{failure} ({cause}); fix that and try again") from error
