"""Loaders for the public sets that recall is measured on.

Each takes the data folder and gives `Case`s: what one store holds and what it is asked. Weights
are chosen on the cases marked `tuning`; the rest are held out. The sets' times name no zone and
are read as UTC.
"""

import gzip
import json
import re
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

LOCOMO_TUNING = frozenset({"26", "30", "41", "42", "43"})
# Category 5 is left out: its questions have no answer in the conversation.
LOCOMO_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
PREFEVAL_STORES = 10
PREFEVAL_ITEMS_PER_TOPIC = 5


@dataclass(frozen=True)
class Turn:
    ref: str
    role: str
    speaker: str | None
    content: str


@dataclass(frozen=True)
class Thread:
    name: str
    at: datetime
    turns: tuple[Turn, ...]


@dataclass(frozen=True)
class Memory:
    ref: str
    content: str
    at: datetime | None = None


@dataclass(frozen=True)
class Question:
    text: str
    category: str
    evidence: frozenset[str]
    asked_at: datetime | None = None

    def recall(self, refs: Iterable[str]) -> float:
        """The share of this question's evidence that is among `refs`."""
        return len(self.evidence.intersection(refs)) / len(self.evidence)


@dataclass(frozen=True)
class Case:
    """One store. Refs are unique within it, and all evidence is in it."""

    name: str
    tuning: bool
    questions: tuple[Question, ...]
    threads: tuple[Thread, ...] = ()
    memories: tuple[Memory, ...] = ()


def load_locomo(data: Path) -> list[Case]:
    """Ten conversations between two people, with 1,535 questions in all."""
    with zipfile.ZipFile(data / "locomo" / "locomo10.zip") as archive:
        return [
            _locomo_case(Path(name).stem, json.loads(archive.read(name)))
            for name in sorted(archive.namelist())
            if name.endswith(".json")
        ]


def load_longmemeval(data: Path) -> list[Case]:
    """97 stores of one question each; every second one of a category is for tuning.

    All share one filler: the sessions of the first full haystack that are not its evidence.
    """
    haystack = _read_gzipped(data / "longmemeval" / "s-5.json.gz")[0]
    filler = tuple(
        thread
        for thread in _longmemeval_threads(haystack)
        if thread.name not in haystack["answer_session_ids"]
    )
    entries = _read_gzipped(data / "longmemeval" / "oracle-97.json.gz")
    entries.sort(key=lambda entry: (entry["question_type"], entry["question_id"]))
    return [
        Case(
            name=entry["question_id"],
            tuning=index % 2 == 0,
            questions=(_longmemeval_question(entry),),
            threads=filler + _longmemeval_threads(entry),
        )
        for index, entry in enumerate(entries)
    ]


def load_prefeval(data: Path) -> list[Case]:
    """Ten stores: store n holds items 5n to 5n+4 of each topic, where it has that many."""
    topics = {
        path.stem: json.loads(path.read_text(encoding="utf-8"))
        for path in sorted((data / "prefeval").glob("*.json"))
    }
    if not topics:
        raise FileNotFoundError(f"{data / 'prefeval'} holds no topic files")
    return [_prefeval_case(store, topics) for store in range(PREFEVAL_STORES)]


def as_memories(case: Case) -> Case:
    """The same case with each turn as a dated memory, "Speaker: text", and no threads."""
    memories = tuple(
        Memory(turn.ref, f"{turn.speaker or turn.role}: {turn.content}", thread.at)
        for thread in case.threads
        for turn in thread.turns
    )
    return Case(case.name, case.tuning, case.questions, memories=memories)


def _locomo_case(name: str, raw: dict[str, Any]) -> Case:
    threads = tuple(
        Thread(
            name=key,
            at=_time(raw[f"{key}_date_time"], "%I:%M %p on %d %B, %Y"),
            turns=tuple(_locomo_turn(turn) for turn in turns),
        )
        for key, turns in raw.items()
        if re.fullmatch(r"session_\d+", key)
    )
    refs = {turn.ref for thread in threads for turn in thread.turns}
    questions = tuple(
        Question(entry["question"], LOCOMO_CATEGORIES[entry["category"]], frozenset(evidence))
        for entry in raw["qa"]
        if entry["category"] in LOCOMO_CATEGORIES
        and (evidence := refs.intersection(re.findall(r"D\d+:\d+", " ".join(entry["evidence"]))))
    )
    return Case(name, name in LOCOMO_TUNING, questions, threads)


def _locomo_turn(raw: dict[str, Any]) -> Turn:
    photo = f" [photo: {raw['blip_caption']}]" if raw.get("blip_caption") else ""
    return Turn(raw["dia_id"], "user", raw["speaker"], raw["text"] + photo)


def _longmemeval_threads(entry: dict[str, Any]) -> tuple[Thread, ...]:
    sessions = zip(
        entry["haystack_session_ids"],
        entry["haystack_dates"],
        entry["haystack_sessions"],
        strict=True,
    )
    return tuple(
        Thread(
            name=name,
            at=_longmemeval_time(date),
            turns=tuple(
                Turn(f"{name}:{index}", turn["role"], None, turn["content"])
                for index, turn in enumerate(turns)
            ),
        )
        for name, date, turns in sessions
        if turns
    )


def _longmemeval_question(entry: dict[str, Any]) -> Question:
    sessions = zip(entry["haystack_session_ids"], entry["haystack_sessions"], strict=True)
    evidence = frozenset(
        f"{name}:{index}"
        for name, turns in sessions
        for index, turn in enumerate(turns)
        if turn.get("has_answer")
    )
    asked_at = _longmemeval_time(entry["question_date"])
    return Question(entry["question"], entry["question_type"], evidence, asked_at)


def _longmemeval_time(text: str) -> datetime:
    return _time(text, "%Y/%m/%d (%a) %H:%M")


def _prefeval_case(store: int, topics: dict[str, list[dict[str, str]]]) -> Case:
    memories, questions = [], []
    first = store * PREFEVAL_ITEMS_PER_TOPIC
    for topic, items in topics.items():
        for index, item in enumerate(items[first : first + PREFEVAL_ITEMS_PER_TOPIC], first):
            ref = f"{topic}:{index}"
            memories.append(Memory(ref, item["preference"]))
            questions.append(Question(item["question"], topic, frozenset({ref})))
    tuning = store < PREFEVAL_STORES // 2
    return Case(str(store), tuning, tuple(questions), memories=tuple(memories))


def _read_gzipped(path: Path) -> list[dict[str, Any]]:
    entries: list[dict[str, Any]] = json.loads(gzip.decompress(path.read_bytes()))
    return entries


def _time(text: str, pattern: str) -> datetime:
    return datetime.strptime(text, pattern).replace(tzinfo=UTC)
