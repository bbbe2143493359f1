"""The audit log: a user's own entries, and their teammates' about what the team shares."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from keepwell.domain import DASHBOARD_AGENT, Access, Action, AuditEntry
from keepwell.storage import tables as t
from keepwell.storage.columns import Instant
from keepwell.storage.conditions import past
from keepwell.storage.stores.projects import Projects
from keepwell.storage.transaction import IDS, Transaction, batches

_c = t.audit.c
# Triggers keep it, so it is not among the tables that a restore copies.
_BY_ITEM = sa.table(
    "audit_item", sa.column("item_id"), sa.column("at", Instant()), sa.column("audit_id")
)
_TEAM_SCOPE = sa.select(t.scope.c.id).where(
    t.scope.c.owner == "", t.scope.c.kind == "team", t.scope.c.project_id == sa.bindparam("team")
)
_SHARED = sa.union_all(
    *(
        sa.select(one.c.id).where(
            one.c.scope_id == _TEAM_SCOPE.scalar_subquery(), one.c.id.in_(IDS)
        )
        for one in (t.item, t.thread, t.block)
    )
)


@dataclass(frozen=True, slots=True, kw_only=True)
class AuditFilter:
    """Empty fields allow anything."""

    id: str | None = None
    actions: Collection[Action] = ()
    agent: str | None = None
    since: datetime | None = None
    own_views: bool = True
    """Whether to keep what the user looked at in the dashboard."""


class AuditLog:
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._user = tx.access.user
        self._execute = tx.connection.execute

    def entries(
        self, filter: AuditFilter, limit: int, after: tuple[datetime, int] | None = None
    ) -> list[tuple[int, AuditEntry]]:
        """With their numbers, newest first. A teammate's has the user's own project for it."""
        at, number = (_BY_ITEM.c.at, _BY_ITEM.c.audit_id) if filter.id else (_c.at, _c.id)
        query = sa.select(t.audit).where(past(at, number, after))
        # With an id, the sums keep a planner from starting with these columns' indexes.
        owner, agent = (_c.owner + "", _c.agent + "") if filter.id else (_c.owner, _c.agent)
        if filter.id:
            query = query.join(_BY_ITEM, _c.id == number).where(_BY_ITEM.c.item_id == filter.id)
        if filter.actions:
            query = query.where(_c.action.in_(filter.actions))
        if filter.agent:
            query = query.where(agent == filter.agent)
        if filter.since:
            query = query.where(at >= filter.since)
        query = query.order_by(at.desc(), number.desc()).limit(limit)
        own = query.where(owner == self._user, _c.member.is_(None))
        if not filter.own_views:
            own = own.where(sa.or_(_c.action != "read", _c.agent != DASHBOARD_AGENT))
        found = [(r, self._user, r.project_id) for r in self._execute(own)]
        for team, project in self._teams().items():
            theirs = query.where(owner == team, _c.member != self._user)
            found += [(r, r.member, project) for r in self._execute(theirs)]
        found.sort(key=lambda one: (one[0].at, one[0].id), reverse=True)
        return [
            (r.id, AuditEntry(r.at, user, r.agent, r.action, project, tuple(r.ids)))
            for r, user, project in found[:limit]
        ]

    def agents(self) -> list[str]:
        """Hops along the index from each name to the next, rather than reading every entry."""
        found = set()
        for owner in (self._user, *self._teams()):
            following, name = sa.select(sa.func.min(_c.agent)).where(_c.owner == owner), ""
            while name := self._execute(following.where(_c.agent > name)).scalar() or "":
                found.add(name)
        return sorted(found)

    def _teams(self) -> dict[str, str]:
        projects = Projects(self._tx.connection, self._user).all()
        return {one.membership.team: one.id for one in projects if one.membership}


def audit_entry(access: Access, at: datetime, action: Action, ids: Iterable[str]) -> AuditEntry:
    project = access.project.id if access.project else ""
    teams = tuple(scope.project for scope in access.readable if scope.shared)
    return AuditEntry(at, access.user, access.agent, action, project, tuple(ids), teams)


def write_audit(connection: sa.Connection, entries: Sequence[AuditEntry]) -> None:
    """A team gets its copy only of what it holds at this moment."""
    rows = [row for entry in entries for row in _rows(connection, entry)]
    connection.execute(t.audit.insert(), rows)


def _rows(connection: sa.Connection, entry: AuditEntry) -> Iterator[dict[str, object]]:
    act = {"at": entry.at, "agent": entry.agent, "action": entry.action}
    yield dict(act, owner=entry.user, member=None, project_id=entry.project, ids=list(entry.ids))
    for team in entry.teams:
        shared = [
            id
            for ids in batches(entry.ids, 300)
            for id in connection.scalars(_SHARED, {"team": team, "ids": list(ids)})
        ]
        if shared:
            yield dict(act, owner=team, member=entry.user, project_id=team, ids=shared)
