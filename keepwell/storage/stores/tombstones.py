"""Keyed hashes of what was forgotten. They can confirm a guess, but don't hold the text."""

import hmac
import secrets
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from keepwell.domain import Scope
from keepwell.storage import tables as t
from keepwell.storage.transaction import IDS, SCOPES, Transaction, batches

_c = t.tombstone.c
_KEY = sa.select(t.secret.c.value).where(t.secret.c.name == "tombstone")
_THESE = sa.and_(_c.scope_id.in_(SCOPES), _c.hash.in_(IDS))
_FIND = sa.select(_c.hash).where(_THESE).limit(1)
_ANY = sa.select(_c.hash).where(_c.scope_id.in_(SCOPES)).limit(1)
_PHRASES = sa.select(_c.hash, _c.words, _c.at).where(_c.scope_id.in_(SCOPES), _c.words.is_not(None))


@dataclass(frozen=True, slots=True)
class Phrases:
    """The forgotten phrases, in memory, since a text has many that might be one."""

    hash: Callable[[str], str]
    forgotten_at: Mapping[str, datetime]
    lengths: Mapping[int, datetime]
    """When one of each length was last forgotten."""


class Tombstones:
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._execute = tx.connection.execute
        self._known_key: bytes | None = None

    def add(self, scope: Scope, marks: Mapping[str, int | None]) -> None:
        """Each comes with its number of words, if it is a phrase's."""
        if self._key() is None:
            self._execute(t.secret.insert().values(name="tombstone", value=secrets.token_bytes(32)))
        common = {"scope_id": self._tx.writable(scope), "at": self._tx.now}
        words = {self._hash(mark): count for mark, count in marks.items()}
        for hashes in batches(list(words)):
            self._delete([self._tx.ids[scope]], hashes)
            rows = [{**common, "hash": hash, "words": words[hash]} for hash in hashes]
            self._execute(t.tombstone.insert(), rows)

    def has(self, *marks: str, among: Collection[Scope] | None = None) -> bool:
        """Any of them, in any scope in reach or in any of those `among` them."""
        if not self._key():
            return False
        asked = {"scopes": self._scopes(among), "ids": [self._hash(mark) for mark in marks]}
        return bool(self._execute(_FIND, asked).first())

    def any(self, *, undated: bool = False) -> bool:
        query = _ANY.where(_c.at.is_(None)) if undated else _ANY
        return bool(self._key() and self._execute(query, {"scopes": self._scopes(None)}).first())

    def phrases(self, among: Collection[Scope]) -> Phrases:
        rows = self._execute(_PHRASES, {"scopes": self._scopes(among)}).all() if self._key() else []
        rows = sorted(rows, key=lambda row: row.at)
        return Phrases(self._hash, {r.hash: r.at for r in rows}, {r.words: r.at for r in rows})

    def remove(self, marks: Iterable[str]) -> None:
        """A team's stays, unless this transaction has written to the team."""
        tx = self._tx
        scopes = [id for id, s in tx.scopes.items() if not s.shared or id in tx.written]
        for hashes in batches([self._hash(mark) for mark in marks]):
            self._delete(scopes, hashes)

    def clear(self, scopes: Collection[Scope]) -> None:
        self._execute(t.tombstone.delete().where(_c.scope_id.in_(self._scopes(scopes))))

    def move_all(self, source: Scope, target: Scope) -> None:
        old, new = self._tx.writable(source), self._tx.writable(target)
        there = t.tombstone.alias()
        taken = sa.select(there.c.hash).where(there.c.scope_id == new)
        self._execute(
            t.tombstone.update()
            .where(_c.scope_id == old, _c.hash.not_in(taken))
            .values(scope_id=new)
        )

    def _scopes(self, among: Collection[Scope] | None) -> list[int]:
        return [id for id, scope in self._tx.scopes.items() if among is None or scope in among]

    def _delete(self, scopes: list[int], hashes: Sequence[str]) -> None:
        self._execute(t.tombstone.delete().where(_THESE), {"scopes": scopes, "ids": hashes})

    def _hash(self, mark: str) -> str:
        return hmac.digest(self._key() or b"", mark.encode(), "sha256").hex()[:32]

    def _key(self) -> bytes | None:
        self._known_key = self._known_key or self._execute(_KEY).scalar()
        return self._known_key
