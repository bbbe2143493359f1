"""Keyed hashes of what was forgotten. They can confirm a guess, but don't hold the text."""

import hmac
import secrets
from collections.abc import Collection, Iterable

import sqlalchemy as sa

from keepwell.domain import Scope
from keepwell.storage import tables as t
from keepwell.storage.reach import SCOPES, Reach, batches

_c = t.tombstone.c
_KEY = sa.select(t.secret.c.value).where(t.secret.c.name == "tombstone")
_ONE = sa.and_(_c.scope_id.in_(SCOPES), _c.hash == sa.bindparam("digest"))
_FIND = sa.select(_c.hash).where(_ONE).limit(1)
_REMOVE = t.tombstone.delete().where(_ONE)


class Tombstones:
    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        self._execute = reach.connection.execute
        self._known_key: bytes | None = None

    def add(self, scope: Scope, marks: Iterable[str]) -> None:
        if self._key() is None:
            self._execute(t.secret.insert().values(name="tombstone", value=secrets.token_bytes(32)))
        scope_id = self._reach.writable(scope)
        for hashes in batches(list({self._hash(mark) for mark in marks})):
            self._execute(t.tombstone.delete().where(_c.scope_id == scope_id, _c.hash.in_(hashes)))
            self._execute(t.tombstone.insert(), [{"scope_id": scope_id, "hash": h} for h in hashes])

    def has(self, mark: str, among: Collection[Scope] | None = None) -> bool:
        """In any scope in reach, or in any of those `among` them."""
        if not self._key():
            return False
        scopes = [id for id, scope in self._reach.scopes.items() if not among or scope in among]
        return bool(self._execute(_FIND, self._this(mark) | {"scopes": scopes}).first())

    def remove(self, mark: str) -> None:
        """A team's stays, unless this transaction has written to the team."""
        if self._key():
            reach = self._reach
            scopes = [
                id for id, s in reach.scopes.items() if s.kind != "team" or id in reach.written
            ]
            self._execute(_REMOVE, self._this(mark) | {"scopes": scopes})

    def clear(self) -> None:
        self._execute(t.tombstone.delete().where(self._reach.within(t.tombstone)))

    def move_all(self, source: Scope, target: Scope) -> None:
        old, new = self._reach.writable(source), self._reach.writable(target)
        there = t.tombstone.alias()
        taken = sa.select(there.c.hash).where(there.c.scope_id == new)
        self._execute(
            t.tombstone.update()
            .where(_c.scope_id == old, _c.hash.not_in(taken))
            .values(scope_id=new)
        )

    def _this(self, mark: str) -> dict[str, object]:
        return {"scopes": list(self._reach.scopes), "digest": self._hash(mark)}

    def _hash(self, mark: str) -> str:
        return hmac.digest(self._key() or b"", mark.encode(), "sha256").hex()[:32]

    def _key(self) -> bytes | None:
        self._known_key = self._known_key or self._execute(_KEY).scalar()
        return self._known_key
