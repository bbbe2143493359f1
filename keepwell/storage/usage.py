"""How much a user has stored, and how much background work waits. Only totals leave here."""

from typing import get_args

import sqlalchemy as sa

from keepwell.domain import ItemType
from keepwell.storage import tables as t
from keepwell.storage.chores import JobKind
from keepwell.storage.conditions import of_item

_USER = sa.bindparam("user", type_=sa.String())
_OWN = sa.select(t.scope.c.id).where(t.scope.c.owner == _USER)
_SHARED = sa.select(t.scope.c.id).where(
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
    _length(t.block.c.text).where(t.block.c.scope_id.in_(_OWN)),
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
        return sum(self._connection.scalar(query, {"user": self._user}) or 0 for query in queries)


class Workload:
    """The whole store's."""

    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def writes(self) -> int:
        """Differs after any process's write."""
        return int(self._connection.scalar(sa.select(sa.func.sum(t.scope.c.version))) or 0)

    def jobs(self) -> dict[str, int]:
        query = sa.select(t.job.c.kind, sa.func.count()).group_by(t.job.c.kind)
        waiting = dict(self._connection.execute(query).all())
        return dict.fromkeys(get_args(JobKind), 0) | waiting

    def unembedded(self, model: str, type: ItemType) -> int:
        """Counted scope by scope from each one's coverage, so finished work is never scanned."""
        p, v, cover = t.passage.c, t.vector.c, t.coverage.c
        embedded = sa.exists().where(
            v.scope_id == p.scope_id, v.passage_id == p.id, v.model == model
        )
        waiting = (
            sa.select(sa.func.count())
            .select_from(t.passage)
            .where(p.scope_id == t.scope.c.id, p.type == type, ~embedded)
            .where(p.id > sa.func.coalesce(cover.passage_id, 0))
            .correlate(t.scope, t.coverage)
        )
        shelves = t.scope.outerjoin(
            t.coverage,
            sa.and_(cover.scope_id == t.scope.c.id, cover.model == model, cover.type == type),
        )
        query = sa.select(sa.func.sum(waiting.scalar_subquery())).select_from(shelves)
        return int(self._connection.scalar(query) or 0)
