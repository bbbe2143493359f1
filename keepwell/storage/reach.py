"""The scopes that one transaction may touch. Every query on content starts here."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import TypeVar

import sqlalchemy as sa

from keepwell.domain import Access, Filter, Refused, Scope
from keepwell.storage import counters
from keepwell.storage import tables as t
from keepwell.storage.projects import Projects

T = TypeVar("T")
Condition = sa.ColumnElement[bool]

# Parameters of the statements that are built once, because building one costs more than running it.
SCOPE: sa.BindParameter[int] = sa.bindparam("scope")
SCOPES: sa.BindParameter[int] = sa.bindparam("scopes", expanding=True)
IDS: sa.BindParameter[object] = sa.bindparam("ids", expanding=True)

_OWNED = sa.select(t.scope).where(t.scope.c.owner == sa.bindparam("owner"))


class Reach:
    def __init__(self, connection: sa.Connection, access: Access, now: datetime) -> None:
        self.connection = connection
        self.access = access
        self.now = now
        self.ids: dict[Scope, int] = {}
        self.scopes: dict[int, Scope] = {}
        for row in connection.execute(_OWNED, {"owner": access.user}):
            if (scope := scope_of(row)) in access.readable:
                self.ids[scope] = row.id
                self.scopes[row.id] = scope

    def within(self, table: sa.FromClause) -> Condition:
        return table.c.scope_id.in_(list(self.scopes))

    def selected(self, filter: Filter) -> list[int]:
        kinds = filter.scopes
        return [id for id, scope in self.scopes.items() if not kinds or scope.kind in kinds]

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
        return self.ids[scope]

    def rearranged(self, scope_ids: Iterable[int]) -> None:
        """Tells every process's vector cache that it can't catch up just by appending."""
        change = counters.advance(self.connection, "change")
        self.connection.execute(
            t.scope.update().where(t.scope.c.id.in_(set(scope_ids))).values(rearranged=change)
        )


def scope_of(row: sa.Row[tuple[object, ...]]) -> Scope:
    return Scope(row.kind, row.owner, row.project_id, row.agent)


def batches(values: Sequence[T], size: int = 900) -> Iterator[Sequence[T]]:
    """Keeps an IN list within every database's limit on parameters."""
    for start in range(0, len(values), size):
        yield values[start : start + size]
