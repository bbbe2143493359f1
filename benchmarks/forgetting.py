"""What a query to `forget` offers, and how the cost of forgetting grows.

    python -m benchmarks.forgetting topics [--set tuning] [--show]
    python -m benchmarks.forgetting growth

The sets in `topics/` are model-labelled. A note marked "?" may go either way and is not scored.
"""

import argparse
import json
import random
import string
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.common import filling, header, row, serving
from keepwell.domain import Access
from keepwell.policies.erasure.plan import Selection
from keepwell.server.tools import TOOLS
from keepwell.service.caller import Caller, access_for
from keepwell.service.forgetting.eraser import Eraser
from keepwell.service.runtime import Service
from keepwell.settings import load_settings

SIZES = (400, 4_000)
NO_MODELS = {"encoder": "./none", "turn_encoder": "", "reranker": ""}


def topics(home: Path, name: str, show: bool) -> None:
    data = json.loads((Path(__file__).parent / "topics" / f"{name}.json").read_bytes())
    with filling(home) as server:
        notes = {server.call("remember", content=t)["id"]: n for n, t in data["notes"].items()}
    right = offered = wanted = quoted = 0
    with serving(home) as server:
        for query, labels in data["queries"].items():
            about = {label for label in labels.split() if label[0] != "?"}
            unscored = {label[1:] for label in labels.split()}
            preview = server.call("forget", query=query)
            found = {notes[one["id"]] for one in preview["candidates"]} - (unscored - about)
            beside = {notes[one["id"]] for one in preview.get("stays", ())}
            right, offered = right + len(found & about), offered + len(found)
            wanted, quoted = wanted + len(about), quoted + len((found | beside) & about)
            if show and found != about:
                print(f"{query}: missed {sorted(about - found)}, wrong {sorted(found - about)}")
    header(["Set", "Queries", "Offered rightly", "Of all about it, offered", "Offered or quoted"])
    row([name, len(data["queries"]), right / offered, right / wanted, quoted / wanted])


class TimedService(Service):
    locked = 0.0

    @contextmanager
    def write(self, access: Access) -> Iterator:
        with super().write(access) as store:
            start = time.perf_counter()
            yield store
        self.locked += time.perf_counter() - start


def growth(folder: Path) -> None:
    """Each memory is said in a turn and in its thread's summary; a block has 100 versions."""
    header(["Memories and summaries", "Forgetting all, s", "Of that under the write lock, s"])
    times = [_forget_all(folder / str(size), size) for size in SIZES]
    for size, (whole, locked) in zip(SIZES, times, strict=True):
        row([size, whole, locked])
    row(["Ratio", times[1][0] / times[0][0], times[1][1] / times[0][1]])


def _forget_all(home: Path, size: int) -> tuple[float, float]:
    chance = random.Random(size)
    settings = load_settings(home=home, models=NO_MODELS, extraction={"enabled": False})
    with TimedService(settings) as service:
        access = access_for(service, Caller(settings.user, "benchmark"))

        def call(name: str, **arguments: object):
            return TOOLS[name].run(service, access, TOOLS[name].arguments.parse(arguments))

        names = ["".join(chance.choices(string.ascii_lowercase, k=9)) for _ in range(size)]
        facts = [f"The {name} shelf holds crate {n}." for n, name in enumerate(names)]
        ids = [call("remember", content=fact).id for fact in facts]
        for n, fact in enumerate(facts):
            call("record", thread=f"t{n}", turns=[{"role": "user", "content": f"Hello. {fact}"}])
            call("record", thread=f"s{n}", summary=f"They spoke of storage. {fact}")
        for version in range(100):
            call("core", label="notes", action="set", text=" ".join(facts[version : version + 40]))
        service.locked, start = 0.0, time.perf_counter()
        result = Eraser(service, access).erase(Selection(ids))
        assert result.total == size and result.erasure == "done"
        return time.perf_counter() - start, service.locked


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["topics", "growth"])
    parser.add_argument("--set", default="held_out", choices=["tuning", "held_out"])
    parser.add_argument("--show", action="store_true", help="list each query that went wrong")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.what == "topics":
            topics(Path(folder), arguments.set, arguments.show)
        else:
            growth(Path(folder))


if __name__ == "__main__":
    main()
