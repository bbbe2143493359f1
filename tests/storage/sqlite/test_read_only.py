"""A home that can't be written can still be read and copied, and is left as it was."""

import json
import os
import subprocess
import sys

import pytest

from benchmarks.client import connect, stdio_server
from keepwell.storage.migrate import FORMATS, migrate
from keepwell.storage.sqlite.backend import SQLite
from tests.harness import World, contents, refusal
from tests.service.transfer.people import Person, without_models

pytestmark = [
    pytest.mark.sqlite,
    pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's setpriv and unshare"),
]
# Root ignores permissions unless it gives that power up.
AS_ROOT = sys.platform == "linux" and os.geteuid() == 0
POWERLESS = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if AS_ROOT else ["env"]
MOUNT = 'mount --bind "$0" "$0" && mount -o remount,bind,ro "$0" && exec "$@"'
OLD_ROWS = (
    "INSERT INTO scope VALUES (1, 'ana', 'user', '', '', 0, 0, '')",
    """INSERT INTO item (scope_id, id, type, author, agent, source, sensitive, recorded_at,
        updated_at, valid_from, stated_at, confirmed_at, confirmations, kind, importance,
        pinned, digest, content)
    VALUES (1, 'm_0123456789ab', 'memory', 'ana', 'cli', 'user', '[]', 0, 0, 0, 0, 0, 0, 'identity',
        0.5, 0, '', 'I keep an axolotl')""",
    "INSERT INTO passage VALUES (1, 1, 'm_0123456789ab', 'memory', 0, 17, 2, 'keep axolotl')",
)


def frozen(world, tmp_path, how, without=()):
    """A copy of the home as it is now, and the prefix that runs a command unable to write it."""
    copy = World(tmp_path / "frozen")
    subprocess.run(["cp", "-r", world.home, copy.home], check=True)
    copy.configure('[models]\nencoder = "./no-model"\nturn_encoder = ""\nreranker = ""')
    for suffix in without:
        (copy.home / f"keepwell.db{suffix}").unlink()
    if how == "permissions":
        subprocess.run(["chmod", "-R", "a-w", copy.home], check=True)
        return copy, POWERLESS
    prefix = ["unshare", "--mount", "sh", "-c", MOUNT, str(copy.home)]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("this account can't mount")
    return copy, prefix


def assert_readable(home, prefix, tmp_path):
    before = {path: path.read_bytes() for path in home.home.iterdir()}
    assert contents(home.json("list", prefix=prefix)) == ["I keep an axolotl"]
    assert contents(home.json("recall", "axolotl", prefix=prefix)) == ["I keep an axolotl"]
    assert home.run("export", "-o", tmp_path / "out", prefix=prefix).returncode == 0
    lines = map(json.loads, (tmp_path / "out").read_text().splitlines())
    assert [line["content"] for line in lines if "content" in line] == ["I keep an axolotl"]
    assert home.json("backup", tmp_path / "backup.db", prefix=prefix)["memories"] == 1
    done = home.run("remember", "New", prefix=prefix)
    assert done.returncode == 1 and "read-only" in done.stderr and done.stderr.count("\n") == 1
    assert {path: path.read_bytes() for path in home.home.iterdir()} == before


@pytest.mark.parametrize(
    ("how", "state"),
    [("permissions", "at rest"), ("permissions", "log alone"), ("mount", "log and index")],
)
def test_a_read_only_home_gives_all_it_holds_and_refuses_writes(world, tmp_path, how, state):
    Person(without_models(world)).remember("I keep an axolotl")
    if state == "at rest":
        world.close()
    without = ["-shm"] if state == "log alone" else []
    assert_readable(*frozen(world, tmp_path, how, without), tmp_path)


def test_a_read_only_home_in_an_old_format_is_read_with_its_log(world, tmp_path):
    backend = SQLite(world.home, None)
    migrate(backend, FORMATS[0])
    with backend.write() as connection:
        for statement in OLD_ROWS:
            connection.exec_driver_sql(statement)
    copy = frozen(world, tmp_path, "permissions")
    backend.close()
    assert_readable(*copy, tmp_path)


def test_a_server_reads_a_read_only_home_and_writes_once_it_may(world, tmp_path):
    Person(without_models(world)).remember("I keep an axolotl")
    copy, prefix = frozen(world, tmp_path, "permissions")
    server = stdio_server(copy.home, "--no-project", env=copy.env)
    server.command, *server.args = [*prefix, server.command, *server.args]
    with connect(server) as assistant:
        for mode in ("a-w", "u+w") * 2:
            # SQLite gives new side files the store's mode, so the folder opens last.
            order = ["-depth"] if mode == "u+w" else []
            subprocess.run(
                ["find", copy.home, *order, "-exec", "chmod", mode, "{}", "+"], check=True
            )
            assert contents(assistant.call("recall", query="axolotl")) == ["I keep an axolotl"]
            if mode == "a-w":
                assert "read-only" in refusal(assistant, "remember", content="New")
            else:
                assistant.call("remember", content="New")
        assert sorted(contents(assistant.call("list"))) == ["I keep an axolotl", "New"]
