"""What is particular to PostgreSQL: connecting, and keeping the writers of many replicas apart."""

import hashlib
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from keepwell.domain import Contended, InvalidInput, StoreError
from keepwell.storage.backend import FORMAT
from keepwell.storage.postgres import erasure, errors
from keepwell.storage.postgres.schema import SCHEMA, is_ready, make_ready, settle_columns
from keepwell.storage.postgres.search import PostgresIndex
from keepwell.storage.vectors import VectorColumn

POOL_SIZE = 20
POOL_WAIT_SECONDS = 30

# The URL may override these. Without them, a server that vanishes leaves a call hanging.
_CONNECTING = {
    "application_name": "keepwell",
    "connect_timeout": "5",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
_SESSION = f"""
    SELECT set_config('search_path', '{SCHEMA}, ' || current_setting('search_path'), false);
    -- Acknowledged means on disk, whatever the server's default.
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off';
    SET lock_timeout = '60s';
    -- A replica that freezes or drops off the network must not keep its locks.
    SET idle_in_transaction_session_timeout = '5min';
    SET tcp_keepalives_idle = 15;
    SET tcp_keepalives_interval = 5;
    SET tcp_keepalives_count = 3;
    -- A plan made for a scope of ten memories must not be reused for one of 100,000.
    SET plan_cache_mode = force_custom_plan;
    -- Each takes longer to start than a search takes to run.
    SET jit = off;
    SET max_parallel_workers_per_gather = 0;
"""
_READING = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_WRITING = "BEGIN ISOLATION LEVEL READ COMMITTED"
_WAIT_FOR = "SELECT pg_advisory_xact_lock({:d})"
_TRY_FOR = "pg_try_advisory_xact_lock({:d})"


class Postgres:
    path = None
    schema = SCHEMA

    def __init__(self, url: str) -> None:
        parsed, pool_size = _parse(url)
        self.location = sa.URL.create(
            "postgresql", parsed.username, None, parsed.host, parsed.port, parsed.database
        ).render_as_string()
        self.index = PostgresIndex()
        self._vacuuming = threading.Lock()
        try:
            self.engine = sa.create_engine(
                parsed,
                connect_args={"prepare_threshold": 1, "client_encoding": "utf8"},
                isolation_level="AUTOCOMMIT",  # `read` and `write` begin their own transactions
                pool_size=pool_size,
                max_overflow=0,
                pool_timeout=POOL_WAIT_SECONDS,
                pool_use_lifo=True,
                use_native_hstore=False,
                hide_parameters=True,
            )
            VectorColumn().dialect_impl(self.engine.dialect)
        except ImportError:
            raise StoreError(
                "PostgreSQL needs its driver; run: pip install 'keepwell[postgres]'"
            ) from None
        except sa.exc.ArgumentError:
            raise InvalidInput(_URL_REMEDY) from None
        sa.event.listen(self.engine, "connect", _configure)
        sa.event.listen(self.engine, "after_cursor_execute", _skip_to_last_result)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with self.transaction(None, first="SELECT 1") as (connection, _):
            yield connection

    @contextmanager
    def write(self, locks: Collection[str] = ()) -> Iterator[sa.Connection]:
        with self.transaction(locks, first="SELECT 1") as (connection, _):
            yield connection

    @contextmanager
    def transaction(
        self, locks: Collection[str] | None, first: str = FORMAT
    ) -> Iterator[tuple[sa.Connection, object]]:
        with self._connect() as connection:
            if locks is None:
                yield connection, _begin(connection, [_READING, first])[0]
                connection.commit()  # on a rollback, the driver forgets its prepared statements
                return
            yield connection, _begin_holding(connection, sorted(map(_key, locks)), first)
            try:
                connection.commit()
            except sa.exc.DBAPIError as error:
                if error.connection_invalidated:
                    raise self._failure(errors.LOST_AT_COMMIT) from None
                raise

    def lock(self, connection: sa.Connection, locks: Collection[str]) -> None:
        """The only place where a writer waits while it holds a lock.

        If two writes each need the other's scopes here, PostgreSQL undoes one: see Contended.
        """
        for key in sorted(map(_key, locks)):
            connection.exec_driver_sql(_WAIT_FOR.format(key))

    def create(self) -> None:
        with self.read() as connection:
            if is_ready(connection):
                return
        with self.migration_lock(), self.write() as connection:
            make_ready(connection, self.location)

    @contextmanager
    def migration_lock(self) -> Iterator[None]:
        with self.write() as connection:
            # Another replica's migration takes as long as it takes.
            connection.exec_driver_sql(
                "SET LOCAL lock_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0"
            )
            self.lock(connection, ["migration"])
            yield

    @contextmanager
    def migration(self, current: str | None) -> Iterator[sa.Connection]:
        with self.write() as connection:
            yield connection
            settle_columns(connection)

    def check(self, *, thorough: bool) -> None:
        """The server looks after its own files."""

    def pack_vectors(self) -> bool:
        """They are searched where they lie."""
        return False

    def erasure_pending(self) -> bool:
        with self.read() as connection:
            return bool(erasure.pending(connection))

    def finish_erasure(self) -> bool:
        # One vacuum serves all who waited here meanwhile.
        with self._vacuuming, self._connect() as connection:
            _begin(connection, ["SELECT 1"])
            return erasure.finish(connection)

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except sa.exc.TimeoutError:
            raise self._failure(errors.BUSY) from None
        except sa.exc.DBAPIError as error:
            if errors.code_of(error) == errors.DEADLOCK:
                raise Contended(
                    "another write needed the same memories, so nothing was changed; try again"
                ) from None
            if problem := errors.problem_of(error):
                raise self._failure(problem) from None
            raise

    def _failure(self, problem: str) -> StoreError:
        return StoreError(f"the store {self.location} {problem}")


def _begin(connection: sa.Connection, statements: list[str]) -> Sequence[object]:
    """Sends them in one round trip, and returns the last one's row.

    This is also where a pooled connection turns out to have died, and is replaced.
    """
    script = "; ".join(statements)
    try:
        return connection.exec_driver_sql(script).one()
    except sa.exc.DBAPIError as error:
        if not error.connection_invalidated:
            raise
    connection.rollback()
    _ = connection.connection  # reconnects, so that a refusal isn't taken for the script's fault
    return connection.exec_driver_sql(script).one()


def _skip_to_last_result(_: object, cursor: Any, *__: object) -> None:
    while cursor.nextset():
        continue


def _begin_holding(connection: sa.Connection, keys: list[int], first: str) -> object:
    """Takes all of the locks or none, and waits only while it holds none.

    Each later statement takes a new snapshot, and so sees what the last holders committed.
    """
    while True:
        waiting = map(_WAIT_FOR.format, keys[:1])
        asking = ", ".join([f"SELECT ({first})", *map(_TRY_FOR.format, keys[1:])])
        value, *held = _begin(connection, [_WRITING, *waiting, asking])
        if all(held):
            return value
        connection.rollback()
        keys.insert(0, keys.pop(1 + held.index(False)))


def _key(lock: str) -> int:
    digest = hashlib.sha256(f"keepwell {lock}".encode()).digest()
    return int.from_bytes(digest[:8], signed=True)


def _configure(connection: Any, _record: object) -> None:
    connection.execute(_SESSION)
    connection.commit()


_URL_REMEDY = (
    "database_url must be like postgresql://user:password@host:5432/keepwell, with any @ in the "
    "user or password written as %40, and any pool_size 2 or more"
)


def _parse(url: str) -> tuple[sa.URL, int]:
    try:
        parsed = sa.make_url(url)
        pool_size = int(str(parsed.query.get("pool_size", POOL_SIZE)))
    except (sa.exc.ArgumentError, ValueError):
        raise InvalidInput(_URL_REMEDY) from None
    # After a stray @, the rest of the password would be taken for the host, and shown.
    if url.count("@") > 1 or pool_size < 2:
        raise InvalidInput(_URL_REMEDY)
    options = {name: value for name, value in parsed.query.items() if name != "pool_size"}
    return parsed.set(drivername="postgresql+psycopg", query=_CONNECTING | options), pool_size
