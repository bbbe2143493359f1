"""A store that can't be used gives a clear error, and is left as it was."""

import os
import shutil
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from keepwell.storage import tables
from keepwell.storage.migrate import FORMATS, migrate
from keepwell.storage.sqlite.backend import SQLite
from tests.harness import contents, refusal

pytestmark = pytest.mark.sqlite
posix = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's prlimit and setpriv")


def sql(world, script):
    with closing(sqlite3.connect(world.home / "keepwell.db")) as connection:
        connection.executescript(script)


def stocked(world):
    assistant = world.connect(models=False)
    for number in range(30):
        assistant.call("remember", content=f"Crate {number} holds bolts. " * 20)
    world.close()
    return world.home / "keepwell.db"


def test_the_migrations_build_exactly_the_declared_tables(tmp_path):
    backend = SQLite(tmp_path, None)
    migrate(backend)
    besides = ("keyword", "audit_item", "item_total", "vector_pack")
    ours = {"include_name": lambda name, *_: not (name or "").startswith(besides)}
    with backend.read() as connection:
        assert (
            compare_metadata(MigrationContext.configure(connection, opts=ours), tables.metadata)
            == []
        )
    backend.close()


def test_an_old_store_opened_by_two_processes_is_migrated_once_after_a_backup(world):
    backend = SQLite(world.home, None)
    migrate(backend, FORMATS[0])
    backend.close()
    sql(
        world,
        """INSERT INTO scope VALUES (1, 'ana', 'user', '', '', 0, 0, '');
        INSERT INTO item (scope_id, id, type, author, agent, source, sensitive, recorded_at,
            updated_at, valid_from, stated_at, confirmed_at, confirmations, kind, importance,
            pinned, digest, content)
        VALUES (1, 'm_old', 'memory', 'ana', 'cli', 'user', '[]', 0, 0, 0, 0, 0, 0, 'identity',
            0.5, 0, '', 'I keep an axolotl');""",
    )
    with ThreadPoolExecutor(2) as pool:
        listings = list(pool.map(lambda _: contents(world.json("list")), range(2)))
    assert listings == [["I keep an axolotl"]] * 2
    assert sorted(world.files_holding("axolotl")) == [f"format-{FORMATS[0]}.db", "keepwell.db"]
    assert world.json("forget", "m_old")["erasure"] == "done"
    assert world.files_holding("axolotl") == []


@pytest.mark.parametrize("fault", ["newer", "header", "pages", "foreign"])
def test_an_unusable_store_is_an_error_and_never_an_empty_memory(world, fault):
    path = stocked(world)
    if fault == "newer":
        sql(world, "UPDATE alembic_version SET version_num = '9999'")
    elif fault == "foreign":
        path.unlink()
        sql(world, "CREATE TABLE recipes (name)")
    else:
        with path.open("r+b") as file:
            file.seek(0 if fault == "header" else path.stat().st_size // 8192 * 4096)
            file.write(b"\xff" * 20_000)
    before = path.read_bytes()
    said = {"newer": "newer version", "foreign": "not a Keepwell store"}.get(fault, "is damaged")
    with world.spawn("--no-project") as assistant:
        assert said in refusal(assistant, "recall", query="bolts")
        assert said in refusal(assistant, "remember", content="New")
    assert path.read_bytes() == before


def test_a_running_server_stops_writing_once_a_newer_one_migrates_the_store(world, assistant):
    assistant.call("remember", content="First")
    sql(world, "UPDATE alembic_version SET version_num = '9999'")
    assert "Upgrade Keepwell" in refusal(assistant, "remember", content="Second")


@posix
def test_a_read_only_store_refuses_writes_in_one_line(world):
    path = stocked(world)
    before = path.read_bytes()
    path.chmod(0o400)
    # Root ignores permissions unless it gives that power up.
    powerless = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    for command in (["remember", "New"], ["doctor"]):
        done = world.run(*command, prefix=powerless)
        assert done.returncode == 1 and "read-only" in done.stderr + done.stdout
        assert "Traceback" not in done.stderr
    assert world.json("list", prefix=powerless)["total"] == 30
    assert path.read_bytes() == before


@posix
def test_a_write_that_does_not_fit_on_the_disk_is_refused_and_loses_nothing(world):
    stocked(world)
    small = [shutil.which("prlimit"), "--fsize=100000"]
    done = world.run("remember", "-", input="The archive is large. " * 8000, prefix=small)
    assert done.returncode == 1 and "full" in done.stderr and done.stderr.count("\n") == 1
    assert world.json("list")["total"] == 30
    assert world.json("doctor")["ok"]
