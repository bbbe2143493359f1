"""How calls, start-up and memory change with the size of the store, as ratios in one run."""

import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import psutil
import sqlalchemy as sa

from benchmarks import common, corpus
from benchmarks.client import Connection, connect, maintain, stdio_server
from benchmarks.common import header, row, timed
from benchmarks.stores import USER, seeded
from keepwell.domain import Filter
from keepwell.service.caller import Caller, access_for
from keepwell.service.runtime import Service
from keepwell.settings import load_settings
from keepwell.storage import tables as t
from keepwell.storage.conditions import allowed, moments, of_item
from keepwell.storage.sqlite.faiss_indexes import decode

CALLS = 150
WARM_UP = 20
STARTS = 5
IDLE_SECONDS = 70
"""Long enough to take in the worker's check for work, which comes once a minute."""
BACKLOG = 1_000


@contextmanager
def serving(home: Path) -> Iterator[tuple[Connection, psutil.Process]]:
    before = set(psutil.Process().children())
    server = stdio_server(home, "--no-project", env={"KEEPWELL_USER": USER})
    with connect(server, mode="legacy") as connection:
        (process,) = set(psutil.Process().children()) - before
        yield connection, process


def report(name: str, figures: Sequence[float]) -> None:
    row([name, *(f"{figure:,.1f} ({figure / figures[0]:.2f}×)" for figure in figures)])


def starts(homes: Sequence[Path], empty: Path, query: str) -> None:
    def start(home: Path) -> tuple[float, float]:
        began = time.perf_counter()
        with serving(home) as (server, _):
            greeted = time.perf_counter()
            assert server.call("recall", query=query)["semantic"]
            return greeted - began, time.perf_counter() - began

    rounds = [[start(home) for home in (empty, *homes)] for _ in range(STARTS)]
    (bare, _), *medians = np.median(rounds, axis=0)
    row(["spawn to handshake, against an empty store", *(f"{s / bare:.2f}×" for s, _ in medians)])
    report("spawn to first answer, s", [seconds for _, seconds in medians])


def in_turn(
    servers: Sequence[Connection], call: Callable[[Connection, int], object]
) -> list[list[float]]:
    """Each server's times. They take turns, so that noise falls on all alike."""
    rounds = [[timed(call, server, n) for server in servers] for n in range(WARM_UP + CALLS)]
    return [list(times) for times in zip(*rounds[WARM_UP:], strict=True)]


def p95(times: Sequence[float]) -> float:
    return statistics.quantiles(times, n=20)[-1]


def calls(homes: Sequence[Path], texts: Sequence[str], queries: Sequence[str]) -> None:
    with ExitStack() as stack:
        servers, processes = zip(*(stack.enter_context(serving(h)) for h in homes), strict=True)
        stored: dict[Connection, list[str]] = {server: [] for server in servers}

        def remember(server: Connection, n: int) -> None:
            stored[server].append(server.call("remember", content=texts[n])["id"])

        def recall(server: Connection, n: int) -> None:
            server.call("recall", query=queries[n])

        def forget(server: Connection, n: int) -> None:
            server.call("forget", ids=[stored[server][n]])

        times = in_turn(servers, recall)
        report("`recall` p50, ms", [statistics.median(some) for some in times])
        report("`recall` p95, ms", [p95(some) for some in times])
        for name, call in {
            "remember": remember,
            "list": lambda server, n: server.call("list"),
            "context": lambda server, n: server.call("context", query=queries[n]),
        }.items():
            report(f"`{name}` p50, ms", list(map(statistics.median, in_turn(servers, call))))
        report("resident memory, MB", [one.memory_info().rss / 1e6 for one in processes])
        time.sleep(5)
        before = [sum(one.cpu_times()[:2]) for one in processes]
        time.sleep(IDLE_SECONDS)
        spent = [sum(one.cpu_times()[:2]) - was for one, was in zip(processes, before, strict=True)]
        row(["idle, share of a core", *(f"{seconds / IDLE_SECONDS:.2%}" for seconds in spent)])
        # One at a time, since a large store is rewritten as soon as its server has a quiet moment.
        erasing = [[timed(forget, server, n) for n in range(WARM_UP)] for server in servers]
        report("`forget` p50, ms", [statistics.median(some) for some in erasing])


def beside_background_work(home: Path, texts: Sequence[str], queries: Sequence[str]) -> None:
    """The server embeds a long thread, and extracts from it, while it answers."""
    with serving(home) as (server, _):
        (quiet,) = in_turn([server], lambda s, n: s.call("recall", query=queries[n]))
        for start in range(0, len(texts), 100):
            turns = [{"role": "user", "content": text} for text in texts[start : start + 100]]
            server.call("record", thread="backlog", turns=turns)
        busy, working = [], True
        while working and len(busy) < len(queries):
            began = time.perf_counter()
            working = not server.call("recall", query=queries[len(busy)])["semantic"]
            busy.append((time.perf_counter() - began) * 1000)
    header(["`recall`, ms", "quiet", f"beside background work ({len(busy)} calls)"])
    report("p50", [statistics.median(quiet), statistics.median(busy)])
    report("p95", [p95(quiet), p95(busy)])


def share_of_exact(home: Path, queries: Sequence[str]) -> float:
    """Of the ten nearest vectors by exact search, how many the index gives as its ten nearest."""
    with Service(load_settings(home=home, user=USER)) as service:
        encoder = service.encoder.prepare(lambda _: None)
        vectors = encoder.encode_queries(queries)
        with service.read(access_for(service, Caller(USER, "benchmark"))) as store:
            found = [store.search.nearest(encoder.identity, v, Filter(), 10) for v in vectors]
    current = (
        sa.select(t.vector.c.passage_id, t.vector.c.data)
        .join(t.passage, t.passage.c.id == t.vector.c.passage_id)
        .where(t.vector.c.model == encoder.identity)
        .where(sa.exists().where(of_item(t.passage), *allowed(Filter())))
    )
    ids, cosines = [], []
    with sa.create_engine(f"sqlite:///{home}/keepwell.db", poolclass=sa.NullPool).connect() as db:
        for batch in db.execute(current, moments(service.clock(), Filter())).partitions(10_000):
            ids += [id for id, _ in batch]
            cosines.append(vectors @ decode([data for _, data in batch]).T)
    exact = (np.asarray(ids)[np.argpartition(-one, 10)[:10]] for one in np.hstack(cosines))
    return common.mean(np.isin(best, got).mean() for best, got in zip(exact, found, strict=True))


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[2_000, 10_000, 100_000, 1_000_000])
    arguments = parser.parse_args()
    texts = corpus.texts(arguments.data, 100_000 + BACKLOG)[-BACKLOG:]
    queries = corpus.queries(arguments.data, WARM_UP + CALLS)
    with common.workplace(arguments.work) as folder, tempfile.TemporaryDirectory(dir=folder) as to:
        empty = Path(to, "empty")
        maintain(empty)
        originals = [seeded(folder, arguments.data, size) for size in arguments.sizes]
        homes = [shutil.copytree(home, Path(to, home.name)) for home in originals]
        header(["Memories", *(f"{size:,}" for size in arguments.sizes)])
        row(["share of exact search's top 10", *(share_of_exact(h, queries) for h in homes)])
        starts(homes, empty, queries[0])
        calls(homes, texts, queries)
        beside_background_work(homes[0], texts, queries)


if __name__ == "__main__":
    main()
