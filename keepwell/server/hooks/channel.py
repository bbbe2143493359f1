"""How a hook finds a server and talks to it. This needs only the standard library.

Each server leaves a card in an owner-only folder of the home, with its address and a secret. Both
ends prove that they know the secret. The hook then sends its request, and the server asks for
stretches of the transcript until it has the answer: it opens no transcript itself.
"""

import hmac
import json
import os
import socket
import sys
from contextlib import ExitStack, suppress
from multiprocessing import AuthenticationError, connection
from pathlib import Path
from typing import Any, NamedTuple

import keepwell
from keepwell.clients.hook_events import ReadTranscript
from keepwell.service.hooks.messages import HookAnswer, HookRequest

FAULTS = (OSError, EOFError, ValueError, TypeError, AuthenticationError)
# A server that was suspended along with its terminal takes calls and never speaks.
NEAREST_SECONDS = 0.1
ANY_SECONDS = 2.0
# These come with each request, or don't bear on the answer.
_PER_CALL = ("HOME", "CACHE", "USER", "PROJECT", "AGENT", "HOOK_SECONDS")


class Card(NamedTuple):
    address: str
    secret: str
    setup: str
    """Tells a hook whether the server would answer as the hook itself would."""
    folder: str

    def key(self, setup: bytes) -> bytes:
        """What a server was told in its environment, such as a database, is not lent to others."""
        return hmac.digest(self.secret.encode(), b"key" + setup, "sha256")

    def seal(self, setup: bytes) -> str:
        return hmac.digest(self.secret.encode(), b"seal" + setup, "sha256").hex()


def private_folder(home: Path, name: str) -> Path:
    """Raises OSError unless it is, or can be made, this account's alone."""
    folder = home / "hooks" / name
    for one in (home, folder.parent, folder):
        one.mkdir(mode=0o700, parents=True, exist_ok=True)
    if sys.platform != "win32":
        for one in (folder.parent, folder):
            status = one.stat()
            if status.st_uid != os.getuid():
                raise PermissionError(f"{one} belongs to another account")
            if status.st_mode & 0o077:
                one.chmod(0o700)
    return folder


def write_private(path: Path, data: object) -> None:
    """A reader sees all of it or none."""
    draft = path.with_name(f"{path.stem}.{os.getpid()}.part")
    with open(draft, "w", encoding="ascii", opener=lambda p, how: os.open(p, how, 0o600)) as file:
        json.dump(data, file)
    draft.replace(path)


def setup_of(home: Path) -> bytes:
    """All that decides an answer besides the request and the store."""
    try:
        config = (home / "config.toml").read_bytes()
    except OSError:
        config = b""
    variables = sorted(
        (name.upper(), value)
        for name, value in os.environ.items()
        if value and name.upper().startswith("KEEPWELL_")
        if name.upper().removeprefix("KEEPWELL_") not in _PER_CALL
    )
    store = os.path.realpath(home)  # a copy of a home has copies of its cards
    return ascii((keepwell.__version__, HookRequest._fields, store, variables, config)).encode()


def send(line: Any, message: object) -> None:
    """JSON, since the connection's own `send` would have the other end unpickle."""
    line.send_bytes(json.dumps(message).encode())


def ask_a_server(home: Path, request: HookRequest, read: ReadTranscript) -> HookAnswer | None:
    """None if no server answers."""
    setup = setup_of(home)
    with suppress(*FAULTS), ExitStack() as opened:
        lines: dict[Any, Card] = {}
        for card in _cards(home, setup, request.folder):
            with suppress(OSError):
                lines[opened.enter_context(_dial(card.address))] = card
        while lines:
            ready = connection.wait([*lines][:1], NEAREST_SECONDS)
            if not (ready := ready or connection.wait([*lines], ANY_SECONDS)):
                break
            with suppress(*FAULTS):
                return _converse(ready[0], lines.pop(ready[0]).key(setup), request, read)
    return None


def _cards(home: Path, setup: bytes, folder: str) -> list[Card]:
    """A server of the same project comes first, since it has that project's vectors loaded."""
    cards = []
    for path in sorted(private_folder(home, "servers").glob("*.json")):
        with suppress(*FAULTS, AttributeError):
            card = Card(**json.loads(path.read_bytes()))
            if card.setup == card.seal(setup):
                cards.append(card)
    return sorted(cards, key=lambda card: card.folder != folder)


def _dial(address: str) -> Any:
    if sys.platform == "win32":
        return connection.Client(address, "AF_PIPE")
    with socket.socket(socket.AF_UNIX) as unix:
        unix.settimeout(NEAREST_SECONDS)  # a suspended server's queue fills up
        unix.connect(address)
        unix.setblocking(True)
        return connection.Connection(unix.detach())


def _converse(line: Any, key: bytes, request: HookRequest, read: ReadTranscript) -> HookAnswer:
    connection.answer_challenge(line, key)
    connection.deliver_challenge(line, key)
    send(line, request._asdict())
    while isinstance(message := json.loads(line.recv_bytes()), int):
        line.send_bytes(read(message))
    return HookAnswer(**message)
