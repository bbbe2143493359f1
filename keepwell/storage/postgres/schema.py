"""Making a PostgreSQL database ready for the migrations, and what follows each of them."""

import sqlalchemy as sa

from keepwell.domain import StoreError

# A schema of our own, since the table `vector` can't sit beside pgvector's type of that name.
SCHEMA = "keepwell"

# The planner's statistics quote sample values. These columns hold nothing that anyone said.
_SAMPLED = ("id", "item_id", "thread_id", "superseded_by", "owner", "type", "kind", "model")
_COLUMNS = sa.text(
    """
    SELECT c.relname, a.attname, a.attcollation = 'default'::regcollation AS by_locale,
        t.typcategory NOT IN ('N', 'B') AND a.attstattarget IS DISTINCT FROM 0 AS quoted
    FROM pg_class c
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0
    JOIN pg_type t ON t.oid = a.atttypid
    WHERE c.relnamespace = CAST(:schema AS regnamespace) AND c.relkind = 'r'
    """
)
_STATE = sa.text(
    """
    SELECT current_setting('server_version_num')::int AS version,
        current_setting('server_encoding') AS encoding,
        EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector') AS available,
        EXISTS (SELECT FROM pg_extension WHERE extname = 'vector') AS installed,
        to_regtype('halfvec') IS NOT NULL AS usable,
        to_regnamespace(:schema) IS NOT NULL AS made
    """
)


def is_ready(connection: sa.Connection) -> bool:
    state = connection.execute(_STATE, {"schema": SCHEMA}).one()
    return bool(state.made and state.usable)


def make_ready(connection: sa.Connection, location: str) -> None:
    state = connection.execute(_STATE, {"schema": SCHEMA}).one()
    if state.version < 140000:
        raise StoreError(f"the store {location} needs PostgreSQL 14 or later; upgrade the server")
    if state.encoding != "UTF8":
        raise StoreError(f"the store {location} is not UTF-8; make one with createdb -E UTF8")
    if not state.available:
        raise StoreError(
            f"the store {location} needs the pgvector extension; install pgvector 0.7 or later "
            "on the database server"
        )
    if not state.installed:
        try:
            connection.exec_driver_sql("CREATE EXTENSION vector SCHEMA public")
        except sa.exc.ProgrammingError:
            raise StoreError(
                f"the store {location} needs the pgvector extension, which this role may not "
                "add; have a superuser run CREATE EXTENSION vector in that database"
            ) from None
    if not connection.execute(_STATE, {"schema": SCHEMA}).one().usable:
        raise StoreError(
            f"the store {location} needs pgvector 0.7 or later on the role's search_path; "
            "upgrade it and run ALTER EXTENSION vector UPDATE, or add its schema to the path"
        )
    if not state.made:
        connection.exec_driver_sql(f"CREATE SCHEMA {SCHEMA}")


def settle_columns(connection: sa.Connection) -> None:
    """Done here so that no migration has to remember it.

    Text compares byte by byte, as in SQLite and whatever the server's locale; and no statistics
    are kept on content, where a copy would outlive its erasure.
    """
    for table, name, by_locale, quoted in connection.execute(_COLUMNS, {"schema": SCHEMA}).all():
        column = f'ALTER TABLE {SCHEMA}."{table}" ALTER COLUMN "{name}"'
        if by_locale:
            connection.exec_driver_sql(f'{column} TYPE varchar COLLATE "C"')
        if quoted and name not in _SAMPLED:
            connection.exec_driver_sql(f"{column} SET STATISTICS 0")
