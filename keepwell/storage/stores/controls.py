"""What the person governs with: logging, the pause switch and erasure confirmations."""

import hashlib
from collections.abc import Iterable
from datetime import datetime

import sqlalchemy as sa

from keepwell.domain import Action, Period, Scope, new_id
from keepwell.storage import tables as t
from keepwell.storage.stores.audit import audit_entry, write_audit
from keepwell.storage.transaction import Transaction

_PAUSED = sa.select(t.pause.c.since).where(t.pause.c.owner == sa.bindparam("owner"))


class Controls:
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._user = tx.access.user
        self._execute = tx.connection.execute

    def audit(self, action: Action, ids: Iterable[str] = ()) -> None:
        """Logs in the same transaction as the act itself."""
        entry = audit_entry(self._tx.access, self._tx.now, action, ids)
        write_audit(self._tx.connection, [entry])

    def audit_write(self, scope: Scope, ids: Iterable[str]) -> None:
        self.audit("share" if scope.shared else "write", ids)

    def paused_since(self) -> datetime | None:
        return self._execute(_PAUSED, {"owner": self._user}).scalar()

    def pauses(self, since: datetime) -> list[Period]:
        """The pauses that ended after a time, as far as the audit log goes back."""
        c = t.audit.c
        switches = sa.select(c.action, c.at).where(
            c.owner == self._user, c.at >= since, c.action.in_(("pause", "resume"))
        )
        earlier = sa.select(c.action).where(
            c.owner == self._user, c.at < since, c.action.in_(("pause", "resume"))
        )
        rows = self._execute(switches.order_by(c.at, c.id)).all()
        # Looking back reads much of the log, so it is done only when it can matter.
        before = rows and self._execute(earlier.order_by(c.at.desc(), c.id.desc()).limit(1))
        start = since if before and before.scalar() == "pause" else None
        periods = []
        for action, at in rows:
            if action == "pause":
                start = start or at
            elif start:
                periods.append(Period(start, at))
                start = None
        return periods

    def set_paused(self, paused: bool) -> None:
        self._execute(t.pause.delete().where(t.pause.c.owner == self._user))
        if paused:
            self._execute(t.pause.insert().values(owner=self._user, since=self._tx.now))

    def offer(self, selection: str, expires_at: datetime) -> str:
        """A token that stands for the selection, for a caller with the same reach."""
        c = t.confirmation.c
        self._execute(
            t.confirmation.delete().where(c.owner == self._user, c.expires_at <= self._tx.now)
        )
        token = new_id("c")
        self._execute(
            t.confirmation.insert().values(
                owner=self._user,
                token=token,
                reach=self._fingerprint(),
                expires_at=expires_at,
                selection=selection,
            )
        )
        return token

    def offered(self, token: str) -> str | None:
        """None if the token is unknown, used, expired or someone else's."""
        c = t.confirmation.c
        this = sa.and_(c.owner == self._user, c.token == token, c.reach == self._fingerprint())
        query = sa.select(c.selection).where(this, c.expires_at > self._tx.now)
        return self._execute(query).scalar()

    def withdraw(self, token: str | None = None) -> None:
        """One of the user's tokens, or all of them."""
        c = t.confirmation.c
        which = c.token == token if token else sa.true()
        self._execute(t.confirmation.delete().where(c.owner == self._user, which))

    def _fingerprint(self) -> str:
        scopes = sorted(repr(scope) for scope in self._tx.access.writable)
        return hashlib.sha256("".join(scopes).encode()).hexdigest()[:32]
