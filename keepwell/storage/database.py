"""The way into the store. Content is reached only through an Access."""

import threading
import weakref
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from keepwell.domain import Access, AuditEntry, Block, Clock, Scope, Thread
from keepwell.storage import counters
from keepwell.storage import tables as t
from keepwell.storage.backend import Backend, SearchIndex
from keepwell.storage.migrate import known_format, migrate
from keepwell.storage.sqlite import faiss_indexes
from keepwell.storage.sqlite.backend import SQLite
from keepwell.storage.stores.audit import AuditLog, write_audit
from keepwell.storage.stores.blocks import Blocks
from keepwell.storage.stores.candidates import Candidates
from keepwell.storage.stores.controls import Controls
from keepwell.storage.stores.credentials import Credentials
from keepwell.storage.stores.erasure import Erasure
from keepwell.storage.stores.graph import GraphStore
from keepwell.storage.stores.item_writes import ItemWrites
from keepwell.storage.stores.items import Items
from keepwell.storage.stores.job_queue import JobQueue
from keepwell.storage.stores.links import Links
from keepwell.storage.stores.overview import Overview
from keepwell.storage.stores.passages import Passages
from keepwell.storage.stores.projects import Projects
from keepwell.storage.stores.search import Search
from keepwell.storage.stores.teams import Teams
from keepwell.storage.stores.threads import Threads
from keepwell.storage.stores.tombstones import Tombstones
from keepwell.storage.stores.transfer import Transfer
from keepwell.storage.stores.usage import Usage
from keepwell.storage.stores.workload import Workload
from keepwell.storage.transaction import Transaction, locks_of, scope_of, user_lock

ADMINISTRATION = ("administration",)
LARGE_BYTES = 64 * 2**20


class Store:
    """One transaction's view of what its Access can reach."""

    def __init__(self, tx: Transaction, index: SearchIndex) -> None:
        self.access = tx.access
        self.now = tx.now
        self.items = Items(tx)
        self.item_writes = ItemWrites(tx)
        self.threads = Threads(tx, self.items)
        self.links = Links(tx)
        self.passages = Passages(tx)
        self.search = Search(tx, index)
        self.candidates = Candidates(tx)
        self.jobs = JobQueue(tx)
        self.controls = Controls(tx)
        self.audit = AuditLog(tx)
        self.graph = GraphStore(tx)
        self.blocks = Blocks(tx)
        self.tombstones = Tombstones(tx)
        self.erasure = Erasure(tx)
        self.transfer = Transfer(tx)
        self.overview = Overview(tx)
        self.usage = Usage(tx.connection, tx.access.user)
        self.projects = Projects(tx.connection, tx.access.user)
        self._tx, self._index = tx, index

    @property
    def version(self) -> Hashable:
        """Differs after any process's write to a scope in reach, and in a replaced store."""
        versions = frozenset(self._tx.versions.items())
        return weakref.ref(self._index), versions, frozenset(self._tx.written)

    def containers(self) -> list[Thread | Block]:
        """All content that is not an item."""
        return [*self.threads.latest(), *self.blocks.all()]

    def widened(self, cited: Sequence[str]) -> "Store":
        """Reaches further, only to follow these items to their sources and their derivatives.

        Nothing read through it may be shown to the caller.
        """
        return Store(self._tx.widened(cited), self._index)


class Database:
    """Opens on first use, so that a store's fault reaches the caller as the answer to a call."""

    def __init__(self, home: Path, url: str | None = None) -> None:
        self._backend = backend_for(home, url)
        self._opening = threading.Lock()
        self._opened: SearchIndex | None = None
        self.path = self._backend.path
        self.location = self._backend.location

    def import_libraries(self) -> None:
        """Those that otherwise wait for the first search by meaning."""
        faiss_indexes.library()

    @contextmanager
    def read(self, access: Access, clock: Clock) -> Iterator[Store]:
        with self._indexed(write=False) as (connection, index):
            yield Store(Transaction(connection, access, clock()), index)

    @contextmanager
    def write(self, access: Access, clock: Clock) -> Iterator[Store]:
        """All of it is on disk when the block ends, or none of it.

        The clock is read once the lock is held, so that times follow the order of commits.
        Search before adding or removing passages: the vector cache outlives a rollback.
        """
        with self._indexed(write=True, locks=locks_of(access)) as (connection, index):
            tx = Transaction(connection, access, clock(), partial(self._backend.lock, connection))
            yield Store(tx, index)
            tx.raise_versions()

    @contextmanager
    def projects(self, user: str, *, write: bool = False) -> Iterator[Projects]:
        with self._transaction(write=write, locks=[user_lock(user)]) as connection:
            yield Projects(connection, user)

    @contextmanager
    def teams(self, *, write: bool = False) -> Iterator[Teams]:
        """For whoever administers the store. It reaches no content."""
        with self._transaction(write=write) as connection:
            yield Teams(connection, partial(self._backend.lock, connection))

    @contextmanager
    def tokens(self, *, write: bool = False) -> Iterator[Credentials]:
        with self._transaction(write=write) as connection:
            yield Credentials(connection)

    @contextmanager
    def workload(self) -> Iterator[Workload]:
        with self._transaction(write=False) as connection:
            yield Workload(connection)

    def scopes(self) -> list[Scope]:
        """Every user's scopes, for background work to visit one at a time."""
        with self._transaction(write=False) as connection:
            return [scope_of(row) for row in connection.execute(sa.select(t.scope))]

    def name_key(self) -> bytes:
        """Read each time, since a restore replaces it."""
        with self._transaction(write=False) as connection:
            query = sa.select(t.secret.c.value).where(t.secret.c.name == "name")
            return bytes(connection.execute(query).scalar_one())

    def append_audit(self, entries: Sequence[AuditEntry]) -> None:
        with self._transaction(write=True, locks=()) as connection:
            write_audit(connection, entries)

    def trim_audit(self, before: datetime) -> None:
        old = t.audit.c.at < before
        with self._transaction(write=False) as connection:
            if not connection.scalar(sa.select(sa.exists().where(old))):
                return
        with self._transaction(write=True) as connection:
            connection.execute(t.audit.delete().where(old))

    def is_large(self) -> bool:
        """Whether it is a file that takes more than about a second to read or rewrite."""
        return bool(self.path and self.path.exists() and self.path.stat().st_size > LARGE_BYTES)

    def pack_vectors(self) -> bool:
        """Makes a few more of a large scope's vectors quick to load. False if none is left."""
        self._open()
        return self._backend.pack_vectors()

    def erasure_pending(self) -> bool:
        self._open()
        return self._backend.erasure_pending()

    def finish_erasure(self) -> bool:
        """Clears the files of everything deleted so far. False if a reader is in the way."""
        self._open()
        return self._backend.finish_erasure()

    def check(self) -> None:
        """Raises a StoreError unless the whole store is sound and takes writes."""
        self._open()
        self._backend.check(thorough=True)
        with self._transaction(write=True) as connection:
            counters.advance(connection, "change")

    def close(self) -> None:
        self._backend.close()

    @contextmanager
    def _transaction(
        self, *, write: bool, locks: Collection[str] = ADMINISTRATION
    ) -> Iterator[sa.Connection]:
        with self._indexed(write=write, locks=locks) as (connection, _):
            yield connection

    @contextmanager
    def _indexed(
        self, *, write: bool, locks: Collection[str] = ADMINISTRATION
    ) -> Iterator[tuple[sa.Connection, SearchIndex]]:
        while True:
            index = self._open()
            with self._backend.transaction(locks if write else None) as (connection, format):
                if self._backend.index is index:  # or it was replaced while this waited its turn
                    known_format(format)
                    yield connection, index
                    return

    def _open(self) -> SearchIndex:
        with self._opening:
            if (index := self._backend.index) is not self._opened:
                migrate(self._backend)
                self._backend.check(thorough=False)
                self._opened = index
            return index


def backend_for(home: Path, url: str | None) -> Backend:
    if url and url.lower().startswith("postgres"):
        from keepwell.storage.postgres.backend import Postgres  # slow to import, and seldom needed

        return Postgres(url)
    return SQLite(home, url)
