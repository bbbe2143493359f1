"""Serving one client over standard input and output."""

import anyio
from mcp.server.stdio import stdio_server

from keepwell.server.app import build_server
from keepwell.server.hooks.listener import answering_hooks
from keepwell.server.identity import LocalIdentity
from keepwell.service.runtime import Service


def serve_stdio(service: Service, *, unbound: bool) -> None:
    """Returns when the client closes standard input."""

    async def serve() -> None:
        server = build_server(service, LocalIdentity(service.settings, unbound=unbound))
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    with answering_hooks(service):
        anyio.run(serve)
