"""Where background work waits, across the whole store."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any, get_args

import sqlalchemy as sa

from keepwell.domain import ItemType, Scope
from keepwell.storage import tables as t
from keepwell.storage.stores.job_queue import DUE, JobKind
from keepwell.storage.transaction import scope_of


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
    with_job = t.scope.c.id.in_(sa.select(t.job.c.scope_id).where(t.job.c.kind.in_(jobs), DUE))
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
