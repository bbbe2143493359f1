"""Vacuuming away deleted rows. Each transaction that erases leaves a row in `erasure`."""

import time

import sqlalchemy as sa

from keepwell.domain import StoreError
from keepwell.storage.postgres.schema import SCHEMA

READER_WAIT_SECONDS = 2

_PENDING = sa.text("SELECT CAST(transaction AS text) FROM erasure")
_THESE = "CAST(transaction AS text) = ANY(:pending)"
_FINISH = sa.text(f"DELETE FROM erasure WHERE {_THESE}")
# VACUUM silently keeps a row while any older transaction, here or on a standby, could see it.
_HELD_BACK = sa.text(
    f"""
    WITH holder (age) AS (
        SELECT greatest(age(backend_xmin), age(backend_xid)) FROM pg_stat_activity
        WHERE (datname = current_database() OR datid IS NULL) AND pid <> pg_backend_pid()
        AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
        UNION ALL SELECT age(xmin) FROM pg_replication_slots
        UNION ALL SELECT age(transaction) FROM pg_prepared_xacts WHERE database = current_database()
    )
    SELECT EXISTS (SELECT FROM erasure, holder WHERE {_THESE} AND holder.age >= age(erasure.xmin))
    """
)
_TABLES = sa.text(
    "SELECT tablename, pg_has_role(tableowner, 'USAGE') FROM pg_tables WHERE schemaname = :schema"
)


def pending(connection: sa.Connection) -> list[str]:
    return list(connection.scalars(_PENDING))


def finish(connection: sa.Connection) -> bool:
    """The connection must be outside any transaction. False if a reader is in the way."""
    these = {"pending": pending(connection)}
    if not these["pending"]:
        return True
    deadline = time.monotonic() + READER_WAIT_SECONDS
    while connection.scalar(_HELD_BACK, these):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    tables = connection.execute(_TABLES, {"schema": SCHEMA}).all()
    if not all(owned for _, owned in tables):
        raise StoreError(
            "only the owner of Keepwell's tables can vacuum them; connect as that role"
        )
    names = ", ".join(f'{SCHEMA}."{name}"' for name, _ in tables)
    # Left to itself, VACUUM skips the indexes when few rows are dead, and locks out readers to
    # shorten a file.
    connection.exec_driver_sql(f"VACUUM (INDEX_CLEANUP ON, TRUNCATE OFF) {names}")
    connection.execute(_FINISH, these)
    return True
