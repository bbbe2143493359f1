"""How much a user has stored, and how much background work waits. No content leaves here."""

import sqlalchemy as sa

from keepwell.storage import tables as t
from keepwell.storage.conditions import of_item

_USER = sa.bindparam("user", type_=sa.String())
# Ids are looked up first. Given a subquery, PostgreSQL plans for a scope of average size, and
# beside one very large user that means reading everybody's items.
_OWN, _SHARED = (sa.bindparam(name, type_=sa.Integer, expanding=True) for name in ("own", "shared"))
_OWN_SCOPES = sa.select(t.scope.c.id).where(t.scope.c.owner == _USER)
_SHARED_SCOPES = sa.select(t.scope.c.id).where(
    t.scope.c.owner == "",
    t.scope.c.project_id.in_(sa.select(t.member.c.team_id).where(t.member.c.owner == _USER)),
)
_ITEMS = (
    t.item.c.scope_id.in_(_OWN),
    sa.and_(t.item.c.scope_id.in_(_SHARED), t.item.c.author == _USER),
)
_COUNTS = [sa.select(sa.func.count()).select_from(t.item).where(mine) for mine in _ITEMS]


def _length(column: sa.ColumnElement[str]) -> sa.Select[int]:
    return sa.select(sa.func.sum(sa.func.length(column)))


_LENGTHS = [
    *(_length(t.item.c.content).where(mine) for mine in _ITEMS),
    _length(t.revision.c.content).where(t.revision.c.scope_id.in_(_OWN)),
    _length(t.revision.c.content).where(
        t.revision.c.scope_id.in_(_SHARED), of_item(t.revision), t.item.c.author == _USER
    ),
    _length(t.thread.c.summary).where(t.thread.c.scope_id.in_(_OWN)),
    *(_length(one.c.text).where(one.c.scope_id.in_(_OWN)) for one in (t.block, t.block_revision)),
]


class Usage:
    """All that a user holds, in every project, with what they wrote to their teams."""

    def __init__(self, connection: sa.Connection, user: str) -> None:
        self._connection = connection
        self._user = user
        self.growing = False
        """Whether this transaction takes in new text."""

    def items(self) -> int:
        return self._total(_COUNTS)

    def characters(self) -> int:
        return self._total(_LENGTHS)

    def _total(self, queries: list[sa.Select[int]]) -> int:
        given: dict[str, object] = {"user": self._user}
        for name, scopes in (("own", _OWN_SCOPES), ("shared", _SHARED_SCOPES)):
            given[name] = self._connection.scalars(scopes, given).all()
        return sum(self._connection.scalar(query, given) or 0 for query in queries)
