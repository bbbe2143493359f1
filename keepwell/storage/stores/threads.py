"""Conversation threads and the order of their turns."""

from collections.abc import Collection

import sqlalchemy as sa

from keepwell.domain import Scope, Thread, Turn, new_id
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

    def latest(self, limit: int | None = None) -> list[Thread]:
        return self._where(sa.true(), limit)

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
        query = sa.select(_i.id).where(self._holds(thread), _i.held.is_(None))
        if before is not None:
            query = query.where(_i.position < before)
        ids = self._execute(query.order_by(_i.position.desc()).limit(limit)).scalars()
        return [turn for turn in self._items.get(ids).values() if isinstance(turn, Turn)]

    def before(self, turn: Turn, count: int) -> list[Turn]:
        """In the order in which they were said."""
        threads = [thread for thread in self.named(turn.thread) if thread.scope == turn.scope]
        return self.tail(threads[0], count, turn.position)[::-1]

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
        return [
            Thread(
                row.id,
                self._tx.scopes[row.scope_id],
                row.name,
                row.updated_at,
                row.last_position,
                row.summary,
                row.summarised,
            )
            for row in self._execute(query.order_by(_c.updated_at.desc(), _c.id).limit(limit))
        ]


def _columns(thread: Thread) -> dict[str, object]:
    names = ("name", "updated_at", "last_position", "summary", "summarised")
    return {name: getattr(thread, name) for name in names}
