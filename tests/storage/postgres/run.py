"""Runs the tests that depend on the database on a real PostgreSQL server.

    python tests/storage/postgres/run.py [pytest arguments]

It uses the server at KEEPWELL_TEST_DATABASE_URL (version 15 or later, as a superuser), or else
starts one and stops it afterwards. Each test gets a database of its own.
"""

import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
VARIABLE = "KEEPWELL_TEST_DATABASE_URL"
# What depends on the database: its own SQL, locks, times, search and erasure.
TOOLS = (
    "context",
    "graph",
    "lifecycle_model",
    "recall",
    "redacted_names",
    "team",
    "threads",
    "time",
)
SUITE = " ".join(
    [
        "tests/storage tests/service/background tests/service/forgetting",
        "tests/server/dashboard/test_smoke.py",
        *(f"tests/service/tools/test_{name}.py" for name in TOOLS),
    ]
)
# Nothing here has to outlive a power cut, and autovacuum would race the tests of erasure.
SETTINGS = {"fsync": "off", "full_page_writes": "off", "autovacuum": "off"}
MEMORY = Path("/dev/shm")


def run_tests(url: str) -> int:
    # The arguments override these: paths take the place of `testpaths`, and -n 0 runs in series.
    defaults = ["-o", f"testpaths={SUITE}", "-n", "2", "--dist", "worksteal"]
    command = [sys.executable, "-m", "pytest", *defaults, *sys.argv[1:]]
    return subprocess.run(command, cwd=ROOT, env={**os.environ, VARIABLE: url}).returncode


def scratch() -> tempfile.TemporaryDirectory[str]:
    """In memory if there is room, which halves the cost of each test's database."""
    roomy = os.access(MEMORY, os.W_OK) and shutil.disk_usage(MEMORY).free > 2**30
    return tempfile.TemporaryDirectory(prefix="keepwell-postgres-", dir=MEMORY if roomy else None)


def main() -> int | str:
    if not importlib.util.find_spec("psycopg"):
        return "PostgreSQL needs its driver; run: pip install -e '.[postgres]'"
    if url := os.environ.get(VARIABLE):
        return run_tests(url)
    sys.path.insert(0, str(ROOT))
    from benchmarks.postgres_server import Unavailable, running

    # The server must be stopped even if this is.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        with scratch() as folder, running(Path(folder), **SETTINGS) as server:
            return run_tests(server.url)
    except Unavailable as error:
        return f"PostgreSQL can't be started: {error}. A server's URL goes in {VARIABLE}."


if __name__ == "__main__":
    sys.exit(main())
