"""The scopes that one transaction may touch. Every query on content starts here."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import TypeVar

import sqlalchemy as sa

from keepwell.domain import Access, Filter, Item, Refused, Scope
from keepwell.storage import counters, prepared
from keepwell.storage import tables as t
from keepwell.storage.stores.projects import Projects

T = TypeVar("T")
Condition = sa.ColumnElement[bool]
Lock = Callable[[Collection[str]], None]

# Parameters of the statements that are built once, because building one costs more than running it.
SCOPE: sa.BindParameter[int] = sa.bindparam("scope")
SCOPES: sa.BindParameter[int] = sa.bindparam("scopes", expanding=True)
IDS: sa.BindParameter[object] = sa.bindparam("ids", expanding=True)

_CANDIDATES = sa.select(t.scope).where(
    t.scope.c.owner.in_([sa.bindparam("owner"), sa.literal("")]),  # a team's scope has no owner
    t.scope.c.project_id.in_(sa.bindparam("projects", expanding=True)),
)
_RAISE_VERSIONS = (
    t.scope.update().where(t.scope.c.id.in_(SCOPES)).values(version=t.scope.c.version + 1)
)
_MARK_ADDED = t.scope.update().where(t.scope.c.id.in_(SCOPES)).values(added=sa.bindparam("change"))


class Transaction:
    def __init__(
        self, connection: sa.Connection, access: Access, now: datetime, lock: Lock | None = None
    ) -> None:
        """A write comes with the locks of its Access held, and with a way to `lock` more."""
        self._lock = lock
        self.connection = connection
        self.rows = partial(prepared.rows, connection)
        self.access = access
        self.now = now
        self.written: set[int] = set()
        self.versions: dict[int, int] = {}
        self.ids: dict[Scope, int] = {}
        self.scopes: dict[int, Scope] = {}
        projects = list({scope.project for scope in access.readable})
        for row in self.rows(_CANDIDATES, {"owner": access.user, "projects": projects}):
            if scope_of(row) in access.readable:
                self._include(row)

    def within(self, table: sa.FromClause) -> Condition:
        return table.c.scope_id.in_(list(self.scopes))

    def of(self, table: sa.Table, item: Item) -> Condition:
        """The table's rows that hang from the item."""
        return sa.and_(table.c.scope_id == self.ids[item.scope], table.c.item_id == item.id)

    def selected(self, filter: Filter) -> list[int]:
        return [
            id
            for id, scope in self.scopes.items()
            if scope.kind in (filter.scopes or [scope.kind]) and filter.within in (None, scope)
        ]

    def writable(self, scope: Scope) -> int:
        """The id of a scope that the caller may write to, which is created if need be."""
        if scope not in self.access.writable:
            raise Refused(f"the {scope.kind} scope is read-only from here")
        if scope not in self.ids:
            project = self.access.project
            if project and project.id == scope.project:
                Projects(self.connection, self.access.user).register(project)
            id = counters.advance(self.connection, "scope")
            self.connection.execute(
                t.scope.insert().values(
                    id=id,
                    owner=scope.user,
                    kind=scope.kind,
                    project_id=scope.project,
                    agent=scope.agent,
                    added=0,
                    rearranged=0,
                    decay="",
                )
            )
            self.ids[scope] = id
            self.scopes[id] = scope
        self.written.add(self.ids[scope])
        return self.ids[scope]

    def widened(self, cited: Sequence[str]) -> "Transaction":
        """Also the user's other scopes, and any in which an item cites one of these ids."""
        narrow = replace(self.access, readable=self.access.writable)
        wide = Transaction(self.connection, narrow, self.now, self._lock)
        citing = sa.select(t.link.c.scope_id).where(t.link.c.kind == "evidence")
        conditions = [t.scope.c.owner == self.access.user] if self.access.user else []
        conditions += [
            t.scope.c.id.in_(citing.where(t.link.c.other_id.in_(ids))) for ids in batches(cited)
        ]
        held = locks_of(self.access)
        while True:
            for condition in conditions:
                for row in self.connection.execute(sa.select(t.scope).where(condition)):
                    wide._include(row)
            more = {lock_of(scope) for scope in wide.ids} - held
            if not (more and self._lock):
                break
            # Look again afterwards: the writer that we wait for may be moving what we found.
            self._lock(more)
            held |= more
        wide.access = replace(
            self.access, readable=frozenset(wide.ids), writable=frozenset(wide.ids)
        )
        wide.written = self.written
        return wide

    def lock_mentions(self, ids: Sequence[str]) -> None:
        """Keeps out the writers of any scope that links to these items or names them successor."""
        scope_ids = sa.union(
            sa.select(t.link.c.scope_id).where(t.link.c.other_id.in_(ids)),
            sa.select(t.item.c.scope_id).where(t.item.c.superseded_by.in_(ids)),
        )
        if self._lock:
            rows = self.connection.execute(sa.select(t.scope).where(t.scope.c.id.in_(scope_ids)))
            self._lock({lock_of(scope_of(row)) for row in rows})

    def _include(self, row: sa.Row[tuple[object, ...]]) -> None:
        scope = scope_of(row)
        self.ids[scope], self.scopes[row.id], self.versions[row.id] = row.id, scope, row.version

    def raise_versions(self) -> None:
        if self.written:
            self.connection.execute(_RAISE_VERSIONS, {"scopes": list(self.written)})

    def added(self, scope_ids: Collection[int]) -> int:
        """Tells every process's vector cache to append the vectors that bear the returned mark."""
        change = counters.advance(self.connection, "change")
        self.connection.execute(_MARK_ADDED, {"scopes": list(scope_ids), "change": change})
        return change

    def rearranged(self, scope_ids: Iterable[int]) -> None:
        """Tells every process's vector cache that it can't catch up just by appending."""
        change = counters.advance(self.connection, "change")
        self.connection.execute(
            t.scope.update().where(t.scope.c.id.in_(set(scope_ids))).values(rearranged=change)
        )


def user_lock(user: str) -> str:
    """Guards all of a user's scopes, and their projects and controls."""
    return f"user:{user}"


def lock_of(scope: Scope) -> str:
    return f"team:{scope.project}" if scope.shared else user_lock(scope.user)


def locks_of(access: Access) -> set[str]:
    """What a write may read is locked too, so that it can't change under the write."""
    locks = {lock_of(scope) for scope in access.readable | access.writable}
    return locks | {user_lock(access.user)} if access.user else locks


def scope_of(row: sa.Row[tuple[object, ...]]) -> Scope:
    return Scope(row.kind, row.owner, row.project_id, row.agent)


def batches(values: Sequence[T], size: int = 900) -> Iterator[Sequence[T]]:
    """Keeps an IN list within every database's limit on parameters."""
    for start in range(0, len(values), size):
        yield values[start : start + size]
