"""Following a transcript that Claude Code is still writing."""

import json
from collections.abc import Iterator

from keepwell.importers import fields, limits
from keepwell.importers.claude_code_speech import Speech, speech_in
from keepwell.service.hooks.messages import ReadTranscript

_DECODER = json.JSONDecoder(strict=False)


class Follower:
    """Gives each speech once it is whole, since a turn is recorded only once."""

    def __init__(self, read: ReadTranscript, offset: int, session: str, last_reply: str) -> None:
        self._read = read
        self._session = session
        self._last_reply = _squeezed(last_reply)
        self._line_start = self._open_start = self._fetched = offset
        self._partial = b""
        self._open: Speech | None = None
        self._reply_seen = False

    @property
    def offset(self) -> int:
        """Where to start next time, once all that was given is stored."""
        return self._open_start if self._open else self._line_start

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
            speech = self._speech(line)
            if speech and not (self._open and self._open.absorb(speech)):
                whole += [self._open] if self._open else []
                self._open, self._open_start, self._reply_seen = speech, start, False
        return whole

    def _close(self) -> list[Speech]:
        """The last speech, unless it is a reply that may have more to come."""
        speech = self._open
        if speech is None:
            return []
        if speech.role == "assistant":
            self._reply_seen = (
                _squeezed(speech.text).endswith(self._last_reply)
                if self._last_reply
                else speech.ends_turn
            )
            if not self._reply_seen:
                return []
        self._open = None
        return [speech]

    def _lines(self, block: bytes) -> Iterator[tuple[int, bytes]]:
        """A line counts once its end is written."""
        *ends, rest = block.split(b"\n")
        position, self._fetched = self._fetched, self._fetched + len(block)
        for end in ends:
            position += len(end) + 1
            start, self._line_start = self._line_start, position
            line, self._partial = self._partial + end, b""
            if len(line) <= limits.MAX_LINE:
                yield start, line
        if len(self._partial) <= limits.MAX_LINE:
            self._partial += rest

    def _speech(self, line: bytes) -> Speech | None:
        try:
            data, _ = _DECODER.raw_decode(line.decode("utf-8-sig", "replace").lstrip())
        except (ValueError, RecursionError):
            return None
        return speech_in(fields.mapping(data), self._session)


def _squeezed(text: str) -> str:
    """The event and the transcript join a reply's blocks differently."""
    return "".join(fields.text(text).split())
