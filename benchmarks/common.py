"""What the benchmarks share: their arguments, their stores and their tables."""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from benchmarks.client import Connection, connect, maintain, stdio_server
from benchmarks.datasets import Thread
from benchmarks.postgres_server import throwaway


def parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("--work", type=Path, help="keep the stores here, and reuse those it has")
    return parser


@contextmanager
def workplace(folder: Path | None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        yield folder or Path(scratch)


@contextmanager
def serving(home: Path, isolated: Iterable[str] = (), config: str = "") -> Iterator[Connection]:
    """A real server. Each isolated project is a store of its own: it shares no scope, and so no
    statistic, with any other."""
    home.mkdir(parents=True, exist_ok=True)
    policies = "".join(f'\n[projects."{name}"]\nisolated = true' for name in isolated)
    (home / "config.toml").write_text(config + policies, encoding="utf-8")
    with connect(stdio_server(home, "--no-project", env=_database(home))) as connection:
        yield connection


@contextmanager
def filling(home: Path, isolated: Iterable[str] = (), config: str = "") -> Iterator[Connection]:
    """As `serving`, with the models ready before and the background work finished after."""
    maintain(home, _database(home))
    with serving(home, isolated, config) as connection:
        yield connection
    maintain(home, _database(home))
    (home / "filled").touch()


@contextmanager
def on_postgres(home: Path) -> Iterator[None]:
    """Meanwhile, this home's store is on a throwaway PostgreSQL server."""
    with throwaway(fsync="off") as server:
        home.mkdir(parents=True, exist_ok=True)
        (home / "database-url").write_text(server.url)
        yield


def _database(home: Path) -> dict[str, str]:
    url = home / "database-url"
    return {"KEEPWELL_DATABASE_URL": url.read_text()} if url.exists() else {}


def is_filled(home: Path) -> bool:
    return (home / "filled").exists()


def record(server: Connection, thread: Thread, project: str | None) -> None:
    at = thread.at.isoformat()
    turns = [
        {"role": t.role, "content": t.content, "speaker": t.speaker, "ref": t.ref, "at": at}
        for t in thread.turns
    ]
    server.call("record", thread=thread.name, turns=turns, project=project)


def timed(action: Callable[..., object], *arguments: object) -> float:
    """In milliseconds."""
    start = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - start) * 1000


def mean(values: Iterable[float]) -> float:
    listed = list(values)
    return sum(listed) / len(listed) if listed else float("nan")


def row(cells: Sequence[object]) -> None:
    shown = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("| " + " | ".join(shown) + " |", flush=True)


def header(cells: Sequence[str]) -> None:
    print()
    row(cells)
    print("|" + "---|" * len(cells))
