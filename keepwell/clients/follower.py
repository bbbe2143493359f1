"""Following a transcript that its client is still writing."""

import json
from collections.abc import Iterator
from typing import Any

from keepwell.clients.exchanges import Exchange, Exchanges, Speech
from keepwell.clients.hook_events import ReadTranscript
from keepwell.text import fields

MAX_LINE = 16_000_000
_DECODER = json.JSONDecoder(strict=False)


class Follower:
    """Gives each exchange once it is whole, since its end may show that it is not to be kept."""

    def __init__(self, read: ReadTranscript, offset: int, exchanges: Exchanges[int]) -> None:
        self._read, self._exchanges = read, exchanges
        self._line_start = self._fetched = offset
        self._partial = b""

    @property
    def offset(self) -> int:
        """Where to start next time, once all that was given is stored."""
        start = self._exchanges.open.start
        return self._line_start if start is None else start

    def more(self) -> list[Speech[int]] | None:
        """What the next stretch of the file completes, or None at its end."""
        if not (block := self._read(self._fetched)):
            return None
        return [
            speech
            for start, line in self._lines(block)
            for exchange in self._exchanges.take(_parsed(line), start)
            for speech in _kept(exchange)
        ]

    def ends_with(self, words: str) -> bool:
        reply = self._exchanges.open.reply
        return bool(reply and _squeezed(reply.text).endswith(_squeezed(words)))

    def rest(self, *, over: bool) -> list[Speech[int]]:
        """Of an exchange that is not `over`, only the prompt. It is read again later."""
        exchange = self._exchanges.open
        if over and (exchange.can_end or (exchange.log.work.done and not exchange.forgets)):
            return _kept(self._exchanges.close())
        return [speech for speech in _kept(exchange) if speech.role == "user"]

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


def _kept(exchange: Exchange[int]) -> list[Speech[int]]:
    return [] if exchange.forgets else exchange.speeches()


def _parsed(line: bytes) -> dict[str, Any]:
    try:
        return fields.mapping(_DECODER.raw_decode(line.decode("utf-8-sig", "replace").lstrip())[0])
    except (ValueError, RecursionError):
        return {}


def _squeezed(text: str) -> str:
    """The event and the transcript join a reply's blocks differently."""
    return "".join(fields.text(text).split())
