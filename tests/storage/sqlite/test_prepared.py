"""A prepared query gives what SQLAlchemy gives."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from keepwell.storage import prepared
from keepwell.storage.columns import Instant, Texts

DAYS = [datetime(2027, 1, 1, tzinfo=UTC) + timedelta(days=day) for day in range(30)]
NOTE = sa.Table(
    "note",
    sa.MetaData(),
    sa.Column("id", sa.Integer),
    sa.Column("at", Instant),
    sa.Column("paths", Texts),
    sa.Column("even", sa.Boolean),
)
_c = NOTE.c
_LISTED = sa.select(NOTE, (_c.at > DAYS[9]).label("late")).where(
    _c.id.not_in([3, 4]), _c.at >= sa.bindparam("since", DAYS[1], type_=Instant())
)
QUERY = sa.union_all(
    _LISTED.where(_c.id.in_(sa.bindparam("ids", expanding=True))),
    _LISTED.where(_c.at.in_(sa.bindparam("days", expanding=True))),
)


@pytest.mark.parametrize("count", [0, 1, 8, 9, 16, 23])
@pytest.mark.parametrize("more", [{}, {"since": DAYS[6], "unused": None}])
def test_lists_of_any_length_defaults_and_types_are_as_in_sqlalchemy(count, more):
    given = {"ids": list(range(count)), **more, "days": tuple(DAYS[count:])}
    engine = sa.create_engine("sqlite://", poolclass=sa.NullPool)
    with closing(engine.connect()) as connection:
        NOTE.create(connection)
        notes = [(id, at, ("a", "é")[: id % 3], id % 2 == 0) for id, at in enumerate(DAYS)]
        connection.execute(NOTE.insert().values(notes))

        expected = [row._asdict() for row in connection.execute(QUERY, given)]
        found = [row._asdict() for row in prepared.rows(connection, QUERY, given)]

    assert len(expected) > 20
    assert repr(found) == repr(expected)
