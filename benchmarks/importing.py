"""How fast a bulk import is beside its encoders alone, and how much memory a large one takes."""

import csv
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks import common, corpus, datasets
from benchmarks.client import KEEPWELL, environment
from benchmarks.common import header, row
from benchmarks.datasets import Thread
from keepwell.domain import ItemType
from keepwell.service.caller import Caller
from keepwell.service.runtime import Service
from keepwell.service.transfer.importing import embed_waiting, finish_jobs, import_path
from keepwell.settings import load_settings
from keepwell.text.passages import split

TARGET_SHARE = 0.7
TARGET_EXTRA_MB = 300
START = datetime(2024, 1, 1, tzinfo=UTC)


@dataclass
class Spent:
    wall: float = 0.0
    processor: float = 0.0

    @contextmanager
    def counting(self) -> Iterator[None]:
        wall, processor = time.perf_counter(), time.process_time()
        yield
        self.wall += time.perf_counter() - wall
        self.processor += time.process_time() - processor


def write_table(path: Path, texts: Sequence[str]) -> None:
    """With dates, which cost more: a dated memory may supersede, so its rivals are looked for."""
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = ((text, (START + timedelta(hours=n)).isoformat()) for n, text in enumerate(texts))
        csv.writer(file).writerows([("text", "date"), *rows])


def conversation(number: int, thread: Thread) -> str:
    """As ChatGPT exports one, with its bookkeeping around each message."""
    at = (START + timedelta(hours=number)).timestamp()
    mapping: dict[str, object] = {}
    parent = None
    for position, turn in enumerate(thread.turns):
        id = f"{number:08x}-0000-4000-8000-{position:012x}"
        message = {
            "id": id,
            "author": {"role": turn.role, "name": None, "metadata": {}},
            "create_time": at + position,
            "content": {"content_type": "text", "parts": [turn.content]},
            "status": "finished_successfully",
            "metadata": {},
            "recipient": "all",
        }
        mapping[id] = {"id": id, "parent": parent, "message": message}
        parent = id
    return json.dumps(
        {"id": f"c{number}", "create_time": at, "current_node": parent, "mapping": mapping}
    )


def write_chats(path: Path, threads: Sequence[Thread], size: float | None = None) -> None:
    """Each thread once, or over and over until the file has `size` bytes."""
    with path.open("w", encoding="utf-8") as file:
        written = 0
        for number, thread in enumerate(itertools.cycle(threads) if size else threads):
            written += file.write(("," if number else "[") + conversation(number, thread))
            if size and written >= size:
                break
        file.write("]")


def chats(data: Path) -> list[Thread]:
    threads = {thread for case in datasets.load_longmemeval(data) for thread in case.threads}
    return sorted(threads, key=lambda thread: (thread.name, thread.at))


def first_turns(threads: Sequence[Thread], count: int) -> list[Thread]:
    totals = itertools.accumulate((len(thread.turns) for thread in threads), initial=0)
    return [thread for thread, before in zip(threads, totals, strict=False) if before < count]


def rate(name: str, path: Path, type: ItemType, texts: Sequence[str]) -> None:
    """The encoders get half of the texts before the import and half after, to even out noise."""
    passages = [text[one.start : one.end] for text in texts for one in split(text)]
    alone, storing, embedding, reviewing = Spent(), Spent(), Spent(), Spent()
    with Service(load_settings(home=path.with_suffix(""), timezone="UTC")) as service:
        encoders = [model.prepare(lambda _: None) for model, _ in service.encoders_for([type])]
        service.database.scopes()  # creates the store

        def encode(part: Sequence[str]) -> None:
            for encoder in encoders:
                encoder.encode_passages(part)

        encode(passages[:8])
        with alone.counting():
            encode(passages[::2])
        with storing.counting():
            report = import_path(service, Caller("bench", "bench"), path)
        with embedding.counting():
            embed_waiting(service, lambda done, total: None)
        with alone.counting():
            encode(passages[1::2])
        with reviewing.counting():
            finish_jobs(service, lambda done, total: None)
    for clock in ("wall", "processor"):
        bare, *stages = (getattr(spent, clock) for spent in (alone, storing, embedding, reviewing))
        shares = (f"{bare / sum(spent):.0%}" for spent in (stages[:2], stages))
        items = f"{report.stored:,} {name}, {len(passages):,} passages"
        row([items, clock, *(f"{seconds:.1f}" for seconds in (bare, *stages)), *shares])


def peak(path: Path) -> tuple[float, float, int]:
    """The real command's peak memory in MB, its processor seconds, and the turns it stored."""
    command = [*KEEPWELL, "import", str(path), "--no-project", "--no-embed", "--json"]
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command, env=environment(path.with_suffix("")), stdout=output, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        turns = json.load(output)["turns"]
    unit = 1 if sys.platform == "darwin" else 1024
    return usage.ru_maxrss * unit / 1e6, usage.ru_utime + usage.ru_stime, turns


def memory(folder: Path, threads: Sequence[Thread], sizes: Sequence[float]) -> None:
    header(["Export, MB", "turns", "processor s", "peak MB", f"extra (target {TARGET_EXTRA_MB})"])
    least = None
    for number, size in enumerate([1, *(megabytes * 1e6 for megabytes in sizes)]):
        path = folder / f"export-{number}.json"
        write_chats(path, threads, size)
        megabytes, seconds, turns = peak(path)
        least = least or megabytes
        figures = (path.stat().st_size / 1e6, turns, seconds, megabytes, megabytes - least)
        row([f"{figure:,.0f}" for figure in figures])


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--memories", type=int, default=2_000)
    parser.add_argument("--turns", type=int, default=1_000)
    parser.add_argument(
        "--megabytes", type=float, nargs="*", default=[5, 50, 500], help="sizes of chat export"
    )
    arguments = parser.parse_args()
    threads = chats(arguments.data)
    with tempfile.TemporaryDirectory(dir=arguments.work) as scratch:
        folder = Path(scratch)
        # First, since a child's peak counts what this process held when it started the child.
        if arguments.megabytes:
            memory(folder, threads, arguments.megabytes)
        stages = ["encoders alone", "storing", "embedding", "reviewing"]
        shares = [f"share until searchable (target {TARGET_SHARE:.0%})", "with reviewing"]
        header(["Import", "seconds of", *stages, *shares])
        if arguments.memories:
            texts = corpus.texts(arguments.data, arguments.memories)
            write_table(folder / "memories.csv", texts)
            rate("memories", folder / "memories.csv", "memory", texts)
        if some := first_turns(threads, arguments.turns):
            write_chats(folder / "chats.json", some)
            texts = [turn.content for thread in some for turn in thread.turns]
            rate("turns", folder / "chats.json", "turn", texts)


if __name__ == "__main__":
    main()
