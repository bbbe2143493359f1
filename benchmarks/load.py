"""Two replicas under load on loopback, while one is killed and PostgreSQL crashes and restarts.

    python -m benchmarks.load [--users 200] [--memories 200000] [--seconds 60] [--clients 8]
                              [--work FOLDER]

It fails if an acknowledged write is lost, if any result is another user's, or if the surviving
replica doesn't recover by itself. Clients, replicas and database all share this machine.
"""

import argparse
import http.client
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.client import KEEPWELL, environment
from benchmarks.load_seed import question, seeded_copy, sentence, user_name
from benchmarks.postgres_server import Server, Unavailable, free_port, running, throwaway
from keepwell.service.admin.api_tokens import NewToken, create_token
from keepwell.service.caller import Caller, access_for
from keepwell.service.runtime import Service
from keepwell.settings import load_settings

WRITE_SHARE = 0.25
PATIENCE_SECONDS = 180
SETTINGS = {"shared_buffers": "512MB", "max_wal_size": "2GB"}
USER = re.compile(r"u\d{5}")
BOTH, KILL, ONE, OUTAGE, AFTER = "two replicas", "kill", "one replica", "outage", "after restart"


class Failed(Exception):
    pass


@dataclass(frozen=True)
class Replica:
    port: int
    process: subprocess.Popen[bytes]

    def request(self, path: str, body: object = None, token: str = "") -> Any:
        headers = {
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        try:
            with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as link:
                link.request("POST" if body else "GET", path, body and json.dumps(body), headers)
                response = link.getresponse()
                if response.status != 200:
                    raise Failed(f"HTTP {response.status}")
                return json.load(response)
        except (OSError, http.client.HTTPException) as error:
            raise Failed(type(error).__name__) from None

    def call(self, token: str, tool: str, **arguments: object) -> Any:
        parameters = {"name": tool, "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": parameters}
        answer = self.request("/mcp", message, token)
        if "error" in answer:
            raise Failed(answer["error"]["message"])
        if answer["result"].get("isError"):
            raise Failed(answer["result"]["content"][0]["text"])
        return answer["result"]["structuredContent"]


class Traffic:
    """Clients that each send their next call as soon as the last is answered."""

    def __init__(self, replicas: list[Replica], tokens: dict[str, str]) -> None:
        self.replicas, self._tokens = replicas, tokens
        self.phase = "warm-up"
        self.stopped = threading.Event()
        self.latencies: list[tuple[str, str, float]] = []
        self.failures: list[tuple[str, str]] = []
        self.acknowledged: list[tuple[str, str, str]] = []
        self.found: list[tuple[str, list[str]]] = []

    def client(self, number: int) -> None:
        chance, users = random.Random(number), list(self._tokens)
        while not self.stopped.is_set():
            user, replica = chance.choice(users), chance.choice(self.replicas)
            act = self.remember if chance.random() < WRITE_SHARE else self.recall
            started = time.perf_counter()
            try:
                act(replica, user, chance)
            except Failed as error:
                self.failures.append((self.phase, str(error)))
                time.sleep(0.1)
            else:
                self.latencies.append((self.phase, act.__name__, time.perf_counter() - started))

    def remember(self, replica: Replica, user: str, chance: random.Random) -> None:
        content = sentence(chance, user, f"w{chance.randrange(10**6)}")
        stored = replica.call(self._tokens[user], "remember", content=content)
        self.acknowledged.append((user, stored["id"], content))

    def recall(self, replica: Replica, user: str, chance: random.Random) -> None:
        found = replica.call(self._tokens[user], "recall", query=question(chance))
        self.found.append((user, [result["content"] for result in found["results"]]))


@contextmanager
def replica(home: Path, url: str) -> Iterator[Replica]:
    port = free_port()
    env = environment(home, {"KEEPWELL_DATABASE_URL": url})
    env["KEEPWELL_HTTP__REQUESTS_PER_MINUTE"] = "0"
    command = [*KEEPWELL, "serve", "--http", "--port", str(port)]
    with subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) as process:
        try:
            yield Replica(port, process)
        finally:
            process.kill()


def until_it_works(attempt: Callable[[], object]) -> float:
    """How many seconds that took."""
    started = time.monotonic()
    while True:
        try:
            attempt()
        except Failed:
            if time.monotonic() - started > PATIENCE_SECONDS:
                raise
            time.sleep(0.1)
        else:
            return time.monotonic() - started


def disturb(traffic: Traffic, database: Server, seconds: float) -> float:
    """Runs through the phases, and returns how long the survivor took to write again."""
    victim, survivor = traffic.replicas
    time.sleep(seconds / 4)
    traffic.phase = BOTH
    time.sleep(seconds)
    traffic.phase = KILL
    victim.process.kill()
    traffic.replicas = [survivor]  # as a load balancer would
    time.sleep(1)
    traffic.phase = ONE
    time.sleep(seconds)
    traffic.phase = OUTAGE
    database.crash()
    time.sleep(2)
    database.start()
    recovery = until_it_works(lambda: traffic.remember(survivor, user_name(0), random.Random()))
    time.sleep(1)
    traffic.phase = AFTER
    time.sleep(seconds)
    traffic.phase = "end"
    return recovery


def lost_writes(service: Service, traffic: Traffic) -> int:
    lost = 0
    for user, id, content in traffic.acknowledged:
        with service.read(access_for(service, Caller(user, "load"))) as store:
            lost += [item.content for item in store.items.get([id]).values()] != [content]
    return lost


def report(traffic: Traffic, seconds: float, recovery: float, lost: int) -> bool:
    print(f"{'':15}{'calls/s':>8}{'recall p50/p95 ms':>20}{'remember p50/p95 ms':>22}{'failed':>8}")
    failed = Counter(phase for phase, _ in traffic.failures)
    answered = True
    for phase in (BOTH, ONE, AFTER):
        reads, writes = (
            [1000 * took for *which, took in traffic.latencies if which == [phase, tool]]
            for tool in ("recall", "remember")
        )
        answered &= bool(reads and writes)
        rate = (len(reads) + len(writes)) / seconds
        print(f"{phase:15}{rate:8.1f}{_spread(reads):>20}{_spread(writes):>22}{failed[phase]:8}")
    for (phase, message), count in Counter(traffic.failures).items():
        print(f"{count} failed in {phase}: {message}")
    owners = [(user, USER.findall(text)) for user, texts in traffic.found for text in texts]
    strays = sum(named != [user] for user, named in owners)
    print(f"Acknowledged writes: {len(traffic.acknowledged):,}, of which lost: {lost}")
    print(f"Results: {len(owners):,}, of which another user's: {strays}")
    print(f"The survivor wrote again {recovery:.1f} s after PostgreSQL was back")
    steady = not any(failed[phase] for phase in (BOTH, ONE, AFTER))
    return answered and steady and bool(owners) and not lost and not strays


def _spread(milliseconds: list[float]) -> str:
    if not milliseconds:
        return "none"
    return "{:.0f} / {:.0f}".format(*np.percentile(milliseconds, [50, 95]))


def run(users: int, memories: int, seconds: float, clients: int, work: Path | None) -> bool:
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = running(work / "postgres", **SETTINGS) if work else throwaway(**SETTINGS)
        database = stack.enter_context(server)
        started = time.monotonic()
        url = seeded_copy(database.url, home, users, memories // users)
        total, took = memories // users * users, time.monotonic() - started
        print(f"{total:,} memories of {users} users were ready in {took:.0f} s", flush=True)
        service = stack.enter_context(Service(load_settings(home=home, database_url=url)))
        names = map(user_name, range(users))
        tokens = {name: create_token(service, NewToken(user=name)).token for name in names}
        replicas = [stack.enter_context(replica(home, url)) for _ in range(2)]
        until_it_works(lambda: [one.request("/readyz") for one in replicas])
        traffic = Traffic(replicas, tokens)
        before = psutil.getloadavg()[0]
        with ThreadPoolExecutor(clients) as pool:
            sending = [pool.submit(traffic.client, number) for number in range(clients)]
            try:
                recovery = disturb(traffic, database, seconds)
            finally:
                traffic.stopped.set()
        for client in sending:
            client.result()
        print(f"{clients} clients, {WRITE_SHARE:.0%} writes, {os.cpu_count()} cores for everything")
        print(f"Load average: {before:.1f} before, {psutil.getloadavg()[0]:.1f} after")
        return report(traffic, seconds, recovery, lost_writes(service, traffic))


def main() -> int | str:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--users", type=int, default=200)
    parser.add_argument("--memories", type=int, default=200_000)
    parser.add_argument("--seconds", type=float, default=60, help="of each of the three phases")
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--work", type=Path, help="keep the seeded database here, and reuse it")
    options = parser.parse_args()
    if not 1 <= options.users <= min(options.memories, 100_000):
        parser.error("--users must be from 1 to 100,000, and no more than --memories")
    try:
        return 0 if run(**vars(options)) else "The run failed its checks."
    except (Failed, Unavailable) as error:
        return f"The run could not finish: {error}"


if __name__ == "__main__":
    sys.exit(main())
