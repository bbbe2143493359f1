"""A database that can't be used gives a remedy and no password, and is used again once it can."""

import secrets
import sys

import pytest
import sqlalchemy as sa

from benchmarks.postgres_server import find_binaries, free_port, throwaway
from keepwell.domain import InvalidInput, StoreError
from keepwell.service.admin.doctor import diagnose
from keepwell.service.caller import Caller
from keepwell.storage.database import Database
from tests.harness import contents, refusal
from tests.storage.postgres import databases
from tests.storage.postgres.databases import SERVER, altered, name_of, sql
from tests.storage.shelves import private, shelve

postgres = pytest.mark.postgres
PASSWORD = "sesame-7731"


def failure(world, url):
    with pytest.raises(StoreError) as raised:
        world.service(database_url=url).database.check()
    assert sa.make_url(url).password not in str(raised.value)
    return str(raised.value)


def cut_connections(world):
    sql(
        SERVER,
        "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = %s",
        name_of(world.database_url),
    )


def test_a_missing_driver_is_named_with_its_remedy(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(StoreError, match=r"pip install 'keepwell\[postgres\]'"):
        Database(tmp_path, "postgresql://localhost/keepwell")


@pytest.mark.parametrize(
    "rest", ["@sesame@localhost/db", "/sesame", "@localhost:port/db", "@localhost/db?pool_size=0"]
)
def test_a_malformed_url_is_refused_without_being_quoted(tmp_path, rest):
    with pytest.raises(InvalidInput, match="database_url must be like") as raised:
        Database(tmp_path, f"postgresql://ana:{PASSWORD}{rest}")
    assert "sesame" not in str(raised.value)


@postgres
def test_each_mistake_in_the_url_has_its_own_remedy(world):
    url = world.database_url
    assert "createdb" in failure(world, altered(url, database="keepwell_test_absent"))
    assert "refused the login" in failure(world, altered(url, username="x", password=PASSWORD))
    assert "an option" in failure(world, altered(url, query={"colour": "red"}))
    assert "is running" in failure(world, altered(url, host="127.0.0.1", port=free_port()))


@postgres
def test_doctor_names_the_database_and_never_its_password(world):
    def store_check(url):
        service = world.service(database_url=url, models={"encoder": str(world.home / "no-model")})
        return diagnose(service, Caller("ana", "cli")).checks[0].detail

    assert store_check(world.database_url).startswith("postgresql://")
    refused = store_check(altered(world.database_url, username="x", password=PASSWORD))
    assert "refused the login" in refused and PASSWORD not in refused


@postgres
def test_an_ordinary_role_works_once_a_superuser_has_added_pgvector(world):
    role = f"keepwell_test_{secrets.token_hex(6)}"
    sql(SERVER, f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'")
    url = databases.create(f"TEMPLATE template0 OWNER {role}")
    try:
        own = altered(url, username=role, password=PASSWORD)
        assert "CREATE EXTENSION vector" in failure(world, own)
        sql(url, "CREATE EXTENSION vector")
        assistant = world.connect(models=False, database_url=own)
        id = assistant.call("remember", content="No superuser needed")["id"]
        assert assistant.call("forget", ids=[id])["erasure"] == "done"
    finally:
        world.close()
        databases.drop(url)
        sql(SERVER, f"DROP ROLE {role}")


@postgres
def test_a_read_only_database_refuses_writes_and_answers_reads(world):
    world.connect(models=False).call("remember", content="Kept")
    name = name_of(world.database_url)
    sql(SERVER, f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    assistant = world.connect(models=False)
    assert "is read-only" in refusal(assistant, "remember", content="New")
    assert contents(assistant.call("list")) == ["Kept"]


@postgres
def test_a_connection_lost_at_the_commit_is_never_acknowledged(world):
    service = world.service()
    with (
        pytest.raises(StoreError, match="may or may not be saved"),
        service.database.tokens(write=True),
    ):
        cut_connections(world)


@postgres
def test_a_connection_lost_within_a_write_changes_nothing(world):
    service = world.service()
    with (
        pytest.raises(StoreError, match="nothing was changed"),
        service.write(private("ana")) as store,
    ):
        shelve(store, "Half done")
        cut_connections(world)
    assert service.database.scopes() == []


@postgres
def test_a_dead_connection_is_replaced_or_else_reported_as_an_outage(world):
    database = world.service().database
    database.scopes()
    cut_connections(world)
    assert database.scopes() == []

    sql(SERVER, f"ALTER DATABASE {name_of(world.database_url)} ALLOW_CONNECTIONS false")
    cut_connections(world)
    with pytest.raises(StoreError, match="can't be reached"):
        database.scopes()


@postgres
@pytest.mark.skipif(not find_binaries(), reason="needs a server of its own to crash")
def test_a_server_outlives_a_crash_of_the_database_and_loses_nothing(world):
    with throwaway(fsync="off", synchronous_commit="off") as server:
        assistant = world.connect(models=False, database_url=server.url)
        assistant.call("remember", content="Before")
        server.crash()
        assert "can't be reached" in refusal(assistant, "recall", query="before")
        server.start()
        assistant.call("remember", content="After")
        assert contents(assistant.call("list")) == ["After", "Before"]
        world.close()
