"""How long Claude Code waits for each hook, beside the start of a hello-world SDK server.

python -m benchmarks.hooks [--memories N] [--runs N] [--work FOLDER] [--against CHECKOUT]
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from statistics import median

from benchmarks.client import connect, environment, maintain, stdio_server
from benchmarks.common import header, is_filled, row, timed, workplace
from keepwell.domain import Kind, Memory, new_id
from keepwell.policies.access import destination
from keepwell.service.caller import Caller, access_for
from keepwell.service.projects.workspace import detect
from keepwell.service.runtime import Service
from keepwell.service.write.indexing import Embedding, calibrated, describe, index
from keepwell.settings import load_settings

USER = "ana"
TARGET_SECONDS = 0.6
EARLIER_TURNS = 200
HELLO_WORLD = """
from mcp.server import MCPServer
server = MCPServer("hello")
@server.tool()
def hello(name: str) -> str:
    return f"Hello, {name}"
server.run()
"""
LIBRARIES = "import numpy, pydantic_settings, regex, sqlmodel, os; os._exit(0)"
"""What every hook with no server needs, before any of Keepwell's own code."""
SEED = "import sys, pathlib, benchmarks.hooks as h; h.seed(*map(pathlib.Path, sys.argv[1:]), {})"
OPENING = {"protocolVersion": "2025-06-18", "capabilities": {}}
AREAS = "billing search checkout login export catalogue shipping refund invoice email".split()  # noqa: SIM905
PARTS = "service worker cache queue dashboard gateway scheduler database client webhook".split()  # noqa: SIM905
CLAIMS: list[tuple[Kind, str]] = [
    ("fact", "The {} times out after {} seconds"),
    ("fact", "The {} listens on port {}"),
    ("fact", "The {} keeps its logs for {} days"),
    ("episode", "The {} went down during release {}"),
    ("episode", "We moved the {} to a new cluster in sprint {}"),
    ("preference", "I prefer alerts from the {} in batches of {}"),
    ("procedure", "Before deploying the {}, run migration check {}"),
]
QUESTIONS = (
    "Why does the {} time out so often?",
    "Which port should I use to reach the {}?",
    "Deploy the {} and tell me what to check first.",
)
REPLY = "I read the configuration of the {} and changed its retry settings. The tests pass. " * 6

Timings = dict[str, list[float]]


def subject(chance: random.Random) -> str:
    return f"{chance.choice(AREAS)} {chance.choice(PARTS)}"


def memories(service: Service, caller: Caller, count: int) -> Iterator[Memory]:
    chance, scope = random.Random(1), destination(access_for(service, caller), None)
    for number in range(count):
        kind, claim = chance.choice(CLAIMS)
        at = service.clock() - timedelta(minutes=count - number)
        yield Memory(
            id=new_id("m"),
            scope=scope,
            kind=kind,
            content=claim.format(subject(chance), number + 1),
            source="user",
            agent=caller.agent,
            valid_from=at,
            recorded_at=at,
            stated_at=at,
            updated_at=at,
            confirmed_at=at,
        )


def fill(home: Path, project: Path, count: int) -> None:
    """With real vectors and indexes, but without comparing each memory with the others."""
    maintain(home)
    caller = Caller(USER, "claude-code", detect(project))
    with Service(load_settings(home=home, user=USER)) as service:
        encoder = service.encoder.prepare()
        scale, access = calibrated(service.encoder, encoder), access_for(service, caller)
        waiting = memories(service, caller, count)
        while batch := list(islice(waiting, 1000)):
            vectors = encoder.encode_passages([memory.content for memory in batch])
            with service.write(access) as store:
                for memory, vector in zip(batch, vectors, strict=True):
                    embedding = Embedding(encoder.identity, vector[None], scale)
                    features = describe(service, memory, embed=False)
                    store.item_writes.add(memory)
                    index(store, memory, replace(features, embedding=embedding))


class Conversation:
    """Plays Claude Code: it writes a transcript, and runs the hook as `install` writes it."""

    def __init__(self, home: Path, project: Path) -> None:
        self.session = str(uuid.uuid4())
        self.transcript = home / f"{self.session}.jsonl"
        self.variables = {"KEEPWELL_USER": USER, "CLAUDE_PROJECT_DIR": str(project)}
        self.home = home
        self._chance = random.Random(2)

    def exchange(self) -> tuple[str, str]:
        about = subject(self._chance)
        prompt, reply = self._chance.choice(QUESTIONS).format(about), REPLY.replace("{}", about)
        self._append("user", prompt)
        self._append("user", [{"type": "tool_result", "content": "ok\n" * 5000}])
        self._append("assistant", [{"type": "text", "text": reply}])
        return prompt, reply

    def round(self, timings: Timings) -> None:
        timings["SessionStart"].append(self.hook("SessionStart", source="compact"))
        prompt = self._chance.choice(QUESTIONS).format(subject(self._chance))
        timings["UserPromptSubmit"].append(self.hook("UserPromptSubmit", prompt=prompt))
        self.exchange()
        timings["PreCompact"].append(self.hook("PreCompact", trigger="manual"))
        timings["Stop"].append(self.hook("Stop", last_assistant_message=self.exchange()[1]))

    def hook(self, name: str, **fields: str) -> float:
        event = {"hook_event_name": name, "session_id": self.session, **fields}
        command = [sys.executable, "-P", "-m", "keepwell", "hook", "--home", str(self.home)]
        started = time.perf_counter()
        done = subprocess.run(
            [*command, "--user", USER],
            input=json.dumps({**event, "transcript_path": str(self.transcript)}).encode(),
            env=environment(self.home, {**self.variables, "KEEPWELL_HOOK_SECONDS": "120"}),
            capture_output=True,
        )
        seconds = time.perf_counter() - started
        # A hook that fails exits 0 too, and quickly.
        if done.stderr or bool(done.stdout) != (name in ("SessionStart", "UserPromptSubmit")):
            raise RuntimeError(f"{name} did not do its work: {done.stderr.decode()}")
        return seconds

    def _append(self, role: str, content: object) -> None:
        line = {
            "type": role,
            "sessionId": self.session,
            "uuid": str(uuid.uuid4()),
            "timestamp": datetime.now(UTC).isoformat(),
            "message": {"content": content, "stop_reason": "end_turn"},
        }
        with self.transcript.open("a", encoding="utf-8") as file:
            print(json.dumps(line), file=file)


def seed(home: Path, project: Path, count: int) -> None:
    """The memories, and an earlier conversation."""
    shutil.rmtree(home, ignore_errors=True)  # what an interrupted run left
    fill(home, project, count)
    earlier = Conversation(home, project)
    for _ in range(EARLIER_TURNS // 2):
        earlier.exchange()
    earlier.hook("PreCompact", trigger="manual")
    maintain(home)
    (home / "filled").touch()


def hello_world_start() -> float:
    """From starting the process to its answer to `initialize`."""
    params = {**OPENING, "clientInfo": {"name": "benchmark", "version": "1"}}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params})
    started = time.perf_counter()
    command = [sys.executable, "-P", "-c", HELLO_WORLD]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdin and server.stdout
        server.stdin.write(request.encode() + b"\n")
        server.stdin.flush()
        json.loads(server.stdout.readline())["result"]
        return time.perf_counter() - started


def measure(title: str, conversation: Conversation, runs: int) -> None:
    timings: Timings = defaultdict(list)
    starts = []
    for _ in range(runs):  # in turns, so that a busy moment slows both
        conversation.round(timings)
        time.sleep(0.5)  # a server is embedding the new turns
        starts.append(hello_world_start())
    start = median(starts)
    header([title, "median s", "first s", "worst s", "ratio to hello world", "both targets met"])
    for name, times in timings.items():
        usual = median(times)
        met = "yes" if usual < min(start, TARGET_SECONDS) else "no"
        row([name, usual, times[0], max(times), usual / start, met])
    row(["hello-world server", start, starts[0], max(starts), 1.0, ""])


def earlier_version(checkout: Path, seeded: Path, project: Path, count: int) -> dict[str, str]:
    """Has it seed a store of its own. Returns the variables that make a hook run its code."""
    variables = {"PYTHONPATH": str(checkout.absolute())}
    if not is_filled(seeded):
        command = [sys.executable, "-c", SEED.format(count), str(seeded), str(project)]
        subprocess.run(command, cwd=checkout, env=environment(seeded, variables), check=True)
    return variables


def compare(now: Conversation, earlier: Conversation, runs: int) -> None:
    timings: list[Timings] = [defaultdict(list), defaultdict(list)]
    floors = []
    for _ in range(runs):
        for conversation, its_timings in zip((now, earlier), timings, strict=True):
            conversation.round(its_timings)
        floors.append(timed(subprocess.run, [sys.executable, "-c", LIBRARIES]) / 1000)
    header(["With no server", "median s", "earlier s", "ratio", "ratio of the libraries alone"])
    for name in timings[0]:
        ours, theirs = (median(some[name]) for some in timings)
        row([name, ours, theirs, ours / theirs, median(floors) / theirs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--work", type=Path, help="keep the seeded store here, and reuse it")
    parser.add_argument("--against", type=Path, help="a checkout of an earlier version")
    arguments = parser.parse_args()
    # An installed package has its bytecode, as the SDK has here.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with workplace(arguments.work) as folder, workplace(None) as scratch:
        seeded = folder.absolute() / f"hooks-{arguments.memories}"
        project = folder.absolute() / "web-shop"
        project.mkdir(parents=True, exist_ok=True)
        if not is_filled(seeded):
            seed(seeded, project, arguments.memories)
        home = shutil.copytree(seeded, scratch / "home")  # the hooks add turns
        conversation = Conversation(home, project)
        print(f"{arguments.memories:,} memories, {EARLIER_TURNS} turns, {os.cpu_count()} cores")
        hello_world_start()  # leaves the SDK's bytecode
        with connect(stdio_server(home, env=conversation.variables)):
            time.sleep(2)  # the person is typing, and the server loads its encoder
            measure("With a server", conversation, arguments.runs)
        measure("With no server", conversation, arguments.runs)
        if arguments.against:
            seeded = seeded.with_name(f"{seeded.name}-{arguments.against.resolve().name}")
            variables = earlier_version(arguments.against, seeded, project, arguments.memories)
            earlier = Conversation(shutil.copytree(seeded, scratch / "earlier"), project)
            earlier.variables |= variables
            compare(Conversation(home, project), earlier, arguments.runs)


if __name__ == "__main__":
    main()
