"""A real client and a real subprocess."""

import json
import os
import subprocess
import textwrap
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from benchmarks.client import KEEPWELL, environment
from tests.harness import contents, eventually, ids

HANDSHAKE = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "raw", "version": "1"},
}
FOOD = {"query": "what food should I avoid?"}


class Raw:
    """Speaks JSON-RPC by hand, for tests of the process itself."""

    def __init__(self, world, env=None, first=None):
        self.process = subprocess.Popen(
            [*KEEPWELL, "serve", "--no-project"],
            env=environment(world.home, world.env | (env or {})),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        if first:
            self.send(first)
        self.ask("initialize", HANDSHAKE)
        self.send({"method": "notifications/initialized"})

    def send(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def ask(self, method, params):
        self.send({"id": 1, "method": method, "params": params})
        return json.loads(self.process.stdout.readline())["result"]

    def call(self, tool, **arguments):
        return self.ask("tools/call", {"name": tool, "arguments": arguments})["structuredContent"]


def planted(tmp_path, source):
    """An environment in which Python runs the source before anything else."""
    folder = tmp_path / "planted"
    folder.mkdir()
    (folder / "sitecustomize.py").write_text(textwrap.dedent(source))
    return {"PYTHONPATH": str(folder)}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_memory_outlives_a_restart_and_is_found_by_meaning(world, mode):
    world.home = world.home / "Zoë 测试" / "my data"
    with world.spawn("--no-project", mode=mode, fresh=True) as assistant:
        assert (assistant.client.protocol_version == "2026-07-28") == (mode == "auto")
        assistant.call("remember", content="I'm allergic to mushrooms")
        assistant.call("remember", content="My bicycle is green")
    with world.spawn("--no-project", mode=mode) as assistant:
        found = assistant.call("recall", **FOOD)
        assert found["semantic"] and contents(found)[0] == "I'm allergic to mushrooms"
        assert "mushrooms" in assistant.read("memory://recent")
        if os.name == "posix":
            assert not any(
                path.stat().st_mode & 0o077 for path in (world.home, *world.home.iterdir())
            )


def test_a_client_that_tired_of_waiting_for_discovery_gets_its_handshake(world):
    version = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}
    meta = version | {"io.modelcontextprotocol/clientCapabilities": {}}
    raw = Raw(world, first={"id": 0, "method": "server/discover", "params": {"_meta": meta}})
    with raw.process:
        assert raw.call("list")["total"] == 0


def test_nothing_waits_for_a_slow_model_and_a_paraphrase_works_once_it_is_there(world, tmp_path):
    gate = tmp_path / "gate"
    slow = f"""
        import os, time
        from keepwell.inference.onnx_backend import OnnxBackend
        load = OnnxBackend.__init__
        def slowly(*arguments):
            while not os.path.exists({str(gate)!r}):
                time.sleep(0.1)
            load(*arguments)
        OnnxBackend.__init__ = slowly
    """
    with world.spawn("--no-project", env=planted(tmp_path, slow)) as assistant:
        stored = assistant.call("remember", content="I'm allergic to mushrooms")
        found = assistant.call("recall", query="mushrooms")
        assert ids(found) == [stored["id"]] and not found["semantic"] and not stored["semantic"]
        assert "Only keywords" in assistant.text("recall", **FOOD)
        gate.touch()
        eventually(lambda: ids(assistant.call("recall", **FOOD)) == [stored["id"]])


def test_serving_makes_no_connection_prints_only_json_and_imports_no_native_code_late(
    world, tmp_path
):
    notes = tmp_path / "notes"
    watch = f"""
        import sys
        def note(text):
            with open({str(notes)!r}, "a") as file:
                file.write(text + "\\n")
        def watch(event, arguments):
            if event == "import" and arguments[0] in ("faiss", "onnxruntime"):
                print("a chatty dependency")
            if event == "import" and str(arguments[1]).endswith((".so", ".pyd")):
                note("native " + arguments[0])
            loopback = event.startswith("socket.") and "127.0.0.1" in str(arguments)  # asyncio's
            if event in ("socket.getaddrinfo", "socket.connect") and not loopback:
                note("network")
            if event == "sqlite3.connect":
                print("a chatty dependency")
        sys.addaudithook(watch)
    """
    personal = tmp_path / "personal"
    personal.mkdir()
    server = Raw(world, planted(tmp_path, watch) | {"HOME": str(personal)})
    with notes.open("a") as file:
        file.write("handshake\n")
    id = server.call("remember", content="I'm allergic to mushrooms, IBAN DE89370400440532013000")[
        "id"
    ]
    server.call("record", thread="t", turns=[{"role": "user", "content": "I love Zürich."}])
    assert server.call("recall", **FOOD, deep=True)["semantic"]
    server.call("context", **FOOD)
    server.call("remember", content="I love otters 🦦 \ud83e and C:\\ud83e")  # with half an emoji
    assert "I love otters 🦦 \ufffd and C:\\ud83e" in contents(server.call("list"))
    server.call("review")
    server.call("forget", ids=[id])
    rest, _ = server.process.communicate()
    before, _, after = notes.read_text().partition("handshake\n")
    assert (rest, server.process.returncode, after) == (b"", 0, "")
    assert "onnxruntime" in before and "torch" not in before and "network" not in before
    assert list(personal.iterdir()) == []  # telemetry would leave a device id here


def test_a_runtime_that_will_not_load_leaves_keyword_search_and_is_named(world, tmp_path):
    broken = """
        import sys
        class Broken:
            def find_spec(self, name, path=None, target=None):
                if name == "onnxruntime":
                    raise OSError("DLL load failed")
        sys.meta_path.insert(0, Broken())
    """
    env = planted(tmp_path, broken)
    with world.spawn("--no-project", env=env) as assistant:
        assistant.call("remember", content="I'm allergic to mushrooms")
        found = assistant.call("recall", query="mushrooms")
        assert found["results"] and not found["semantic"] and "DLL load failed" in found["notice"]
    doctor = world.run("doctor", env=env)
    assert doctor.returncode == 1 and "DLL load failed" in doctor.stdout


def test_eight_processes_start_on_no_store_and_lose_no_write(world):
    world.configure('[models]\nreader = ""\nthreads = 1')

    def write(process):
        with world.spawn("--no-project") as assistant:
            for number in range(25):
                assistant.call(
                    "remember", content=f"Worker {process} packed crate {number}", kind="episode"
                )

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(8)))
    assert world.json("list")["total"] == 200


def test_two_servers_see_each_others_writes_and_erasures_without_a_restart(world):
    with world.spawn("--no-project") as one, world.spawn("--no-project") as two:
        assert ids(two.call("recall", **FOOD)) == []
        id = one.call("remember", content="I'm allergic to mushrooms")["id"]
        assert ids(one.call("recall", **FOOD)) == ids(two.call("recall", **FOOD)) == [id]
        two.call("forget", ids=[id])
        assert ids(one.call("recall", **FOOD)) == []
        eventually(lambda: not world.files_holding("mushroom"))


def test_an_acknowledged_write_survives_a_kill(world):
    server = Raw(world)
    id = server.call("remember", content="I'm allergic to mushrooms")["id"]
    server.process.kill()
    server.process.communicate()
    assert ids(world.json("recall", FOOD["query"])) == [id]


def test_a_changed_model_embeds_again_in_the_background(world):
    with world.spawn("--no-project") as assistant:
        for number in range(40):
            assistant.call("remember", content=f"Crate {number} holds bolts", kind="episode")
        id = assistant.call("remember", content="Ich bin gegen Erdnüsse allergisch")["id"]
    world.configure("[models]\nmultilingual = true")
    with world.spawn("--no-project") as assistant:
        eventually(lambda: assistant.call("recall", query="food allergies")["semantic"], 600)
        assert ids(assistant.call("recall", query="food allergies"))[0] == id


@pytest.mark.parametrize("ending", ["stdin closes", "the server is killed"])
def test_no_child_outlives_the_server_during_model_preparation(world, tmp_path, ending):
    server = Raw(world, {"KEEPWELL_CACHE": str(tmp_path / "empty-cache")})
    children = eventually(lambda: psutil.Process(server.process.pid).children(recursive=True))
    if ending == "the server is killed":
        server.process.kill()
    server.process.communicate()

    def ended(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    eventually(lambda: all(map(ended, children)))
    assert not list((tmp_path / "empty-cache").rglob("*.onnx"))  # they were stopped, not waited for
