"""Runs the official MCP conformance scenarios that suit any server, on a scratch store.

    python tests/conformance/run.py

It needs Node 24 on the PATH, so it is no part of the pytest run. The suite can't send a token, so
a proxy on loopback adds one and changes nothing else, not even Host or Origin.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SUITE = "@modelcontextprotocol/conformance@0.2.0-alpha.12"
KEEPWELL = [sys.executable, "-m", "keepwell"]
BOTH_ERAS = (
    "tools-list",
    "resources-list",
    "prompts-list",
    "completion-complete",
    "dns-rebinding-protection",
    "server-sse-multiple-streams",
)
SCENARIOS = {
    "2025-11-25": (*BOTH_ERAS, "server-initialize", "server-session-lifecycle", "ping"),
    "2026-07-28": (*BOTH_ERAS, "caching", "http-header-validation", "sep-2164-resource-not-found"),
}


def main() -> int:
    node, npm = shutil.which("node"), shutil.which("npm")
    version = subprocess.check_output([node, "--version"], text=True) if node else "v0"
    if not node or not npm or int(version[1:].partition(".")[0]) < 24:
        sys.exit("the conformance suite needs Node 24 or later; put node and npm on the PATH")
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([npm, "install", "--silent", "--prefix", scratch, SUITE], check=True)
        suite = [node, f"{scratch}/node_modules/@modelcontextprotocol/conformance/dist/index.js"]
        with server(Path(scratch)) as (port, token), proxy(port, token) as url:
            passed = [
                passes([*suite, "server", "--url", url], scenario, era, scratch)
                for era, scenarios in SCENARIOS.items()
                for scenario in scenarios
            ]
    print(f"{passed.count(False)} of {len(passed)} scenarios failed")
    return 0 if all(passed) else 1


def passes(suite: list[str], scenario: str, era: str, folder: str) -> bool:
    command = [*suite, "--scenario", scenario, "--spec-version", era]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=300)
    tally = next((line for line in done.stdout.splitlines() if line.startswith("Passed:")), "")
    passed = done.returncode == 0 and bool(tally)
    # Scenarios about sessions have nothing to check on a stateless server.
    verdict = "FAILED" if not passed else "n/a" if " 0/0," in tally else "ok"
    print(f"{verdict:6} {era} {scenario}  {tally}", flush=True)
    if not passed:
        print(done.stdout, done.stderr)
    return passed


@contextmanager
def server(scratch: Path) -> Iterator[tuple[int, str]]:
    env = {name: value for name, value in os.environ.items() if not name.startswith("KEEPWELL_")}
    env |= {
        "KEEPWELL_HOME": str(scratch / "home"),
        "KEEPWELL_CACHE": str(scratch / "cache"),
        # No scenario searches, so no model is fetched.
        "KEEPWELL_MODELS": json.dumps(
            {"encoder": str(scratch / "no-model"), "turn_encoder": "", "reranker": ""}
        ),
    }
    token = subprocess.check_output([*KEEPWELL, "token", "create", "suite"], env=env, text=True)
    command = [*KEEPWELL, "serve", "--http", "--port", "0"]
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        try:
            listening = next((line for line in process.stderr if '"listening"' in line), None)
            if listening is None:
                sys.exit("the server didn't start; run `keepwell serve --http` to see why")
            threading.Thread(target=process.stderr.read).start()  # a full pipe would block it
            yield int(json.loads(listening)["url"].rpartition(":")[2]), token.strip()
        finally:
            process.terminate()


@contextmanager
def proxy(port: int, token: str) -> Iterator[str]:
    class Forward(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            with closing(HTTPConnection("127.0.0.1", port)) as upstream:
                upstream.putrequest(
                    self.command, self.path, skip_host=True, skip_accept_encoding=True
                )
                for name, value in (*self.headers.items(), ("Authorization", f"Bearer {token}")):
                    upstream.putheader(name, value)
                upstream.endheaders(self._body())
                response = upstream.getresponse()
                self.send_response_only(response.status)
                for name, value in response.getheaders():
                    if name.lower() not in ("connection", "transfer-encoding"):
                        self.send_header(name, value)
                self.end_headers()
                self.wfile.write(response.read())

        do_GET = do_DELETE = do_POST

        def _body(self) -> bytes:
            """With its framing, if it is chunked."""
            if "Transfer-Encoding" not in self.headers:
                return self.rfile.read(int(self.headers.get("Content-Length", 0)))
            body, size = b"", None
            while size != 0:
                line = self.rfile.readline()
                size = int(line, 16)
                body += line + self.rfile.read(size + 2)
            return body

    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as listener:
        threading.Thread(target=listener.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{listener.server_port}/mcp"
        finally:
            listener.shutdown()


if __name__ == "__main__":
    sys.exit(main())
