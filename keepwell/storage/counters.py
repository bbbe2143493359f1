"""Store-wide counters. They never go back, so a number is never reused."""

from typing import Literal

import sqlalchemy as sa

from keepwell.storage import tables as t

Counter = Literal["change", "passage", "scope", "erasure_due", "erasure_compacted", "erasure_done"]

_READ = sa.select(t.counter.c.value).where(t.counter.c.name == sa.bindparam("counter"))
_RAISE = (
    t.counter.update()
    .where(t.counter.c.name == sa.bindparam("counter"))
    .values(value=sa.bindparam("to"))
)


def read(connection: sa.Connection, name: Counter) -> int:
    return connection.scalar(_READ, {"counter": name}) or 0


def raise_to(connection: sa.Connection, name: Counter, value: int) -> None:
    if value > read(connection, name):
        _write(connection, name, value)


def advance(connection: sa.Connection, name: Counter, by: int = 1) -> int:
    """Returns the new value."""
    value = read(connection, name) + by
    _write(connection, name, value)
    return value


def _write(connection: sa.Connection, name: Counter, value: int) -> None:
    if not connection.execute(_RAISE, {"counter": name, "to": value}).rowcount:
        connection.execute(t.counter.insert(), {"name": name, "value": value})
