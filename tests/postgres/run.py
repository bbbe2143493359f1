"""Runs the storage, tool and PostgreSQL tests on a real server.

    python tests/postgres/run.py [pytest arguments]

It uses the server at KEEPWELL_TEST_DATABASE_URL (version 15 or later, as a superuser), or else
starts one and stops it afterwards. Each test gets a database of its own.
"""

import importlib.util
import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VARIABLE = "KEEPWELL_TEST_DATABASE_URL"
SUITE = "tests/postgres tests/storage tests/tools"
# Nothing here has to outlive a power cut, and autovacuum would race the tests of erasure.
SETTINGS = {"fsync": "off", "full_page_writes": "off", "autovacuum": "off"}


def run_tests(url: str) -> int:
    # Paths among the arguments take the place of `testpaths`.
    command = [sys.executable, "-m", "pytest", "-o", f"testpaths={SUITE}", *sys.argv[1:]]
    return subprocess.run(command, cwd=ROOT, env={**os.environ, VARIABLE: url}).returncode


def main() -> int | str:
    if not importlib.util.find_spec("psycopg"):
        return "PostgreSQL needs its driver; run: pip install -e '.[postgres]'"
    if url := os.environ.get(VARIABLE):
        return run_tests(url)
    sys.path.insert(0, str(ROOT))
    from benchmarks.postgres_server import Unavailable, throwaway

    # The server must be stopped even if this is.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        with throwaway(max_connections="200", **SETTINGS) as server:
            return run_tests(server.url)
    except Unavailable as error:
        return f"PostgreSQL can't be started: {error}. A server's URL goes in {VARIABLE}."


if __name__ == "__main__":
    sys.exit(main())
