"""How fast a bulk import is beside its models alone, and how much memory a large one takes."""

import csv
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks import common, corpus, datasets
from benchmarks.client import KEEPWELL, environment
from benchmarks.common import header, row
from benchmarks.datasets import Thread
from keepwell.inference.loaded import Input, LoadedModel, Matrix, Task
from keepwell.service.caller import Caller
from keepwell.service.runtime import Service
from keepwell.service.transfer.importing import embed_waiting, finish_jobs, import_path
from keepwell.settings import MULTILINGUAL_ENCODER, load_settings

TARGET_SHARE = 0.5
TARGET_EXTRA_MB = 300
START = datetime(2024, 1, 1, tzinfo=UTC)


class Watched:
    """A model's runtime, with each distinct input that it has been given."""

    def __init__(self, model: LoadedModel) -> None:
        self._model, self._backend = model, model.backend
        self._inputs: dict[Input, None] = {}
        self.alive, self.close = True, model.backend.close
        model.backend = self

    def run(self, task: Task, inputs: Sequence[Input]) -> Matrix:
        self._inputs |= dict.fromkeys(inputs)
        return self._backend.run(task, inputs)

    def seconds_alone(self) -> tuple[float, float]:
        """To read them all again in full batches: the single texts, and the pairs."""
        model = self._model
        model.backend = self._backend
        texts = [one for one in self._inputs if isinstance(one, str)]
        both = [one for one in self._inputs if not isinstance(one, str)]
        singles, pairs = ([one for one in both if bool(one[1]) == two] for two in (False, True))
        return (
            seconds(model.encode_passages, texts) + seconds(model.score, singles),
            seconds(model.score, pairs),
        )


def seconds(action: Callable[..., object], *arguments: object) -> float:
    """Of the processor."""
    start = time.process_time()
    action(*arguments)
    return time.process_time() - start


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


def rate(name: str, path: Path) -> None:
    settings = load_settings(home=path.with_suffix(""), timezone="UTC", models={"threads": 1})
    with Service(settings) as service:
        names = settings.models
        encoders = (names.encoder, names.memory_encoder, names.turn_encoder, MULTILINGUAL_ENCODER)
        models = [*map(service.models.encoder, encoders), service.models.pair_scorer(names.reader)]
        watched = [Watched(model.prepare()) for model in models]
        service.database.scopes()  # creates the store
        stages = [
            seconds(import_path, service, Caller("bench", "bench"), path),
            seconds(embed_waiting, service, lambda done, total: None),
            seconds(finish_jobs, service, lambda done, total: None),
        ]
        texts, pairs = map(sum, zip(*(one.seconds_alone() for one in watched), strict=True))
    figures = (f"{figure:.1f}" for figure in (texts, pairs, *stages))
    row([name, *figures, f"{(texts + pairs) / sum(stages):.0%}"])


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
        megabytes, spent, turns = peak(path)
        least = least or megabytes
        figures = (path.stat().st_size / 1e6, turns, spent, megabytes, megabytes - least)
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
        alone = ["models alone: texts", "pairs"]
        stages = ["import: storing", "embedding", "reviewing"]
        header(["Processor seconds", *alone, *stages, f"share (target {TARGET_SHARE:.0%})"])
        if arguments.memories:
            write_table(folder / "memories.csv", corpus.texts(arguments.data, arguments.memories))
            rate(f"{arguments.memories:,} memories", folder / "memories.csv")
        if some := first_turns(threads, arguments.turns):
            write_chats(folder / "chats.json", some)
            rate(f"{sum(len(thread.turns) for thread in some):,} turns", folder / "chats.json")


if __name__ == "__main__":
    main()
