"""How much a user has stored, and how much background work waits. No content leaves here."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any, get_args

import sqlalchemy as sa

from keepwell.domain import ItemType, Scope
from keepwell.storage import tables as t
from keepwell.storage.chores import JobKind
from keepwell.storage.conditions import of_item
from keepwell.storage.reach import scope_of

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
        given: dict[str, object] = {"user": self._user}
        for name, scopes in (("own", _OWN_SCOPES), ("shared", _SHARED_SCOPES)):
            given[name] = self._connection.scalars(scopes, given).all()
        return sum(self._connection.scalar(query, given) or 0 for query in queries)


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

    def has_turns(self) -> bool:
        p = t.passage.c
        first = sa.select(sa.func.min(p.id)).where(p.scope_id == t.scope.c.id, p.type == "turn")
        query = sa.select(t.scope.c.id).where(first.scalar_subquery().is_not(None)).limit(1)
        return self._connection.scalar(query) is not None

    def unembedded(self, model: str, type: ItemType) -> int:
        query = sa.select(sa.func.sum(_unembedded(model, type))).select_from(t.scope)
        return int(self._connection.scalar(query) or 0)

    def busy(self, jobs: Collection[JobKind], owed: Iterable[tuple[str, ItemType]]) -> list[Scope]:
        """The scopes with such a job, or with a passage of a type that lacks its model's vector."""
        return [scope_of(row) for row in self._connection.execute(_busy(tuple(jobs), tuple(owed)))]


@lru_cache(maxsize=8)
def _busy(jobs: tuple[JobKind, ...], owed: tuple[tuple[str, ItemType], ...]) -> sa.Select[Any]:
    with_job = t.scope.c.id.in_(sa.select(t.job.c.scope_id).where(t.job.c.kind.in_(jobs)))
    waiting = sa.or_(with_job, *(_unembedded(model, type) > 0 for model, type in owed))
    return sa.select(t.scope).where(waiting).order_by(t.scope.c.id)


def _unembedded(model: str, type: ItemType) -> sa.ScalarSelect[int]:
    """Of one scope, counted from its coverage, so that finished work is never scanned."""
    p, v, cover = t.passage.c, t.vector.c, t.coverage.c
    covered = (
        sa.select(cover.passage_id)
        .where(cover.scope_id == t.scope.c.id, cover.model == model, cover.type == type)
        .correlate(t.scope)
    )
    embedded = sa.exists().where(v.scope_id == p.scope_id, v.passage_id == p.id, v.model == model)
    return (
        sa.select(sa.func.count())
        .select_from(t.passage)
        .where(p.scope_id == t.scope.c.id, p.type == type, ~embedded)
        .where(p.id > sa.func.coalesce(covered.scalar_subquery(), 0))
        .correlate(t.scope)
        .scalar_subquery()
    )
