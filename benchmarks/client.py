"""A real MCP client with a blocking interface, for benchmarks and tests."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, StdioServerParameters

KEEPWELL = [sys.executable, "-m", "keepwell"]


class ToolFailed(Exception):
    pass


class Connection:
    def __init__(self, portal: BlockingPortal, client: Client) -> None:
        self._portal = portal
        self.client = client

    def request(self, method: str, *arguments: Any) -> Any:
        return self._portal.call(getattr(self.client, method), *arguments)

    def call(self, tool: str, **arguments: Any) -> Any:
        """The structured result."""
        result = self.request("call_tool", tool, arguments)
        if result.is_error:
            raise ToolFailed(result.content[0].text)
        return result.structured_content

    def text(self, tool: str, **arguments: Any) -> str:
        return str(self.request("call_tool", tool, arguments).content[0].text)

    def read(self, uri: str) -> str:
        return str(self.request("read_resource", uri).contents[0].text)


@contextmanager
def connect(server: Any, **options: Any) -> Iterator[Connection]:
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, **options)) as client,
    ):
        yield Connection(portal, client)


def environment(home: Path, extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """This process's environment, less whatever would point at a real store or project."""
    personal = ("KEEPWELL_", "CLAUDE_PROJECT_DIR", "WORKSPACE_FOLDER_PATHS")
    kept = {
        name: value
        for name, value in os.environ.items()
        if name == "KEEPWELL_CACHE" or not name.startswith(personal)
    }
    return {**kept, "KEEPWELL_HOME": str(home), "KEEPWELL_TIMEZONE": "UTC", **(extra or {})}


def stdio_server(
    home: Path, *flags: str, env: Mapping[str, str] | None = None, cwd: Path | None = None
) -> StdioServerParameters:
    arguments = [*KEEPWELL[1:], "serve", *flags]
    return StdioServerParameters(
        command=KEEPWELL[0], args=arguments, env=environment(home, env), cwd=cwd
    )


def maintain(home: Path, env: Mapping[str, str] | None = None) -> None:
    command = [*KEEPWELL, "maintain"]
    done = subprocess.run(command, env=environment(home, env), capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
