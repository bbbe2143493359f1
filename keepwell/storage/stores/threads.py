"""Conversation threads and the order of their turns."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from keepwell.domain import Role, Scope, Thread, Turn, new_id
from keepwell.storage import counters
from keepwell.storage import tables as t
from keepwell.storage.stores.items import Items, digest
from keepwell.storage.stores.projects import unused_name
from keepwell.storage.transaction import Condition, Transaction

_c, _i = t.thread.c, t.item.c
_ITS_TURNS = sa.and_(_i.scope_id == _c.scope_id, _i.thread_id == _c.id)


class Threads:
    def __init__(self, tx: Transaction, items: Items) -> None:
        self._tx = tx
        self._items = items
        self._execute = tx.connection.execute

    def latest(self, limit: int | None = None, within: Collection[Scope] = ()) -> list[Thread]:
        ids = [id for scope, id in self._tx.ids.items() if scope in within]
        return self._where(_c.scope_id.in_(ids) if within else sa.true(), limit)

    def named(self, name: str) -> list[Thread]:
        """By name or id. Each scope in reach can have one of a name."""
        return self._where(sa.or_(_c.name == name, _c.id == name))

    def with_ids(self, ids: Collection[str]) -> list[Thread]:
        return [thread for thread in self.latest() if thread.id in ids]

    def with_summary(self) -> list[Thread]:
        return self._where(_c.summary.is_not(None))

    def start(self, scope: Scope, name: str) -> Thread:
        thread = Thread(new_id("h"), scope, name, self._tx.now, 0, None, 0)
        scope_id = self._tx.writable(scope)
        self._execute(t.thread.insert().values(scope_id=scope_id, id=thread.id, **_columns(thread)))
        return thread

    def save(self, thread: Thread) -> None:
        self._execute(t.thread.update().where(self._is(thread)).values(**_columns(thread)))

    def size(self, thread: Thread) -> int:
        query = sa.select(sa.func.count()).select_from(t.item).where(self._holds(thread))
        return self._execute(query.where(_i.held.is_(None))).scalar_one()

    def turn_ids(self, thread: Thread) -> list[str]:
        """Held turns included."""
        query = sa.select(_i.id).where(self._holds(thread)).order_by(_i.position)
        return list(self._execute(query).scalars())

    def known_refs(self, thread: Thread, refs: Collection[str]) -> set[str]:
        query = sa.select(_i.ref).where(self._holds(thread), _i.ref.in_(refs))
        return set(self._execute(query).scalars())

    def with_same_words(self, scope: Scope, turn: Turn) -> list[Turn]:
        """The scope's turns, of any thread, that have this one's ref and wording."""
        query = sa.select(_i.id).where(
            _i.scope_id == self._tx.ids.get(scope),
            _i.digest == digest(turn.content),
            _i.ref == turn.ref,
        )
        found = self._items.get(self._execute(query).scalars()).values()
        return [one for one in found if isinstance(one, Turn)]

    def tail(self, thread: Thread, limit: int, before: int | None = None) -> list[Turn]:
        """The last turns before a position, latest first, without held ones."""
        query = sa.select(_i.id).where(self._holds(thread))
        if before is not None:
            query = query.where(_i.position < before)
        return self._turns(query.order_by(_i.position.desc()).limit(limit))

    def said_by(
        self, role: Role, threads: Collection[Thread], limit: int, *, earliest: bool = False
    ) -> list[Turn]:
        """The latest of their turns in a role, latest first. Or the earliest, in order."""
        order = [_i.position] if earliest else [_i.valid_from.desc(), _i.position.desc()]
        query = sa.select(_i.id).where(sa.or_(sa.false(), *map(self._holds, threads)))
        return self._turns(query.where(_i.role == role).order_by(*order).limit(limit))

    def before(self, turn: Turn, count: int, *, beyond: int = 0) -> list[Turn]:
        """In the order in which they were said. They end `beyond` so many positions later."""
        threads = [thread for thread in self.named(turn.thread) if thread.scope == turn.scope]
        return self.tail(threads[0], count, turn.position + beyond)[::-1]

    def erase(self, threads: Collection[Thread]) -> None:
        """Erases the name and summary of each thread that has no turn left."""
        for thread in threads:
            emptied = t.thread.delete().where(self._is(thread), ~sa.exists().where(_ITS_TURNS))
            if self._execute(emptied).rowcount:
                counters.note_erasure(self._tx.connection)

    def move_all(self, source: Scope, target: Scope) -> None:
        """A thread whose name is taken in the target gets a suffix."""
        threads = self.latest()
        taken = {thread.name for thread in threads if thread.scope == target}
        for thread in threads:
            if thread.scope == source:
                name = unused_name(thread.name, taken)
                taken.add(name)
                moved = {"scope_id": self._tx.writable(target), "name": name}
                self._execute(t.thread.update().where(self._is(thread)).values(**moved))

    def _is(self, thread: Thread) -> Condition:
        return sa.and_(_c.scope_id == self._tx.writable(thread.scope), _c.id == thread.id)

    def _holds(self, thread: Thread) -> Condition:
        return sa.and_(_i.scope_id == self._tx.ids[thread.scope], _i.thread_id == thread.id)

    def _where(self, condition: Condition, limit: int | None = None) -> list[Thread]:
        query = sa.select(t.thread).where(self._tx.within(t.thread), condition)
        rows = self._execute(query.order_by(_c.updated_at.desc(), _c.id).limit(limit))
        return [thread_in(self._tx, row) for row in rows]

    def _turns(self, query: sa.Select[str]) -> list[Turn]:
        found = self._items.get(self._execute(query.where(_i.held.is_(None))).scalars()).values()
        return [turn for turn in found if isinstance(turn, Turn)]


def thread_in(tx: Transaction, row: sa.Row[*tuple[Any, ...]]) -> Thread:
    return Thread(row.id, tx.scopes[row.scope_id], **_columns(row))


def _columns(thread: object) -> dict[str, Any]:
    names = ("name", "updated_at", "last_position", "summary", "summarised")
    return {name: getattr(thread, name) for name in names}
