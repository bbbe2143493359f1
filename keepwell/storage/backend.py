"""All that differs between the two databases. Tables, queries and migrations are shared."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

import sqlalchemy as sa

from keepwell.domain import Filter
from keepwell.storage.sqlite.vector_cache import Vectors
from keepwell.storage.transaction import Transaction

FORMAT = "SELECT version_num FROM alembic_version"


class SearchIndex(Protocol):
    """Filters apply before each limit, and results are passage ids, best first."""

    def matching(
        self, tx: Transaction, terms: Collection[str], filter: Filter, limit: int
    ) -> list[int]:
        """Passages with any of the terms. A rare term counts for more than a common one."""

    def holding(
        self, tx: Transaction, words: Sequence[Sequence[str]], filter: Filter, limit: int
    ) -> list[int]:
        """Newest first: passages that, for each word, have one of its terms or a longer form of
        its first.
        """

    def nearest(
        self, tx: Transaction, model: str, query: Vectors, filter: Filter, limit: int
    ) -> list[int]:
        """Exact, by inner product."""

    def frequencies(self, tx: Transaction, terms: Collection[str]) -> dict[str, int]:
        """How many passages hold each term. Terms that none holds are left out."""

    def totals(self, tx: Transaction) -> tuple[int, int]:
        """The number of passages, and of terms in them."""


class Backend(Protocol):
    """A failure that a person can remedy comes out of any method as a StoreError."""

    @property
    def location(self) -> str:
        """Safe to show: it holds no password."""

    @property
    def path(self) -> Path | None:
        """The store's file, if it is one."""

    @property
    def schema(self) -> str | None: ...

    @property
    def index(self) -> SearchIndex:
        """A new one whenever the store has been replaced, which voids all that was known of it."""

    def read(self) -> AbstractContextManager[sa.Connection]:
        """One consistent snapshot."""

    def write(self, locks: Collection[str] = ()) -> AbstractContextManager[sa.Connection]:
        """Sees all earlier commits, and keeps out any writer that names one of the same locks.

        The commit is on disk when the block ends.
        """

    def transaction(
        self, locks: Collection[str] | None
    ) -> AbstractContextManager[tuple[sa.Connection, object]]:
        """A `write`, or with no locks a `read`, and what `FORMAT` gave at its start."""

    def lock(self, connection: sa.Connection, locks: Collection[str]) -> None:
        """Adds locks that a write turned out to need."""

    def create(self) -> None:
        """Makes an empty store if there is none."""

    def migration_lock(self) -> AbstractContextManager[object]: ...

    def migration(self, current: str | None) -> AbstractContextManager[sa.Connection]:
        """The transaction in which to upgrade from a format, or from an empty store."""

    def check(self, *, thorough: bool) -> None:
        """Raises if the store is unsound."""

    def pack_vectors(self) -> bool:
        """Makes a few more of a large scope's vectors quick to load. False if none is left."""

    def erasure_pending(self) -> bool: ...

    def finish_erasure(self) -> bool:
        """Clears away everything deleted so far. False if a reader is in the way."""

    def close(self) -> None: ...
