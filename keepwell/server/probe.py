"""Starts a server from a command line and makes one call, as a client would."""

import logging
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO, cast

import anyio
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.stdio import stdio_client

from keepwell.domain import KeepwellError

LAST_WORDS = 300


class StartFailed(KeepwellError):
    """The command did not bring up a server that answers."""


class CallFailed(KeepwellError):
    """The server refused the call. The message is the server's own, with its remedy."""


@dataclass(frozen=True)
class Launch:
    command: Sequence[str]
    env: Mapping[str, str]
    """Added to the few variables that every client passes on, such as PATH and HOME."""
    folder: Path
    handshake: bool = True
    seconds: float = 60


def probe(launch: Launch, tool: str, arguments: Mapping[str, Any]) -> Any:
    """The tool's structured result. The server has ended by the time this returns."""
    # The SDK would log a traceback for each line of output that it can't parse.
    quiet = logging.NullHandler()
    logging.getLogger("mcp").addHandler(quiet)
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr:
        try:
            result = anyio.run(_call, launch, tool, arguments, cast("TextIO", stderr))
        except (ExceptionGroup, MCPError, OSError, ValueError) as error:
            stderr.seek(0)
            raise StartFailed(_explain(launch, error, stderr.read())) from None
        finally:
            logging.getLogger("mcp").removeHandler(quiet)
    if result.is_error:
        texts = (part.text for part in result.content if isinstance(part, types.TextContent))
        raise CallFailed(" ".join(" ".join(texts).split()))
    return result.structured_content


async def _call(
    launch: Launch, tool: str, arguments: Mapping[str, Any], stderr: TextIO
) -> types.CallToolResult:
    command, *args = launch.command
    server = StdioServerParameters(
        command=command, args=args, env=dict(launch.env), cwd=launch.folder
    )
    with anyio.fail_after(launch.seconds):
        async with Client(
            stdio_client(server, stderr), mode="legacy" if launch.handshake else "auto"
        ) as client:
            return await client.call_tool(tool, dict(arguments))


def _explain(launch: Launch, error: Exception, stderr: str) -> str:
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"the server gave no answer in {launch.seconds:g} seconds"
    if isinstance(error, OSError):
        return f"the server can't start: {error.filename or launch.command[0]}: {error.strerror}"
    last = (stderr.strip() or str(error) or type(error).__name__).splitlines()[-1]
    return f"the server stopped: {last.removeprefix('keepwell: ')[:LAST_WORDS].rstrip('.')}"
