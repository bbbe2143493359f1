"""Coding conversations as Claude Code writes them: public ones, and made-up ones."""

import json
import tarfile
import uuid
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

Row = dict[str, Any]


def recorded(archive: Path) -> list[list[Row]]:
    """In the order in which they ended. Several begin with the same copied rows."""
    with tarfile.open(archive) as tar:
        files = [tar.extractfile(member) for member in tar if member.name.endswith(".jsonl")]
        transcripts = [[json.loads(line) for line in file] for file in files if file]
    return sorted(transcripts, key=lambda rows: max(row.get("timestamp", "") for row in rows))


def made_up(conversation: Mapping[str, Any], folder: Path, start: datetime) -> list[Row]:
    """From the short form in projects/javascript.toml."""
    said = (one for exchange in conversation["exchanges"] for one in _messages(exchange, folder))
    return [
        {
            "type": role,
            "sessionId": conversation["id"],
            "uuid": str(uuid.uuid4()),
            "timestamp": (start + timedelta(milliseconds=number)).isoformat(),
            "cwd": str(folder),
            "gitBranch": conversation.get("branch", ""),
            "message": {"role": role, "content": content},
        }
        for number, (role, content) in enumerate(said)
    ]


def _messages(exchange: Mapping[str, Any], folder: Path) -> Iterator[tuple[str, object]]:
    yield "user", exchange["prompt"]
    for step in exchange.get("steps", ()):
        sign, (text, _, output) = step[0], step[2:].partition(" => ")
        if sign == ">":
            yield "assistant", text
        elif sign == "+":
            yield from _call("Edit", {"file_path": str(folder / text)})
        else:
            yield from _call("Bash", {"command": text}, output, failed=sign == "!")
    if "left" in exchange:
        todos = [{"content": text, "status": "pending"} for text in exchange["left"]]
        yield from _call("TodoWrite", {"todos": todos})
    if "reply" in exchange:
        yield "assistant", exchange["reply"]


def _call(
    tool: str, given: object, output: str = "", *, failed: bool = False
) -> Iterator[tuple[str, object]]:
    id = f"toolu_{uuid.uuid4().hex}"
    yield "assistant", [{"type": "tool_use", "id": id, "name": tool, "input": given}]
    result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}
    yield "user", [result]


def as_lines(rows: list[Row]) -> bytes:
    return "".join(json.dumps(row) + "\n" for row in rows).encode()
