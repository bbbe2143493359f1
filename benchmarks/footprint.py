"""The memory of servers that have every default model loaded, alone and five together.

Proportional memory counts a shared page once, split among all the processes that use it. Only Linux
reports it. Other programs with the same libraries or models loaded take their shares, so "joint"
works out what it would be without them.
"""

import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import psutil

from benchmarks import common, corpus
from benchmarks.client import Connection, maintain
from benchmarks.common import header, row
from benchmarks.scale import serving
from benchmarks.stores import seeded

SERVERS = 5
CALLS = 20
MB = 10**6
FOREIGN = ("Ich wohne seit Mai in Graz.", "Soy alérgica a las nueces.", "我在一家医院当护士。")


def use(server: Connection, texts: list[str], queries: list[str]) -> None:
    for text, query in zip(texts, queries, strict=True):
        server.call("remember", content=text)
        server.call("recall", query=query)
    server.call("recall", query=queries[0], deep=True)


def megabytes(processes: list[psutil.Process]) -> tuple[int, int, int]:
    """Resident, proportional, and joint: the memory of each, and every mapped file once."""
    usage = [one.memory_full_info() for one in processes]
    maps = [mapping for one in processes for mapping in one.memory_maps()]
    files: dict[str, int] = {}
    for one in maps:
        files[one.path] = max(files.get(one.path, 0), one.rss - one.anonymous)
    joint = sum(one.anonymous for one in maps) + sum(files.values())
    return sum(u.rss for u in usage) // MB, sum(u.pss for u in usage) // MB, joint // MB


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--size", type=int, default=2_000)
    arguments = parser.parse_args()
    texts = corpus.texts(arguments.data, arguments.size + (SERVERS + 1) * CALLS)[arguments.size :]
    queries = corpus.queries(arguments.data, CALLS)
    with (
        common.workplace(arguments.work) as folder,
        tempfile.TemporaryDirectory() as scratch,
        ExitStack() as running,
    ):
        original = seeded(folder, arguments.data, arguments.size)
        home = shutil.copytree(original, Path(scratch, "home"))
        with serving(home) as (server, _):  # without turns, their encoder is never loaded
            turns = [{"role": "user", "content": text} for text in texts[-CALLS:]]
            server.call("record", thread="earlier", turns=turns)
        maintain(home)

        header(["MB", "resident", "proportional", "joint", "joint, against one"])
        servers, processes, alone = [], [], 0
        for number in range(SERVERS):
            server, process = running.enter_context(serving(home))
            servers.append(server)
            processes.append(process)
            use(server, texts[number * CALLS :][:CALLS], queries)
            sizes = megabytes(processes)
            alone = alone or sizes[-1]
            row([f"servers: {number + 1}", *sizes, f"{sizes[-1] / alone:.2f}×"])
        use(servers[0], list(FOREIGN), list(FOREIGN))
        row(["the first, after other languages", *megabytes(processes[:1]), ""])


if __name__ == "__main__":
    main()
