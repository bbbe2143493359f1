"""Turns and memories for the tests of pure rules."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from keepwell.domain import Memory, Role, Scope, Turn

NOW = datetime(2026, 3, 2, tzinfo=UTC)
_COMMON = {"scope": Scope("user", "ana"), "agent": "test", "valid_from": NOW, "recorded_at": NOW}


def turn(content: str, role: Role = "user", **changes: object) -> Turn:
    source = {"user": "user", "tool": "external"}.get(role, "assistant")
    made = Turn(
        id="t_1", content=content, source=source, thread="chat", position=0, role=role, **_COMMON
    )
    return replace(made, **changes)


def memory(content: str, day: int = 0, **changes: object) -> Memory:
    at = NOW + timedelta(days=day)
    times = {"stated_at": at, "updated_at": at, "confirmed_at": at}
    made = Memory(id=f"m_{day}", content=content, source="user", kind="fact", **_COMMON, **times)
    return replace(made, valid_from=at, **changes)
