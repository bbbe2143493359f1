"""Listening on a port until told to stop."""

import errno
import logging
import os
import socket
from collections.abc import Callable
from types import FrameType

import uvicorn
from starlette.applications import Starlette

from keepwell.domain import InvalidInput
from keepwell.server.http.app import build_app
from keepwell.server.http.guard import in_url
from keepwell.service.runtime import Service

GRACE_SECONDS = 25
"""For requests under way. Orchestrators commonly kill a process after 30."""
KEEP_ALIVE_SECONDS = 75
"""Longer than proxies commonly keep a connection, so that they never reuse a closed one."""

log = logging.getLogger(__name__)


def serve_http(
    service: Service, *, host: str, port: int, on_ready: Callable[[int], None] | None = None
) -> None:
    """Returns after SIGINT or SIGTERM, once the requests under way are answered.

    Port 0 picks a free one. `on_ready` gets the port when connections are being accepted; it runs
    on the event loop, so it must not wait for one.
    """
    with listen(host, port) as listener:
        app = build_app(service, host=host, port=listener.getsockname()[1])
        Server(app, service.settings.http.drain_seconds, on_ready).run([listener])
    log.info("stopped")


def listen(host: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, _, _, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        number = getattr(error, "errno", None)
        if number == errno.EADDRINUSE:
            raise InvalidInput(f"port {port} is in use; give another with --port") from None
        reason = os.strerror(number) if number and number > 0 else "no such address"
        raise InvalidInput(
            f"can't listen on {in_url(host)}:{port} ({reason}); give another --host or --port"
        ) from None
    # Connections inherit it. Otherwise each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Server(uvicorn.Server):
    def __init__(
        self, app: Starlette, drain_seconds: int, on_ready: Callable[[int], None] | None
    ) -> None:
        config = uvicorn.Config(
            app,
            lifespan="on",
            ws="none",
            log_config=None,
            access_log=False,  # it would hold query strings
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_lame_duck=drain_seconds,
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        super().__init__(config)
        self._state = app.state
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        host, port = self._state.address
        log.info("listening", extra={"fields": {"url": f"http://{in_url(host)}:{port}"}})
        if self._on_ready:
            self._on_ready(port)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Unlike uvicorn's, doesn't raise the signal again: the store has yet to be closed."""
        self._state.health.stopping = True
        self.force_exit = self.should_exit
        self.should_exit = True
