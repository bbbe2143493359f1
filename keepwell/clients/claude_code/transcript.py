"""Following a transcript that Claude Code is still writing."""

import json
from collections.abc import Iterator
from typing import Any

from keepwell.clients.claude_code.speech import Exchange, Speech
from keepwell.clients.hook_events import ReadTranscript
from keepwell.text import fields

MAX_LINE = 16_000_000
_DECODER = json.JSONDecoder(strict=False)


class Follower:
    """Gives each exchange once it is whole, since its end may show that it is not to be kept."""

    def __init__(self, read: ReadTranscript, offset: int, session: str, last_reply: str) -> None:
        self._read = read
        self._session = session
        self._last_reply = _squeezed(last_reply)
        self._line_start = self._open_start = self._fetched = offset
        self._partial = b""
        self._open: Exchange[int] = Exchange()
        self._reply_seen = False

    @property
    def offset(self) -> int:
        """Where to start next time, once all that was given is stored."""
        return self._open_start if self._open.speeches or self._open.forgets else self._line_start

    @property
    def lagging(self) -> bool:
        return bool(self._last_reply) and not self._reply_seen

    def more(self) -> list[Speech] | None:
        """What the next stretch of the file completes, or None at its end."""
        block = self._read(self._fetched)
        if not block:
            return self._close() or None
        whole = []
        for start, line in self._lines(block):
            before, self._open = self._open, self._open.after(_parsed(line), start, self._session)
            if self._open is not before:
                whole += _kept(before)
                self._open_start, self._reply_seen = start, False
        return whole

    def unfinished(self) -> list[Speech]:
        """The last exchange, less a reply that may have more to come. It is read again later."""
        speeches = _kept(self._open)
        return speeches[:-1] if speeches and speeches[-1].role == "assistant" else speeches

    def _close(self) -> list[Speech]:
        """The last exchange, if its final reply is there."""
        exchange = self._open
        if not exchange.speeches or (reply := exchange.speeches[-1][1]).role != "assistant":
            return []
        said = _squeezed(reply.text)
        self._reply_seen = said.endswith(self._last_reply) if self._last_reply else reply.ends_turn
        if not self._reply_seen:
            return []
        self._open, self._open_start = Exchange(), self._line_start
        return _kept(exchange)

    def _lines(self, block: bytes) -> Iterator[tuple[int, bytes]]:
        """A line counts once its end is written."""
        *ends, rest = block.split(b"\n")
        position, self._fetched = self._fetched, self._fetched + len(block)
        for end in ends:
            position += len(end) + 1
            start, self._line_start = self._line_start, position
            line, self._partial = self._partial + end, b""
            if len(line) <= MAX_LINE:
                yield start, line
        if len(self._partial) <= MAX_LINE:
            self._partial += rest


def _kept(exchange: Exchange[int]) -> list[Speech]:
    return [] if exchange.forgets else [speech for _, speech in exchange.speeches]


def _parsed(line: bytes) -> dict[str, Any]:
    try:
        return fields.mapping(_DECODER.raw_decode(line.decode("utf-8-sig", "replace").lstrip())[0])
    except (ValueError, RecursionError):
        return {}


def _squeezed(text: str) -> str:
    """The event and the transcript join a reply's blocks differently."""
    return "".join(fields.text(text).split())
