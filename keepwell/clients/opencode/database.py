"""Sessions in opencode's database. No other table is read, since some hold credentials."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from keepwell.clients.conventions import json_lines
from keepwell.domain import InvalidInput
from keepwell.text import fields

TABLES = frozenset({"session", "message", "part"})

Select = Callable[[str, Sequence[object]], Iterable[Sequence[Any]]]


class Damaged(InvalidInput):
    """The rest of the session is not read: the lost message may be one that forgets."""


@contextmanager
def opened(path: Path) -> Iterator[Select]:
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
            yield connection.execute
    except sqlite3.Error as error:
        raise InvalidInput(f"{path} can't be read: {error}") from None


def sessions(select: Select) -> list[dict[str, str]]:
    """Oldest first. One that has a parent is a subagent's."""
    query = "SELECT id, directory, title FROM session WHERE parent_id IS NULL ORDER BY time_created"
    names = ("id", "directory", "title")
    return [dict(zip(names, map(str, found), strict=True)) for found in select(query, ())]


def rows(select: Select, session: dict[str, str]) -> Iterator[dict[str, Any]]:
    """In the shape in which opencode gives them to a plugin."""
    yield {"session": session}
    query = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    for id, data in select(query, [session["id"]]):
        parts = select("SELECT data FROM part WHERE message_id = ? ORDER BY id", [id])
        yield {"info": _parsed(data) | {"id": id}, "parts": [_parsed(part) for (part,) in parts]}


def lines(path: Path, session: dict[str, str]) -> bytes:
    with opened(path) as select:
        return json_lines(list(rows(select, session)))


def _parsed(data: Any) -> dict[str, Any]:
    try:
        return fields.mapping(json.loads(data))
    except (TypeError, ValueError, RecursionError):
        raise Damaged("one of its messages is damaged") from None
