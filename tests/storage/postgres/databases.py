"""A database for each test, on the server at KEEPWELL_TEST_DATABASE_URL."""

import atexit
import os
import secrets
from contextlib import closing
from functools import cache

import sqlalchemy as sa

from keepwell.storage.migrate import migrate
from keepwell.storage.postgres.backend import Postgres

VARIABLE = "KEEPWELL_TEST_DATABASE_URL"
SERVER = os.environ.get(VARIABLE)


def connect(url):
    import psycopg  # an extra, which the rest of the tests do without

    return psycopg.connect(url, autocommit=True)


def sql(url, statement, *parameters):
    with connect(url) as connection:
        cursor = connection.execute(statement, parameters or None)
        return cursor.fetchall() if cursor.description else None


def altered(url, **parts):
    return sa.make_url(url).set(**parts).render_as_string(hide_password=False)


def name_of(url):
    return sa.make_url(url).database


def create(options="TEMPLATE template0"):
    name = f"keepwell_test_{secrets.token_hex(6)}"
    sql(SERVER, f"CREATE DATABASE {name} {options}")
    return altered(SERVER, database=name)


def create_migrated():
    """Copying a migrated database is several times faster than migrating one."""
    return create(f"TEMPLATE {name_of(_template())} STRATEGY FILE_COPY")


def drop(url):
    sql(SERVER, f"DROP DATABASE IF EXISTS {name_of(url)} WITH (FORCE)")


def tables_holding(url, texts):
    """Searches every row, and the sample values in the planner's statistics."""
    with connect(url) as connection:
        names = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'keepwell'")
        sources = {name: f'keepwell."{name}"' for (name,) in names}
        sources["pg_stats"] = "(SELECT * FROM pg_stats WHERE schemaname = 'keepwell')"
        return [
            name
            for name, source in sources.items()
            for (rows,) in connection.execute(f"SELECT string_agg(r::text, ' ') FROM {source} r")
            if any(text.lower() in (rows or "").lower() for text in texts)
        ]


@cache
def _template():
    url = create()
    atexit.register(drop, url)
    with closing(Postgres(url)) as backend:
        migrate(backend)
    return url
