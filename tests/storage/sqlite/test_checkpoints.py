"""No checkpoint runs beside a write, which SQLite before 3.51.3 doesn't survive."""

import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

from keepwell.service.admin.backups import back_up, restore
from keepwell.storage.sqlite.backend import SQLite
from keepwell.storage.sqlite.connections import LOG_BYTES
from keepwell.storage.sqlite.locks import held_in_turn, is_held
from keepwell.storage.tables import secret
from tests.harness import eventually
from tests.service.transfer.people import Person, without_models
from tests.storage.shelves import private

pytestmark = pytest.mark.sqlite


def test_every_commit_and_checkpoint_is_alone_and_fully_synced(world, tmp_path, monkeypatch):
    store, seen, connect = world.home / "keepwell.db", set(), sqlite3.connect

    def others_can_write():
        with closing(connect(store, timeout=0)) as other:
            try:
                return bool(other.execute("BEGIN IMMEDIATE"))
            except sqlite3.OperationalError:
                return False

    def watched(name, **options):
        pragmas = set()

        def trace(sql):
            pragmas.add(sql.removeprefix("PRAGMA "))
            if sql in ("BEGIN IMMEDIATE", "VACUUM") or "wal_checkpoint" in sql:
                wanted = {"fullfsync = ON", "checkpoint_fullfsync = ON", "wal_autocheckpoint = 0"}
                racing = "PASSIVE" in sql and others_can_write()
                seen.add((sql, is_held(store, "write") and not racing and wanted <= pragmas))

        connection = connect(name, **options)
        connection.set_trace_callback(trace)
        return connection

    monkeypatch.setattr(sqlite3, "connect", watched)
    ana = Person(without_models(world))
    ana.remember("First")
    with closing(SQLite(world.home, None)) as backend:
        for number in range(16):
            with backend.write() as connection:
                connection.execute(secret.insert().values(name=str(number), value=bytes(2**20)))
    assert Path(f"{store}-wal").stat().st_size < 2 * LOG_BYTES < store.stat().st_size
    restore(ana.service, Path(back_up(ana.service, tmp_path).path), tmp_path)
    checkpoints = [f"PRAGMA wal_checkpoint({mode})" for mode in ("PASSIVE", "RESTART", "TRUNCATE")]
    assert seen == {(sql, True) for sql in ("BEGIN IMMEDIATE", "VACUUM", *checkpoints)}


def test_another_servers_checkpoint_costs_no_cache(world):
    one, two = Person(without_models(world)), Person(without_models(world))

    def version():
        with one.service.read(private("ben")) as store:
            return store.version

    before = version()
    two.call("forget", ids=[two.remember("A passing thought")])
    assert version() == before


def test_a_writer_that_never_pauses_lets_a_waiting_one_in(tmp_path):
    store, order = tmp_path / "keepwell.db", []

    def write(name):
        with held_in_turn(store, "write"):
            order.append(name)

    waiter = threading.Thread(target=write, args=["waiter"])
    with held_in_turn(store, "write"):
        waiter.start()
        eventually(lambda: is_held(store, "queue"))
    write("hog")
    waiter.join()
    assert order == ["waiter", "hog"]


def test_a_writer_that_is_killed_leaves_no_lock(world):
    script = (
        "import sys, pathlib; from keepwell.storage.sqlite.backend import SQLite\n"
        "with SQLite(pathlib.Path(sys.argv[1]), None).write(): print(flush=True); input()"
    )
    command = [sys.executable, "-c", script, world.home]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        assert is_held(world.home / "keepwell.db", "write")
        writer.kill()
    ana = Person(without_models(world))
    ana.remember("First")
    assert list(ana.memories()) == ["First"]
