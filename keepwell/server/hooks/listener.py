"""The server's end of the channel. While no hook calls, it is one thread asleep in `accept`."""

import json
import logging
import os
import secrets
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import connection
from pathlib import Path
from typing import Any

import psutil

from keepwell.clients.catalog import folder_from_environment
from keepwell.domain import KeepwellError
from keepwell.server.hooks.channel import (
    FAULTS,
    Card,
    private_folder,
    send,
    setup_of,
    write_private,
)

# Loaded with the server, so that the first hook doesn't wait for them.
from keepwell.service.hooks import capture, relevant  # noqa: F401
from keepwell.service.hooks.answering import answer
from keepwell.service.hooks.messages import HookRequest
from keepwell.service.runtime import Service

PREFIX = "keepwell-hooks-"
SOCKET = "socket"
# A socket's whole path may have about 100 bytes, which is also why it is not in the home.
LONGEST_TEMPORARY_FOLDER = 64
BACKLOG = 32

log = logging.getLogger(__name__)


@contextmanager
def answering_hooks(service: Service) -> Iterator[None]:
    """Hooks can work alone, so failing to listen doesn't stop the server."""
    with ExitStack() as stack:
        try:
            _listen(service, stack)
        except OSError as error:
            log.warning("Hooks will be slower, without this server: %s", error)
        yield


def _listen(service: Service, stack: ExitStack) -> None:
    home = service.settings.home
    servers, setup = private_folder(home, "servers"), setup_of(home)
    for other in servers.iterdir():  # clients kill their servers as often as they close them
        pid = other.name.partition(".")[0]
        if pid.isdecimal() and not psutil.pid_exists(int(pid)):
            _withdraw(other)

    folder = folder_from_environment(os.environ) or Path()
    card = Card(_new_address(), secrets.token_hex(32), "", str(folder.absolute()))
    stack.callback(_remove_socket, card.address)
    listener = connection.Listener(card.address, backlog=BACKLOG)
    stack.callback(_close, listener)
    if sys.platform != "win32":
        Path(card.address).chmod(0o600)
    path = servers / f"{os.getpid()}.{secrets.token_hex(4)}.json"
    write_private(path, card._replace(setup=card.seal(setup))._asdict())
    stack.callback(_withdraw, path)
    arguments = (service, listener, card.key(setup))
    threading.Thread(target=_accept, args=arguments, name="keepwell-hooks", daemon=True).start()


def _accept(service: Service, listener: connection.Listener, key: bytes) -> None:
    with suppress(OSError):  # it was closed
        while True:
            line = listener.accept()
            threading.Thread(target=_serve, args=(service, line, key), daemon=True).start()


def _serve(service: Service, line: Any, key: bytes) -> None:
    def read(offset: int) -> bytes:
        try:
            send(line, offset)
            return bytes(line.recv_bytes())
        except (OSError, EOFError):
            raise KeepwellError("the hook stopped waiting") from None

    with line, suppress(*FAULTS):
        connection.deliver_challenge(line, key)
        connection.answer_challenge(line, key)
        request = HookRequest(**json.loads(line.recv_bytes()))
        with service.foreground.call():
            answered = answer(service, request, read)
        send(line, answered._asdict())


def _new_address() -> str:
    if sys.platform == "win32":
        return rf"\\.\pipe\{PREFIX}{secrets.token_hex(16)}"
    short = len(os.fsencode(tempfile.gettempdir())) <= LONGEST_TEMPORARY_FOLDER
    return str(Path(tempfile.mkdtemp(prefix=PREFIX, dir=None if short else "/tmp"), SOCKET))


def _close(listener: connection.Listener) -> None:
    with suppress(OSError):  # the system may have cleared its temporary folder
        listener.close()


def _withdraw(path: Path) -> None:
    with suppress(*FAULTS, KeyError):
        _remove_socket(json.loads(path.read_bytes())["address"])
    with suppress(OSError):
        path.unlink()


def _remove_socket(address: str) -> None:
    path = Path(address)
    if path.name == SOCKET and path.parent.name.startswith(PREFIX):
        with suppress(OSError):
            path.unlink(missing_ok=True)
            path.parent.rmdir()
