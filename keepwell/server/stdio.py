"""Serving one client over standard input and output."""

import io
import os
import re
from typing import cast

import anyio
from mcp.server.stdio import stdio_server

from keepwell.server.app import build_server
from keepwell.server.hooks.listener import answering_hooks
from keepwell.server.identity import LocalIdentity
from keepwell.service.runtime import Service
from keepwell.text.surrogates import mend_surrogates

# When the server is slow to start, Copilot CLI stops waiting for discovery and sends the handshake.
# The SDK would refuse that, having settled on the protocol of the request that it read first.
_GIVEN_UP = re.compile(rb'.*"method": ?"server/discover".*\n(?s:.*)"method": ?"initialize"')


class _Requests(io.TextIOWrapper):
    """Standard input, which nothing else in this process or its children can then read."""

    def __init__(self) -> None:
        super().__init__(os.fdopen(os.dup(0), "rb"), encoding="utf-8", errors="replace")
        nothing = os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.close(nothing)
        self._begun = False

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        if not self._begun:
            self._begun = True
            if _GIVEN_UP.match(cast(io.BufferedReader, self.buffer).peek()):
                super().readline()
        return mend_surrogates(super().readline(size))


def serve_stdio(service: Service, *, unbound: bool) -> None:
    """Returns when the client closes standard input."""

    async def serve() -> None:
        server = build_server(service, LocalIdentity(service.settings, unbound=unbound))
        async with stdio_server(anyio.wrap_file(_Requests())) as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    with answering_hooks(service):
        anyio.run(serve)
