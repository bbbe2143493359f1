"""JSON and JSON Lines of any size, one bounded entry at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import ijson

from keepwell.importers import limits
from keepwell.importers.records import Origin, Remark, Skipped, Unreadable
from keepwell.importers.text import DecodedText

_PIECE = 1 << 16
_DECODER = json.JSONDecoder(strict=False)
_TOO_DEEP = f"its JSON is nested deeper than the limit of {limits.MAX_DEPTH} levels"
_TOO_BIG = (
    f"it is larger than the limit for one entry, {limits.MAX_ENTRY:,} characters "
    f"or {limits.MAX_ENTRY_VALUES:,} values"
)
_OPENING = ("start_map", "start_array")
_CLOSING = ("end_map", "end_array")
_ESCAPE = re.compile(
    r"\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w"
    r"|(?P<unfinished>(?:u\w{0,4}(?:\\u?\w{0,3})?)?\Z)|(?P<half>ud[89a-f]\w\w))",
    re.IGNORECASE,
)

Event = tuple[str, Any]


@dataclass(frozen=True, slots=True)
class JsonEntry:
    origin: Origin
    data: dict[str, Any]


Found = JsonEntry | Skipped | Remark


def _damaged(origin: Origin, reason: str) -> Skipped:
    return Skipped(origin, reason, damaged=True)


def _entry(origin: Origin, value: object) -> JsonEntry | Skipped:
    if isinstance(value, dict):
        return JsonEntry(origin, value)
    return _damaged(origin, "it isn't a JSON object")


def line_entries(text: DecodedText, name: str) -> Iterator[Found]:
    """The objects of a JSON Lines file. A damaged line costs only that line."""
    for number, line in text.lines():
        origin = Origin(name, number)
        if line is None:
            yield _damaged(origin, f"it is longer than the limit of {limits.MAX_LINE:,} characters")
        elif line := line.strip():
            yield from _on_line(origin, line)


def _on_line(origin: Origin, line: str) -> Iterator[Found]:
    containers = line.count("{") + line.count("[")
    if containers > limits.MAX_ENTRY_VALUES:
        yield _damaged(origin, _TOO_BIG)
        return
    end = 0
    # Appending to a file that had no last newline puts two objects on a line.
    while end == 0 or line.startswith("{", end):
        try:
            value, end = _DECODER.raw_decode(line, end)
        except RecursionError:
            yield _damaged(origin, _TOO_DEEP)
            return
        except ValueError:
            yield _damaged(origin, "it isn't valid JSON")
            return
        too_deep = containers > limits.MAX_DEPTH and _is_too_deep(value)
        yield _damaged(origin, _TOO_DEEP) if too_deep else _entry(origin, value)
    if line[end:].strip(", "):
        yield Remark(origin, "text after the JSON on this line was ignored")


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(limits.MAX_DEPTH):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
        ]
    return any(isinstance(child, dict | list) for child in level)


class JsonDocument:
    """One pass over a JSON file."""

    def __init__(self, text: DecodedText, name: str) -> None:
        self._name = name
        self._line = 1
        self._characters = 0
        self._events = self._parse(text)

    def outline(self) -> Iterator[tuple[str, object]]:
        """The members of the outermost object. A list or object with anything in it is `...`."""
        for key, (event, value) in self._members():
            if event in _OPENING and (inner := next(self._events))[0] not in _CLOSING:
                yield key, ...
                self._pass_over(inner, 1)
            else:
                yield key, value

    def entries(self, key: str | None = None) -> Iterator[Found]:
        """The items of the outermost list, or of what the outermost object has under `key`."""
        if key is None:
            for first in self._events:
                yield from self._items(first, "entry")
            return
        for name, first in self._members():
            if name == key and first[0] in _OPENING:
                yield from self._items(first, f"{key} entry")
            else:
                self._pass_over(first)
        if next(self._events, None):
            raise Unreadable("more JSON follows the export; give each its own file", self._line)

    def _members(self) -> Iterator[tuple[str, Event]]:
        if next(self._events, ("", None))[0] != "start_map":
            return
        for event, key in self._events:
            if event == "end_map":
                return
            yield key, next(self._events)

    def _items(self, first: Event, noun: str) -> Iterator[Found]:
        if first[0] != "start_array":
            yield self._build(first, Origin(self._name, self._line))
            return
        for number, event in enumerate(self._events, 1):
            if event[0] == "end_array":
                return
            yield self._build(event, Origin(self._name, self._line, f"{noun} {number}"))

    def _pass_over(self, first: Event, depth: int = 0) -> None:
        depth += (first[0] in _OPENING) - (first[0] in _CLOSING)
        while depth:
            event = next(self._events)[0]
            depth += (event in _OPENING) - (event in _CLOSING)
            if depth > limits.MAX_DEPTH:
                raise Unreadable(_TOO_DEEP, self._line)

    def _build(self, first: Event, origin: Origin) -> JsonEntry | Skipped:
        # ijson's own builder can't be stopped part-way through an entry that is too large.
        if first[0] != "start_map":
            self._pass_over(first)
            return _entry(origin, None)
        root: dict[str, Any] = {}
        stack: list[Any] = [root]
        key = None
        last_character = self._characters + limits.MAX_ENTRY
        room = limits.MAX_ENTRY_VALUES
        for event, value in self._events:
            if event == "map_key":
                key = value
                continue
            if event in _CLOSING:
                stack.pop()
                if not stack:
                    break
                continue
            room -= 1
            if room < 0 or self._characters > last_character:
                self._pass_over((event, value), len(stack))
                return _damaged(origin, _TOO_BIG)
            parent = stack[-1]
            if event in _OPENING:
                value = {} if event == "start_map" else []
                stack.append(value)
                if len(stack) > limits.MAX_DEPTH:
                    raise Unreadable(_TOO_DEEP, self._line)
            if type(parent) is dict:
                parent[key] = value
            else:
                parent.append(value)
        return JsonEntry(origin, root)

    def _parse(self, text: DecodedText) -> Iterator[Event]:
        events = ijson.sendable_list()
        # Numbers come as Decimal, since use_float fails on integers of more than 64 bits.
        parser = ijson.basic_parse_coro(events, multiple_values=True)
        last_event = 0
        unsent = bytearray()
        try:
            for piece in _without_half_emoji(self._pieces(text)):
                unsent += piece.encode()
                # The parser reads an unfinished string from its start each time that it is fed.
                unfinished = self._characters - last_event
                if 4 * len(unsent) < unfinished <= limits.MAX_LINE and not piece.endswith("\n"):
                    continue
                parser.send(bytes(unsent))
                unsent.clear()
                if events:
                    last_event = self._characters
                    yield from events
                    events.clear()
                elif self._characters - last_event > limits.MAX_LINE:
                    reason = f"a value is longer than the limit of {limits.MAX_LINE:,} characters"
                    raise Unreadable(reason, self._line)
            if unsent:
                parser.send(bytes(unsent))
            parser.close()
            yield from events
        except SystemError:
            # ijson overlooks Python's refusal of so long an integer, and its last event is unsound.
            raise Unreadable("a number has thousands of digits; correct it", self._line) from None
        except (ijson.JSONError, ValueError, ArithmeticError):
            yield from events
            # The parser's own message quotes the text around the fault.
            raise Unreadable(
                "its JSON is cut short or invalid (a stray comma, a comment or NaN, perhaps); "
                "correct it or export it again",
                self._line,
            ) from None

    def _pieces(self, text: DecodedText) -> Iterator[str]:
        """The text in pieces of at most a line, which is how entries get line numbers."""
        with text.open() as stream:
            ended_line = False
            while piece := stream.readline(_PIECE):
                self._line += ended_line
                self._characters += len(piece)
                ended_line = piece.endswith("\n")
                yield piece


def _without_half_emoji(pieces: Iterable[str]) -> Iterator[str]:
    """Chat exports have them where text was cut short, and ijson refuses or misreads them."""
    held: list[str] = []

    def mended(found: re.Match[str]) -> str:
        if found.lastgroup == "unfinished":  # it goes on in the next piece
            held.append(found[0])
            return ""
        return "\ufffd" if found["half"] else found[0]

    for piece in pieces:
        yield _ESCAPE.sub(mended, held.pop() + piece if held else piece)
