"""Loader for Memora's five weekly personas, which extraction is measured on.

Rules are tuned on the sessions marked `tuning`; the rest are held out. Dates name no zone and are
read as UTC.
"""

import json
import tarfile
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmarks.datasets import Thread, Turn

MEMORA_TUNING = frozenset({"academic_researcher", "content_writer", "financial_analyst"})
WANTED = frozenset({"preference", "goal"})
CHATTER = "no_memory"


@dataclass(frozen=True)
class Session:
    persona: str
    category: str
    """Memora's session type: "preference", "goal", "activity" or "no_memory"."""
    thread: Thread
    evidence: frozenset[str]
    """The refs of the user turns that hold something to remember."""

    @property
    def tuning(self) -> bool:
        return self.persona in MEMORA_TUNING

    @property
    def wanted(self) -> bool:
        """Whether it is scored for recall: it should leave a memory."""
        return self.category in WANTED

    @property
    def chatter(self) -> bool:
        """Whether it is scored for junk: it should leave none."""
        return self.category == CHATTER


def load_memora(data: Path) -> list[Session]:
    """791 sessions, by persona and then in order. Thread names and refs are unique."""
    sessions = []
    with tarfile.open(data / "memora" / "weekly-5.tar.gz") as archive:
        for member in archive:
            if Path(member.name).match("session_*.json") and (file := archive.extractfile(member)):
                sessions.append(_session(json.load(file)))
    return sorted(sessions, key=lambda session: session.thread.name)


def _session(raw: dict[str, Any]) -> Session:
    name = f"{raw['persona']}-{raw['session_id']:04}"
    turns, evidence = [], set()
    for index, turn in enumerate(raw["conversation"]):
        ref = f"{name}:{index}"
        role = "user" if turn["speaker"] == "user_agent" else "assistant"
        turns.append(Turn(ref, role, None, turn["message"]))
        if role == "user" and turn.get("share_memory"):
            evidence.add(ref)
    at = datetime.fromisoformat(raw["date"]).replace(tzinfo=UTC)
    thread = Thread(name, at, tuple(turns))
    return Session(raw["persona"], raw["session_type"], thread, frozenset(evidence))
