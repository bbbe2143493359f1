"""Fills a PostgreSQL store for the load run.

One user's memories are embedded and stored as usual. The database then copies them to every other
user, with that user's name put in. All users so have the same vectors, which is the hardest case
for keeping them apart: each memory has an equally close rival in every other scope.
"""

import random
from contextlib import closing
from pathlib import Path

import psycopg
import sqlalchemy as sa

from keepwell.domain import Memory, Scope
from keepwell.policies.access import own
from keepwell.service.background.maintain import maintain
from keepwell.service.runtime import Service
from keepwell.service.write.indexing import describe, index
from keepwell.settings import load_settings
from keepwell.storage import tables as t
from keepwell.storage.postgres.backend import Postgres

PEOPLE = ("Amira", "Bruno", "Chen", "Dagny", "Emeka", "Farid", "Greta", "Hana", "Ivo", "Jun")
ACTS = ("reviewed", "postponed", "approved", "rewrote", "measured", "cancelled", "presented")
TOPICS = ("billing", "search", "onboarding", "backup", "payroll", "shipping", "hiring", "garden")
THINGS = ("report", "budget", "migration", "contract", "dashboard", "roadmap", "audit", "survey")
REASONS = (
    "after a customer complained",
    "before the winter release",
    "because the supplier was late",
    "during the office move",
    "to cut the monthly cost",
    "while the network was down",
)


def user_name(number: int) -> str:
    return f"u{number:05}"


def sentence(chance: random.Random, user: str, serial: str) -> str:
    """It names its owner, so that a result which strays can be recognised."""
    words = " ".join(chance.choice(some) for some in (PEOPLE, ACTS, ("the",), TOPICS, THINGS))
    return f"{words} {chance.choice(REASONS)}, says note {serial} of {user}"


def question(chance: random.Random) -> str:
    return f"Who {chance.choice(ACTS)} the {chance.choice(TOPICS)} {chance.choice(THINGS)}?"


def seeded_copy(server: str, home: Path, users: int, each: int) -> str:
    """The URL of a fresh copy of a seeded database. Each size is seeded once on a server."""
    template = f"seeded_{users}_{each}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute("DROP DATABASE IF EXISTS load")
        if not admin.execute("SELECT 1 FROM pg_database WHERE datname = %s", [template]).rowcount:
            admin.execute("CREATE DATABASE load")
            _seed(home, _url_of(server, "load"), users, each)
            admin.execute(f"ALTER DATABASE load RENAME TO {template}")
        admin.execute(f"CREATE DATABASE load TEMPLATE {template} STRATEGY FILE_COPY")
    return _url_of(server, "load")


def _url_of(server: str, database: str) -> str:
    return sa.make_url(server).set(database=database).render_as_string(hide_password=False)


def _seed(home: Path, url: str, users: int, each: int) -> None:
    with Service(load_settings(home=home, database_url=url)) as service:
        service.encoder.prepare()
        _write_first_user(service, each)
        # So that the replicas start with no background work owed.
        maintain(service, lambda _: None)
    with closing(Postgres(url)) as backend:
        postings = sa.Table("keyword", sa.MetaData(), autoload_with=backend.engine)
        for number in range(1, users):
            with backend.write() as connection:
                _copy_first_user(connection, [*t.metadata.sorted_tables, postings], number)
                if number == 10:  # or the first user's rows are looked for by reading everyone's
                    connection.exec_driver_sql("ANALYZE")
        with backend.engine.connect() as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")


def _write_first_user(service: Service, count: int) -> None:
    chance, user, now = random.Random(0), user_name(0), service.clock()
    scope = Scope("user", user)
    with service.write(own(user, "load", [scope])) as store:
        for number in range(count):
            memory = Memory(
                id=f"m_{user}{number:06}",
                scope=scope,
                content=sentence(chance, user, f"s{number}"),
                kind="fact",
                source="user",
                agent="load",
                valid_from=now,
                stated_at=now,
                recorded_at=now,
                updated_at=now,
                confirmed_at=now,
            )
            store.item_writes.add(memory)
            index(store, memory, describe(service, memory))


def _copy_first_user(connection: sa.Connection, tables: list[sa.Table], number: int) -> None:
    # Checking keys and running the postings' trigger would take most of the time.
    connection.exec_driver_sql("SET LOCAL session_replication_role = replica")
    first = connection.scalar(sa.select(sa.func.min(t.scope.c.id)))
    scope_id = connection.scalar(sa.select(sa.func.nextval("scope_number")))
    count = connection.scalar(
        sa.select(sa.func.max(t.passage.c.id)).where(t.passage.c.scope_id == first)
    )
    offset = number * count
    connection.execute(sa.select(sa.func.setval("passage_number", offset + count)))

    def copied(column: sa.Column) -> sa.ColumnElement:
        if column.name == "scope_id" or column is t.scope.c.id:
            return sa.literal(scope_id)
        if column.name == "passage_id" or column is t.passage.c.id:
            return column + offset
        if isinstance(getattr(column.type, "impl", column.type), sa.String):
            return sa.func.replace(column, user_name(0), user_name(number))
        return column

    for table in tables:
        scope = table.c.id if table is t.scope else table.c.get("scope_id")
        if scope is not None:
            rows = sa.select(*map(copied, table.c)).where(scope == first)
            connection.execute(table.insert().from_select(list(table.c), rows))
