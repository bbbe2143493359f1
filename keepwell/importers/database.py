"""Another tool's SQLite database, which is never written to."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from keepwell.importers import limits
from keepwell.importers.files import File, Tree
from keepwell.importers.records import Unreadable

MARK = b"SQLite format 3\0"
COMPANIONS = ("-wal", "-shm")
"""Endings of the files that lie beside a database. Its latest rows may be only in the first."""


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.select = connection.execute
        # Views and virtual tables have no page, and reading one would run the file's own SQL.
        names = self.select("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage")
        self.tables = frozenset(name for (name,) in names)

    def rows(self, table: str) -> Iterator[dict[str, Any]]:
        """In the order in which they were added. A table that isn't there has none."""
        if table in self.tables:
            cursor = self.select(f'SELECT * FROM "{table}" ORDER BY rowid')
            columns = [column[0] for column in cursor.description]
            yield from (dict(zip(columns, row, strict=True)) for row in cursor)

    def count(self, table: str) -> int:
        query = f'SELECT count(*) FROM "{table}"'
        return int(self.select(query).fetchone()[0]) if table in self.tables else 0


@contextmanager
def open_database(file: File, tree: Tree) -> Iterator[Database]:
    """All that is read from it is of one moment, even while its owner writes."""
    with ExitStack() as stack:
        location = file.location
        # One that is in use can't be copied whole. Beside any other, SQLite would leave files.
        if not (location and all(Path(f"{location}{end}").exists() for end in COMPANIONS)):
            location = Path(stack.enter_context(tempfile.TemporaryDirectory()), "copy")
            log = tree.find(file.path.with_name(f"{file.path.name}-wal"))
            for part, target in ((file, location), (log, Path(f"{location}-wal"))):
                if part:
                    with target.open("xb") as copy:
                        part.copy_to(copy)
        try:
            connection = sqlite3.connect(f"{location.as_uri()}?mode=ro", uri=True)
            stack.enter_context(closing(connection))
            connection.text_factory = lambda value: value.decode(errors="replace")
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.MAX_ENTRY)
            connection.executescript("PRAGMA trusted_schema = OFF; BEGIN")
            yield Database(connection)
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", "damaged")
            raise Unreadable(
                f"the database can't be read ({name}); close the program that uses it, "
                "or copy it again together with its -wal file"
            ) from None
