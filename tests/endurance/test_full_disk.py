"""A disk that fills up under a running server, and is then freed."""

import sqlite3
from contextlib import closing, contextmanager

import pytest

from keepwell.domain import StoreError
from keepwell.service.caller import Caller
from keepwell.service.transfer.importing import import_path
from keepwell.storage.migrate import FORMATS, migrate
from keepwell.storage.sqlite.backend import SQLite
from tests.harness import contents, eventually, refusal

resource = pytest.importorskip("resource", reason="limits the size of files, as only POSIX can")
pytestmark = pytest.mark.sqlite


@contextmanager
def no_file_beyond(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_server_goes_on_reading_refuses_every_write_and_recovers_without_a_restart(world):
    assistant = world.connect(models=False)
    id = assistant.call("remember", content="I keep an axolotl")["id"]
    writes = {
        "remember": {"content": "I keep a newt"},
        "update": {"id": id, "pinned": True},
        "record": {"thread": "pets", "turns": [{"role": "user", "content": "A newt?"}]},
        "core": {"label": "user", "action": "append", "text": "Fond of newts."},
        "forget": {"ids": [id]},
    }
    with no_file_beyond(1024):
        for tool, arguments in writes.items():
            assert "full" in refusal(assistant, tool, **arguments)
        assert contents(assistant.call("recall", query="axolotl newt")) == ["I keep an axolotl"]
        briefing = assistant.call("context")["text"]
        assert "axolotl" in briefing and "newt" not in briefing
    for tool, arguments in writes.items():
        assistant.call(tool, **arguments)
    assert contents(assistant.call("list")) == ["I keep a newt"]
    world.service().database.check()


def test_an_erasure_with_no_room_to_rewrite_the_store_says_so_and_finishes_later(world):
    assistant = world.connect(models=False)
    turns = [{"role": "tool", "content": f"Row {number} " + "=" * 10_000} for number in range(50)]
    assistant.call("record", thread="ballast", turns=turns)
    id = assistant.call("remember", content="I keep an axolotl")["id"]
    world.close()
    assistant = world.connect(models=False)
    with no_file_beyond(400_000):
        result = assistant.call("forget", ids=[id])
        assert result["erasure"] == "pending" and "full" in result["notice"]
        assert contents(assistant.call("recall", query="axolotl")) == []
        assert world.files_holding("axolotl")
    world.close()
    world.connect(models=False)
    eventually(lambda: not world.files_holding("axolotl"))


def test_an_import_that_runs_out_of_room_keeps_its_part_and_resumes(world, tmp_path):
    table = tmp_path / "crates.csv"
    table.write_text("text\n" + "".join(f"Crate {number} holds bolts\n" for number in range(100)))
    service, caller = world.service(), Caller("ana", "test")
    service.database.check()
    world.close()
    service = world.service()
    with no_file_beyond(350_000), pytest.raises(StoreError, match="full"):
        import_path(service, caller, table)
    assistant = world.connect(models=False)
    assert 0 < assistant.call("list")["total"] < 100
    import_path(service, caller, table)
    assert assistant.call("list")["total"] == 100


def test_a_store_is_not_migrated_until_there_is_room_for_its_backup(world):
    backend = SQLite(world.home, None)
    migrate(backend, FORMATS[0])
    backend.close()
    database = world.service().database
    with no_file_beyond(50_000), pytest.raises(StoreError, match="full"):
        database.check()
    with closing(sqlite3.connect(backend.path)) as connection:
        assert connection.execute("SELECT * FROM alembic_version").fetchall() == [(FORMATS[0],)]
    backups = world.home / "keepwell.db.backups"
    assert list(backups.iterdir()) == []
    database.check()
    assert [path.name for path in backups.iterdir()] == [f"format-{FORMATS[0]}.db"]
