"""Store-wide counters. They never go back, so a number is never reused.

SQLite's one writer keeps them in rows. In PostgreSQL a row would make every writer wait for every
other, so they are sequences there.
"""

from collections.abc import Sequence
from typing import Literal

import sqlalchemy as sa

from keepwell.storage import prepared
from keepwell.storage import tables as t

Series = Literal["change", "passage", "scope"]
Mark = Literal["erasure_due", "erasure_compacted", "erasure_done"]

_READ = sa.select(t.counter.c.value).where(t.counter.c.name == sa.bindparam("counter"))
_RAISE = (
    t.counter.update()
    .where(t.counter.c.name == sa.bindparam("counter"))
    .values(value=sa.bindparam("to"))
)
_DRAW = sa.text("SELECT nextval(CAST(:sequence AS regclass)) FROM generate_series(1, :count)")
_NOTE_ERASURE = sa.text("INSERT INTO erasure VALUES (pg_current_xact_id()) ON CONFLICT DO NOTHING")


def take(connection: sa.Connection, name: Series, count: int) -> Sequence[int]:
    """New numbers in rising order, though not always consecutive."""
    if connection.dialect.name == "postgresql":
        return connection.scalars(_DRAW, {"sequence": f"{name}_number", "count": count}).all()
    last = read(connection, name)
    _write(connection, name, last + count)
    return range(last + 1, last + count + 1)


def advance(connection: sa.Connection, name: Series) -> int:
    return take(connection, name, 1)[0]


def note_erasure(connection: sa.Connection) -> None:
    """Leaves word, in the transaction that deletes, that `finish_erasure` has work to do."""
    if connection.dialect.name == "postgresql":
        connection.execute(_NOTE_ERASURE)
    else:
        _write(connection, "erasure_due", read(connection, "erasure_due") + 1)


def read(connection: sa.Connection, name: Series | Mark) -> int:
    """For SQLite only."""
    return sum(row.value for row in prepared.rows(connection, _READ, {"counter": name}))


def raise_to(connection: sa.Connection, name: Series | Mark, value: int) -> None:
    if value > read(connection, name):
        _write(connection, name, value)


def _write(connection: sa.Connection, name: Series | Mark, value: int) -> None:
    if not connection.execute(_RAISE, {"counter": name, "to": value}).rowcount:
        connection.execute(t.counter.insert(), {"name": name, "value": value})
