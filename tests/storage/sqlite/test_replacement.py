"""The store's files are swapped, cut or removed while servers use them."""

import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from keepwell.domain import StoreError
from tests.harness import World, contents, refusal
from tests.service.transfer.people import Person, without_models
from tests.storage.shelves import private, shelve

pytestmark = [
    pytest.mark.sqlite,
    pytest.mark.skipif(sys.platform == "win32", reason="files in use can't be replaced there"),
]

WAYS = {
    "renamed": "cp $1/keepwell.db $2/new && mv $2/new $2/keepwell.db",
    "written over": "cp $1/keepwell.db $2/keepwell.db",
    "written over, log removed": "cp $1/keepwell.db $2/keepwell.db && rm $2/*-wal $2/*-shm",
    "home swapped": "mv $2 $2.old && cp -r $1 $2",
    "home removed first": "rm -r $2 && cp -a $1 $2",
}
WAYS_WITH_A_LOG = {
    "home swapped": WAYS["home swapped"],
    "written over": "cp $1/keepwell.db $1/keepwell.db-wal $2",
    "renamed": "for f in keepwell.db keepwell.db-wal; do cp $1/$f $2/new; mv $2/new $2/$f; done",
}


def shell(script, *arguments):
    """In another process, since closing a file here would drop SQLite's locks on it."""
    subprocess.run(["sh", "-ec", script, "sh", *arguments], check=True)


def stored(home):
    """As plain SQLite finds it."""
    with closing(sqlite3.connect(home / "keepwell.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return sorted(content for (content,) in db.execute("SELECT content FROM item"))


def person(world):
    return Person(without_models(world))


@pytest.fixture
def copy(world, tmp_path):
    """Of the home, taken at rest when it held one memory."""
    person(world).remember("First")
    world.close()
    return shutil.copytree(world.home, tmp_path / "copy")


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("writes", [0, 1, 30])
def test_servers_carry_on_in_a_copy_that_is_put_back(world, copy, way, writes):
    one, two = person(world), person(world)
    for number in range(writes):
        one.remember(f"Crate {number} holds bolts")
    assert len(one.memories()) == len(two.memories()) == writes + 1
    shell(WAYS[way], copy, world.home)
    one.remember("Second")
    two.remember("Third")
    assert sorted(one.memories()) == ["First", "Second", "Third"]
    world.close()
    assert stored(world.home) == ["First", "Second", "Third"]


@pytest.mark.parametrize("way", ["renamed", "written over"])
@pytest.mark.parametrize("writes", [0, 1])
def test_a_backup_can_be_copied_into_place_under_two_processes(world, copy, way, writes):
    (copy / "keepwell.db").unlink()
    world.json("backup", copy / "keepwell.db")
    with world.spawn("--no-project") as server:
        server.call("list")
        if writes:
            server.call("remember", content="Passing")
        shell(WAYS[way], copy, world.home)
        person(world).remember("Second")
        server.call("remember", content="Third")
    world.close()
    assert stored(world.home) == ["First", "Second", "Third"]


@pytest.mark.parametrize("way", WAYS_WITH_A_LOG)
def test_a_copy_taken_in_use_keeps_what_is_in_its_own_log(world, tmp_path, way):
    ana = person(world)
    ana.remember("First")
    shell("cp -r $1 $2", world.home, tmp_path / "copy")
    ana.remember("Passing")
    shell(WAYS_WITH_A_LOG[way], tmp_path / "copy", world.home)
    ana.remember("Second")
    world.close()
    assert stored(world.home) == ["First", "Second"]


@pytest.mark.parametrize("way", ["renamed", "written over"])
def test_a_server_that_only_stops_leaves_the_new_file_whole(world, copy, way):
    person(world).remember("Passing")
    shell(WAYS[way], copy, world.home)
    world.close()
    assert stored(world.home) == ["First"]


def test_the_log_of_a_killed_server_is_not_replayed_into_another_file(world, copy, tmp_path):
    person(world).remember("Passing")
    killed = World(tmp_path / "killed")
    shell("cp -r $1 $2 && cp $3/keepwell.db $2", world.home, killed.home, copy)
    assert contents(killed.json("list")) == stored(killed.home) == ["First"]


def test_nothing_cached_of_the_old_store_is_given_out(world, tmp_path):
    other = World(tmp_path / "other")
    other.connect().call("remember", content="I have a beagle", kind="identity")
    other.close()
    server = world.connect()
    server.call("remember", content="I play the cello", kind="identity")
    assert contents(server.call("recall", query="which musical instrument?"))
    assert "cello" in server.call("context")["text"]
    shell(WAYS["written over"], other.home, world.home)
    assert contents(server.call("recall", query="which dog breed?")) == ["I have a beagle"]
    assert contents(server.call("recall", query="which musical instrument?")) == []
    assert "beagle" in server.call("context")["text"]


@pytest.mark.parametrize("way", WAYS)
def test_a_write_under_way_when_the_store_is_replaced_is_not_acknowledged(world, copy, way):
    ana = person(world)
    with pytest.raises(StoreError, match="replaced"), ana.service.write(private("ana")) as store:
        shelve(store, "Passing")
        shell(WAYS[way], copy, world.home)
    ana.remember("Second")
    world.close()
    assert stored(world.home) == ["First", "Second"]


@pytest.mark.parametrize(
    "statement", ["PRAGMA wal_checkpoint(TRUNCATE)", "VACUUM", "CREATE INDEX mine ON tag (tag)"]
)
def test_a_touch_or_another_programs_work_is_not_taken_for_a_replacement(world, statement):
    ana = person(world)
    ana.remember("First")
    with closing(sqlite3.connect(world.home / "keepwell.db", isolation_level=None)) as other:
        other.execute("PRAGMA wal_checkpoint(RESTART)")
        other.execute(statement)
        ana.remember("Second")
        (world.home / "keepwell.db").touch()
        ana.remember("Third")
        assert other.execute("SELECT count(*) FROM item").fetchone() == (3,)
    assert sorted(ana.memories()) == ["First", "Second", "Third"]


def test_a_removed_home_is_an_error_until_it_is_put_back(world, copy):
    server = world.connect(models=False)
    server.call("list")
    shell("mv $1 $1.old", world.home)
    assert "removed" in refusal(server, "remember", content="Lost")
    assert "removed" in refusal(server, "list")
    assert not world.home.exists()
    shell("cp -r $1 $2.new && mv $2.new $2", copy, world.home)
    server.call("remember", content="Second")
    assert sorted(contents(server.call("list"))) == ["First", "Second"]


@pytest.mark.parametrize("harm", [": > $1", "rm $1", "head -c 1 /dev/zero > $1"])
def test_an_emptied_store_is_damage_which_a_restore_mends(world, tmp_path, harm):
    server = world.connect(models=False)
    server.call("remember", content="First")
    backup = world.json("backup", tmp_path / "backup.db")["path"]
    shell(harm, world.home / "keepwell.db")
    assert "damaged" in refusal(server, "remember", content="Lost")
    for command in ("list", "doctor", "export", "backup"):
        done = world.run(command)
        assert done.returncode == 1 and "is damaged" in done.stdout + done.stderr
    assert (world.home / "keepwell.db-wal").stat().st_size
    world.json("restore", backup)
    server.call("remember", content="Second")
    world.close()
    assert stored(world.home) == ["First", "Second"]


def test_a_store_emptied_at_rest_is_damage_too(world, copy):
    (world.home / "keepwell.db").write_bytes(b"")
    assert "is damaged (it is empty)" in world.run("list").stderr
    assert (world.home / "keepwell.db").read_bytes() == b""


def test_a_file_that_is_half_copied_is_left_to_be_finished(world, copy):
    ana, files = person(world), (copy / "keepwell.db", world.home / "keepwell.db")
    ana.remember("Passing")
    shell("head -c 40960 $1 > $2", *files)
    with pytest.raises(StoreError, match="damaged"):
        ana.remember("Lost")
    world.close()
    shell("tail -c +40961 $1 >> $2", *files)
    assert contents(world.json("list")) == stored(world.home) == ["First"]


def test_eight_processes_can_start_at_once_on_a_new_home(world):
    world.configure('[models]\nencoder = "./no-model"\nturn_encoder = ""\nreranker = ""')
    texts = [f"Crate {number} holds bolts" for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda text: world.json("remember", text), texts))
    assert stored(world.home) == texts
