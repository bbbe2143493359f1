"""Migrations and erasure."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from keepwell.storage import tables
from keepwell.storage.migrate import FORMATS, migrate
from keepwell.storage.postgres.backend import Postgres
from tests.harness import contents, eventually, ids, refusal
from tests.storage.postgres.databases import connect, sql
from tests.storage.shelves import private, shelve

pytestmark = pytest.mark.postgres


def dead_rows(world):
    sql(world.database_url, "CREATE EXTENSION IF NOT EXISTS pgstattuple")
    counts = "SELECT (pgstattuple(name)).dead_tuple_count FROM unnest(%s::text[]) AS name"
    names = [f"keepwell.{name}" for name in ("item", "passage", "keyword", "vector")]
    return sum(count for (count,) in sql(world.database_url, counts, names))


@pytest.mark.filterwarnings("ignore:Did not recognize type")
def test_the_migrations_build_exactly_the_declared_tables(world):
    besides = ("keyword", "erasure", "audit_item", "item_total")
    ours = {"include_name": lambda name, *_: not (name or "").startswith(besides)}
    with closing(Postgres(world.database_url)) as backend, backend.read() as connection:
        context = MigrationContext.configure(connection, opts=ours | {"compare_type": False})
        assert compare_metadata(context, tables.metadata) == []


@pytest.mark.parametrize("older", [None, FORMATS[0]])
def test_replicas_that_start_together_migrate_once(world, empty_database, older):
    if older:
        with closing(Postgres(empty_database)) as backend:
            migrate(backend, older)
    replicas = [world.service(database_url=empty_database) for _ in range(3)]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda service: service.database.scopes(), replicas)) == [[]] * 3
    assert sql(empty_database, "SELECT * FROM keepwell.alembic_version") == [(FORMATS[-1],)]


def test_another_programs_tables_in_the_database_are_left_alone(world, empty_database):
    sql(empty_database, "CREATE TABLE item (name text); CREATE TABLE alembic_version (n text)")
    assistant = world.connect(models=False, database_url=empty_database)
    assistant.call("remember", content="A guest here")
    assert contents(assistant.call("list")) == ["A guest here"]
    assert sql(empty_database, "TABLE public.item UNION TABLE public.alembic_version") == []


def test_a_running_server_stops_once_a_newer_one_migrates_the_store(world):
    assistant = world.connect(models=False)
    assistant.call("remember", content="First")
    sql(world.database_url, "UPDATE keepwell.alembic_version SET version_num = '9999'")
    assert "Upgrade Keepwell" in refusal(assistant, "remember", content="Second")


def test_the_planners_statistics_never_quote_content(world):
    assistant = world.connect(models=False)
    for number in range(3):
        assistant.call(
            "remember",
            content=f"Quillon Vexmoor runs clinic {number}",
            key=f"xylokey{number}",
            tags=["jabbertag"],
            relations=["Quillon Vexmoor | practises at | Wyrmwood"],
        )
    sql(world.database_url, "ANALYZE")
    holding = world.files_holding("quillon", "xylokey", "jabbertag", "wyrmwood")
    assert "item" in holding and "pg_stats" not in holding


def test_a_reader_delays_the_vacuum_and_the_erasure_is_pending_until_then(world):
    service, ana = world.service(), private("ana")
    with service.write(ana) as store:
        memory, _ = shelve(store, "The code word is marzipan")
    with connect(world.database_url) as reader:
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE keepwell.item")
        with service.write(ana) as store:
            store.item_writes.erase([memory])
        assert not service.database.finish_erasure()
        assert service.database.erasure_pending() and dead_rows(world)
    eventually(world.service().database.finish_erasure)
    assert not service.database.erasure_pending() and not dead_rows(world)


def test_forgetting_leaves_no_dead_row(world, assistant):
    id = assistant.call("remember", content="The code word is marzipan")["id"]
    assert assistant.call("forget", ids=[id])["erasure"] == "done"
    assert dead_rows(world) == 0 and ids(assistant.call("recall", query="marzipan")) == []
