"""Whole MCP calls over stdio, Keepwell's and mcp-memory-service's in turn on the same texts."""

import json
import operator
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Protocol
from unittest import mock

from mcp import StdioServerParameters
from mcp.client.stdio import stdio_client

from benchmarks import common, corpus
from benchmarks.client import Connection, connect, maintain, stdio_server
from benchmarks.common import header, row, timed
from benchmarks.stores import USER, seeded
from keepwell import Memory
from keepwell.inference.loaded import LoadedModel, Matrix

CALLS = 200
STARTS = 9
WARM_UP = 20
PAUSE_SECONDS = 0.06
"""Before each call. The peer's threads spin for up to 40 ms after it has answered."""
LIBRARIES = """
from keepwell.cli.startup import importing
with importing():
    import faiss, mcp.server.stdio, onnxruntime, pydantic_settings, regex, sqlmodel, tokenizers
import os; os._exit(0)
"""
"""What a server imports, apart from Keepwell itself. No start can take less."""
PEER_SETTINGS = {
    "MCP_MEMORY_STORAGE_BACKEND": "sqlite_vec",
    "MCP_MEMORY_USE_ONNX": "1",
    "MCP_HYBRID_FUSION_METHOD": "rrf",
    "MCP_MDNS_ENABLED": "false",
    "MCP_HTTP_ENABLED": "false",
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
}


class Contender(Protocol):
    name: str

    def start(self, home: Path) -> AbstractContextManager[Connection]: ...

    def remember(self, server: Connection, text: str) -> None: ...

    def recall(self, server: Connection, query: str) -> None: ...


class Keepwell:
    name = "keepwell"

    def start(self, home: Path) -> AbstractContextManager[Connection]:
        return connect(
            stdio_server(home, "--no-project", env={"KEEPWELL_USER": USER}), mode="legacy"
        )

    def remember(self, server: Connection, text: str) -> None:
        assert server.call("remember", content=text)["semantic"]

    def recall(self, server: Connection, query: str) -> None:
        assert server.call("recall", query=query)["semantic"]


class Peer:
    name = "peer"

    def __init__(self, command: Path, account: Path) -> None:
        self._command, self._account = command, account
        self._give_it_the_model(account / ".cache/mcp_memory/onnx_models/all-MiniLM-L6-v2/onnx")

    def start(self, home: Path) -> AbstractContextManager[Connection]:
        places = {
            "HOME": str(self._account),
            "MCP_MEMORY_BASE_DIR": str(home),
            "MCP_MEMORY_SQLITE_PATH": str(home / "memory.db"),
        }
        server = StdioServerParameters(
            command=str(self._command), args=["server"], env=PEER_SETTINGS | places, cwd=home
        )
        return self._quietly(server)

    def remember(self, server: Connection, text: str) -> None:
        # With a conversation id it stores the text even if it has one like it.
        said = server.text("memory_store", content=text, conversation_id="benchmark")
        assert "success" in said.lower() or "duplicate" in said.lower(), said

    def recall(self, server: Connection, query: str) -> None:
        said = server.text("memory_search", query=query, mode="hybrid", limit=10)
        assert said.startswith("Found"), said

    @contextmanager
    def _quietly(self, server: StdioServerParameters) -> Iterator[Connection]:
        with (
            Path(os.devnull).open("w") as log,
            connect(stdio_client(server, log), mode="legacy") as peer,
        ):
            yield peer

    def _give_it_the_model(self, folder: Path) -> None:
        from huggingface_hub import hf_hub_download

        if not (folder / "model.onnx").exists():
            folder.mkdir(parents=True, exist_ok=True)
            model = "Xenova/all-MiniLM-L6-v2"
            tokenizer = json.loads(
                Path(hf_hub_download(model, "tokenizer.json")).read_text("utf-8")
            )
            # Fixed padding would make it embed 128 tokens for every short text.
            (folder / "tokenizer.json").write_text(json.dumps(tokenizer | {"padding": None}))
            shutil.copy(hf_hub_download(model, "onnx/model.onnx"), folder / "model.onnx")


def filled(contender: Contender, folder: Path, texts: list[str]) -> Path:
    home = folder / f"{contender.name}-{len(texts)}"
    if not common.is_filled(home):
        home.mkdir(parents=True, exist_ok=True)
        with contender.start(home) as server:
            for text in texts:
                contender.remember(server, text)
        (home / "filled").touch()
    return home


def report(name: str, ours: list[float], theirs: list[float]) -> None:
    one, two = statistics.median(ours), statistics.median(theirs)
    row([name, f"{one:.1f}", f"{two:.1f}", f"{two / one:.2f}"])


def after_a_pause(call: Callable[..., object], *arguments: object) -> float:
    time.sleep(PAUSE_SECONDS)
    return timed(call, *arguments)


def waits_for_models(home: Path, verb: str, inputs: list[str]) -> list[float]:
    """How long each call, made in this process, does nothing but wait for a model."""
    waits: list[float] = []
    answers = LoadedModel._answers

    def watched(*arguments: Any) -> Matrix:
        start = time.perf_counter()
        found = answers(*arguments)
        if threading.current_thread() is threading.main_thread():
            waits[-1] += (time.perf_counter() - start) * 1000
        return found

    with (
        mock.patch.object(LoadedModel, "_answers", watched),
        Memory(home, user=USER, background=False) as memory,
    ):
        for text in inputs:
            waits.append(0)
            after_a_pause(getattr(memory, verb), text)
    return waits[WARM_UP:]


def calls(both: list[Contender], homes: list[Path], verb: str, inputs: list[str]) -> None:
    waits = waits_for_models(shutil.copytree(homes[0], homes[0].with_name(verb)), verb, inputs)
    with both[0].start(homes[0]) as ours, both[1].start(homes[1]) as theirs:
        times = [
            [
                after_a_pause(getattr(both[0], verb), ours, text),
                after_a_pause(getattr(both[1], verb), theirs, text),
                after_a_pause(ours.request, "send_ping"),
            ]
            for text in inputs
        ]
    first, second, pings = map(list, zip(*times[WARM_UP:], strict=True))
    report(f"`{verb}` p50", first, second)
    report("only its models, and a ping", list(map(operator.add, waits, pings)), second)


def starts(both: list[Contender], homes: list[Path], query: str) -> None:
    def first_answer(contender: Contender, home: Path) -> float:
        start = time.perf_counter()
        with contender.start(home) as server:
            contender.recall(server, query)
            return (time.perf_counter() - start) * 1000

    libraries = partial(timed, subprocess.run, [sys.executable, "-c", LIBRARIES])
    times = [[libraries(), *map(first_answer, both, homes)] for _ in range(STARTS)]
    floor, first, second = map(list, zip(*times, strict=True))
    report("spawn to first semantic answer", first, second)
    report("only importing its libraries", floor, second)


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--peer", type=Path, required=True, help="the peer's `memory` command")
    parser.add_argument("--sizes", type=int, nargs="+", default=[2_000, 20_000])
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "ping is removed")  # it stays in the protocol used here
    texts = corpus.texts(arguments.data, max(arguments.sizes) + CALLS + WARM_UP)
    queries = corpus.queries(arguments.data, CALLS + WARM_UP)
    with common.workplace(arguments.work) as folder:
        maintain(folder / "preparation")
        peer = Peer(arguments.peer, folder / "peer-account")
        both: list[Contender] = [Keepwell(), peer]
        for size in arguments.sizes:
            header([f"Milliseconds, {size:,} memories", "Keepwell", "peer", "times as fast"])
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                originals = seeded(folder, arguments.data, size), filled(peer, folder, texts[:size])
                homes = [shutil.copytree(home, Path(scratch, home.name)) for home in originals]
                calls(both, homes, "recall", queries)
                calls(both, homes, "remember", texts[-CALLS - WARM_UP :])
                starts(both, homes, queries[0])


if __name__ == "__main__":
    main()
