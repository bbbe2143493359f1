"""One store, and the ways a user reaches it."""

import json
import os
import subprocess
import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import platformdirs
import pytest
from mcp import types

from benchmarks.client import KEEPWELL, ToolFailed, connect, environment, stdio_server
from keepwell.server.app import build_server
from keepwell.server.identity import LocalIdentity
from keepwell.service.runtime import Service
from keepwell.settings import load_settings
from tests import forking, once
from tests.storage.postgres import databases

CACHE = os.environ.get("KEEPWELL_CACHE") or str(platformdirs.user_cache_path("keepwell"))
HUB = os.environ.get("HF_HOME") or str(Path.home() / ".cache" / "huggingface")
NO_READER = '[models]\nreader = ""\n'
"""For a crowd of memories, where comparing them is slow and beside the point."""


class Clock:
    """Ticks a millisecond a reading, and jumps when told to."""

    def __init__(self):
        self.now = datetime(2026, 3, 10, 12, tzinfo=UTC)

    def __call__(self):
        self.now += timedelta(milliseconds=1)
        return self.now

    def advance(self, **delta):
        self.now += timedelta(**delta)


class World:
    def __init__(self, home):
        self.home = home
        self.clock = Clock()
        # `doctor` starts whatever the account's clients are set up with, so it gets a new account.
        account = dict.fromkeys(
            ("HOME", "USERPROFILE", "APPDATA", "XDG_CONFIG_HOME"), str(home.parent / "account")
        )
        clients = dict.fromkeys(("CLAUDE_CONFIG_DIR", "CODEX_HOME"), "")
        self.env = {
            "KEEPWELL_USER": "ana",
            "KEEPWELL_CACHE": CACHE,
            "HF_HOME": HUB,
            **account,
            **clients,
        }
        self.database_url = databases.create_migrated() if databases.SERVER else None
        if self.database_url:
            self.env["KEEPWELL_DATABASE_URL"] = self.database_url
        self._open = ExitStack()

    def configure(self, toml):
        self.home.mkdir(parents=True, exist_ok=True)
        (self.home / "config.toml").write_text(toml, encoding="utf-8")

    def service(self, user="ana", **settings):
        defaults = {"timezone": "UTC", "database_url": self.database_url}
        loaded = load_settings(home=self.home, user=user, **(defaults | settings))
        if not (loaded.database_url or any(loaded.home.glob("keepwell.db*"))):
            once.create_migrated(loaded.home / "keepwell.db")
        return self._open.enter_context(Service(loaded, self.clock))

    def connect(self, project=None, agent="helper", models=True, **settings):
        """A real client on a server in this process, which runs on the world's clock."""
        if not models:
            settings["models"] = {
                "encoder": str(self.home / "no-model"),
                "turn_encoder": "",
                "reranker": "",
            }
        service = self.service(project=project, **settings)
        service.load_libraries()
        server = build_server(service, LocalIdentity(service.settings, unbound=not project))
        client = types.Implementation(name=agent, version="1")
        return self._open.enter_context(connect(server, client_info=client))

    @contextmanager
    def spawn(self, *flags, env=None, cwd=None, fresh=False, **options):
        """A real client on a server in a process of its own. `fresh` is a new interpreter."""
        server = stdio_server(self.home, *flags, env=self.env | (env or {}), cwd=cwd)
        with ExitStack() as stack:
            if not fresh and _can_fork(env):
                forked = forking.server(("serve", *flags), server.env, cwd or Path.cwd())
                server = stack.enter_context(forked)
            yield stack.enter_context(connect(server, **options))

    def run(self, *arguments, env=None, cwd=None, input=None, prefix=()):
        """In a process of its own, which is a new interpreter only where that matters."""
        fresh = prefix or not _can_fork(env)
        env, cwd = environment(self.home, self.env | (env or {})), cwd or self.home.anchor
        if not fresh:
            return forking.run(arguments, env, cwd, input, timeout=600)
        return subprocess.run(
            [*prefix, *KEEPWELL, *arguments],
            env=env,
            cwd=cwd,
            input=input,
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )

    def json(self, *arguments, **options):
        done = self.run(*arguments, "--json", **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def files_holding(self, *texts):
        """And on PostgreSQL, the tables."""
        # Read by another process: closing a file here would drop SQLite's locks on it.
        script = (
            "import json, pathlib, sys; home, texts = json.load(sys.stdin);"
            "print(json.dumps([p.name for p in pathlib.Path(home).rglob('*') if p.is_file()"
            " and not p.name.endswith(('-shm', '.lock'))"
            " and any(t.lower().encode() in p.read_bytes().lower() for t in texts)]))"
        )
        command = [KEEPWELL[0], "-S", "-c", script]
        found = subprocess.check_output(command, input=json.dumps([str(self.home), texts]).encode())
        tables = databases.tables_holding(self.database_url, texts) if self.database_url else []
        return json.loads(found) + tables

    def close(self):
        """Stops its servers. The store stays, to be opened again."""
        self._open.close()

    def discard(self):
        self.close()
        if self.database_url:
            databases.drop(self.database_url)


def _can_fork(env):
    return forking.AVAILABLE and not any(name.startswith("PYTHON") for name in env or ())


def contents(result):
    return [entry["content"] for entry in result.get("results", result.get("memories"))]


def ids(result):
    return [entry["id"] for entry in result.get("results", result.get("memories"))]


def refusal(connection, tool, **arguments):
    with pytest.raises(ToolFailed) as failure:
        connection.call(tool, **arguments)
    return str(failure.value)


def eventually(condition, seconds=90):
    """Waits for background work. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return value
