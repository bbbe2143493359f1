"""The dashboard's pages at 100,000 memories against 2,000, asked of two servers in turn.

A tenth of each store is superseded, 2% reworded, 2% archived and 1% in conflict. There is an audit
entry for each memory and a thread for every 50.
"""

import re
import shutil
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import httpx2

from benchmarks import common, stores
from benchmarks.client import KEEPWELL, environment

SIZES = (2_000, 100_000)
ROUNDS = 15
HISTORY = """
    UPDATE item SET valid_to = valid_from + 1, updated_at = valid_from + 1,
        superseded_by = (SELECT id FROM item AS later WHERE later.rowid = item.rowid + 1)
    WHERE rowid % 10 = 0;
    INSERT INTO transition SELECT scope_id, id, 0, updated_at, valid_to, superseded_by FROM item
    WHERE valid_to IS NOT NULL;
    UPDATE item SET fades_at = valid_from WHERE rowid % 50 = 3;
    INSERT INTO revision (scope_id, item_id, number, replaced_at, agent, content)
    SELECT scope_id, id, 0, valid_from, agent, content FROM item WHERE rowid % 50 = 1;
    INSERT INTO link (scope_id, item_id, kind, other_id)
    SELECT a.scope_id, a.id, 'conflict', b.id FROM item AS a JOIN item AS b ON b.rowid = a.rowid + 1
    WHERE a.rowid % 100 = 2;
    INSERT INTO audit (owner, at, agent, action, project_id, ids)
    SELECT author, valid_from, agent, 'write', '', json_array(id) FROM item;
    INSERT INTO thread (scope_id, id, name, updated_at, last_position, summarised)
    SELECT scope_id, 'h_' || rowid, 'chat ' || rowid, valid_from, 0, 0 FROM item
    WHERE rowid % 50 = 0;
"""


class Dashboard:
    def __init__(self, web: httpx2.Client, first_page: str) -> None:
        self.get, self._web = web.get, web
        self.csrf, self.id, self.older = (
            re.findall(pattern, first_page)[0]
            for pattern in (r'"csrf" value="(\w+)', r'"id" value="(\w+)', r'"next" href="([^"]+)')
        )

    def post(self, path: str, **form: str) -> httpx2.Response:
        return self._web.post(path, data={"csrf": self.csrf, **form})


PAGES: dict[str, Callable[[Dashboard], httpx2.Response]] = {
    "one memory's audit log": lambda d: d.get(f"/audit?action=all&id={d.id}"),
    "memories": lambda d: d.get("/"),
    "their next page": lambda d: d.get(d.older),
    "of one kind": lambda d: d.get("/?kind=fact"),
    "of any status": lambda d: d.get("/?status=any"),
    "superseded": lambda d: d.get("/?status=superseded"),
    "archived": lambda d: d.get("/?status=archived"),
    "before a date": lambda d: d.get("/?until=2001-01-01"),
    "search": lambda d: d.post("/search", question="what do I like to cook"),
    "one memory": lambda d: d.get(f"/memories/{d.id}"),
    "confirm, and the list again": lambda d: d.post("/memories/act", id=d.id, action="confirm"),
    "inbox": lambda d: d.get("/inbox"),
    "briefing": lambda d: d.get("/briefing"),
    "inspector": lambda d: d.post("/search", page="/inspector", question="where did I travel"),
    "timeline": lambda d: d.get("/timeline"),
    "graph": lambda d: d.get("/graph"),
    "threads": lambda d: d.get("/threads"),
    "audit log": lambda d: d.get("/audit"),
}


@contextmanager
def opened(store: Path) -> Iterator[Dashboard]:
    """`keepwell ui` on a copy, with no background work."""
    with tempfile.TemporaryDirectory() as home:
        with closing(sqlite3.connect(shutil.copy(store / "keepwell.db", home))) as db:
            db.executescript(HISTORY)
        settings = {"KEEPWELL_USER": stores.USER, "KEEPWELL_HTTP__WORKER": "false"}
        command, env = [*KEEPWELL, "ui", "--no-browser"], environment(Path(home), settings)
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                link = server.stdout.readline().strip()
                url = link.partition("/sign-in")[0]
                with httpx2.Client(
                    base_url=url, follow_redirects=True, timeout=600, trust_env=False
                ) as web:
                    first_page = web.get(link).text
                    while web.get("/readyz").is_error:
                        time.sleep(0.2)
                    yield Dashboard(web, first_page)
            finally:
                server.terminate()


def main() -> None:
    arguments = common.parser(__doc__).parse_args()
    with common.workplace(arguments.work) as work, ExitStack() as stack:
        homes = [stores.seeded(work, arguments.data, size) for size in SIZES]
        dashboards = [stack.enter_context(opened(home)) for home in homes]
        common.header(["Page", *(f"{size:,}, median ms" for size in SIZES), "Ratio"])
        for name, visit in PAGES.items():
            times: list[list[float]] = [[], []]
            for _ in range(1 + ROUNDS):
                for dashboard, taken in zip(dashboards, times, strict=True):
                    started = time.perf_counter()
                    visit(dashboard).raise_for_status()
                    taken.append(1000 * (time.perf_counter() - started))
            small, large = (statistics.median(taken[1:]) for taken in times)
            common.row([name, f"{small:.0f}", f"{large:.0f}", f"{large / small:.1f}"])


if __name__ == "__main__":
    main()
