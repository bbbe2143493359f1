"""Real HTTP servers on loopback: in a thread on the world's clock, or as a process."""

import json
import subprocess
import threading
from contextlib import asynccontextmanager, contextmanager
from itertools import count

import httpx2
from mcp import types
from mcp.client.streamable_http import streamable_http_client

from benchmarks.client import KEEPWELL, connect, environment
from keepwell.server.http import build_app
from keepwell.server.http.serving import Server, listen
from keepwell.service.admin.api_tokens import NewToken, create_token
from tests.harness import eventually

METRICS_TOKEN = "for-the-scraper-only"
_numbers = count()


def new_user():
    """Tests share a store, and stay apart as its users do."""
    return f"user{next(_numbers)}"


def no_models(world):
    return {"encoder": str(world.home / "no-model"), "turn_encoder": "", "reranker": ""}


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


class Site:
    def __init__(self, service, port, server=None):
        self.service, self.port, self.server = service, port, server
        self.url = f"http://127.0.0.1:{port}"
        self.http = httpx2.Client(base_url=self.url, timeout=120, trust_env=False, verify=False)

    @property
    def routes(self):
        return self.server.config.app.routes

    def token(self, user=None, **limits):
        return create_token(self.service, NewToken(user=user or new_user(), **limits)).token

    def connect(self, token, name="helper", **options):
        @asynccontextmanager
        async def transport():
            plain = {"timeout": 120, "trust_env": False, "verify": False}
            async with (
                httpx2.AsyncClient(headers=bearer(token), **plain) as http,
                streamable_http_client(f"{self.url}/mcp", http_client=http) as streams,
            ):
                yield streams

        return connect(
            transport(), client_info=types.Implementation(name=name, version="1"), **options
        )

    def post(self, token, tool="list", headers=None, **arguments):
        """One call as an older client sends it, for when the status and headers matter."""
        return self.http.post(
            "/mcp",
            json=call_body(tool, **arguments),
            headers={"Accept": "application/json, text/event-stream"}
            | bearer(token)
            | (headers or {}),
        )

    def metrics(self):
        return self.http.get("/metrics", headers=bearer(METRICS_TOKEN)).raise_for_status().text


def call_body(tool, **arguments):
    params = {"name": tool, "arguments": arguments}
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


def message(response):
    return response.json()["error"]["message"]


@contextmanager
def serving(service, host="127.0.0.1"):
    """`host` is what the app is told. The socket stays on loopback."""
    service.load_libraries()
    with listen("127.0.0.1", 0) as listener:
        port = listener.getsockname()[1]
        app = build_app(service, host=host, port=port)
        server = Server(app, service.settings.http.drain_seconds, None)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            eventually(lambda: server.started)
            site = Site(service, port, server)
            with site.http:
                yield site
        finally:
            server.should_exit = True
            thread.join()


class Process:
    def __init__(self, popen, log):
        self.popen, self.log = popen, log

    def events(self):
        return [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]

    def wait_for(self, event):
        def found():
            assert self.popen.poll() is None, self.log.read_text()
            return next((entry for entry in self.events() if entry["event"] == event), None)

        return eventually(found)


@contextmanager
def running(world, *arguments):
    log = world.home.parent / f"{arguments[0]}.log"
    env = environment(world.home, world.env)
    with (
        log.open("w") as output,
        subprocess.Popen([*KEEPWELL, *arguments], env=env, stdout=output, stderr=output) as popen,
    ):
        try:
            yield Process(popen, log)
        finally:
            popen.kill()
