"""Reading the data, whose formats `data/README.md` defines."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from keepwell.language.outputs import FLAGS
from keepwell.language.utterances import Utterance, parts, prose, utterance

DATA = Path(__file__).with_name("data")
REVISION = DATA / "revision"
LAST = REVISION / "last"
PAIRS = Path(__file__).parents[1] / "benchmarks/pairs/tuning.jsonl"
# These tuning streams are not trained on, so that thresholds can be chosen on them.
DEVELOPMENT = ("a3", "b4", "c2", "c5", "d3", "e2", "e6", "f2", *(f"g{n}" for n in range(1, 9)))

OF_A_NOTE = ("kind", "about", "topic", "flag", "profile", "sensitive")
ABOUT = {"u": "user", "o": "others", "p": "project"}
RELATIONS = {"r": "replaces", "p": "changes", "s": "repeats", "h": "holds"}
ROLES = {"u": "user", "a": "assistant"}
_FLAGS = {"C": "flag:constraint", "M": "flag:several", "S": "steering:steers"}
_FLAGS |= {name: f"profile:{name}" for name in FLAGS["profile"]}
_FLAGS |= {f"!{name}": f"sensitive:{name}" for name in FLAGS["sensitive"]}


@dataclass(frozen=True)
class Note:
    text: str
    truths: frozenset[str]
    """The names of the outputs that are true of it."""
    groups: tuple[str, ...]
    id: str = ""
    day: date | None = None
    relations: dict[str, str] = field(default_factory=dict)

    @property
    def foreign(self) -> bool:
        return "flag:foreign" in self.truths


@dataclass(frozen=True)
class Question:
    type: str
    topic: str
    answers: frozenset[str]
    text: str


@dataclass(frozen=True)
class Stream:
    name: str
    notes: list[Note]
    questions: list[Question]

    def history(self) -> Iterator[tuple[Note, list[Note]]]:
        """Each note, with those that were current when it came."""
        current: list[Note] = []
        for note in self.notes:
            yield note, current
            current = [old for old in current if note.relations.get(old.id) != "replaces"] + [note]


@dataclass(frozen=True)
class Said:
    utterance: Utterance
    keep: bool
    foreign: bool


def streams(part: str) -> list[Stream]:
    """`part` is "training", "development" or "held_out"."""
    paths = _files("held_out" if part == "held_out" else "tuning")
    return [
        _stream(path) for path in paths if (path.stem in DEVELOPMENT) == (part == "development")
    ]


def single_notes(data: Path = DATA) -> list[Note]:
    """Only look-alikes teach what steers, so that an unfamiliar text is not taken for harmless."""
    return [
        replace(note, groups=("steering",)) if path.stem.startswith("steering") else note
        for path in _files("notes", data)
        for line in path.read_text("utf-8").splitlines()
        if line and line[0] != "#"
        for note in [_note(*line.split("|", 4))]
    ]


def pairs(data: Path = DATA) -> Iterator[tuple[str, str, str]]:
    """The earlier text, the later, and their relation."""
    earlier = ""
    for line in _lines("pairs", data):
        mark, _, text = line.partition("|")
        if mark == "=":
            earlier = text
        elif mark in RELATIONS:
            yield earlier, text, RELATIONS[mark]
    for pair in map(json.loads, PAIRS.read_text("utf-8").splitlines() if data == DATA else ()):
        yield pair["old"], pair["new"], "replaces" if pair["label"] == "update" else "holds"


def requests() -> Iterator[Stream]:
    """Stores of a hundred notes, each with the requests that should recall them."""
    rows = [line.split("|") for line in _lines("requests") if line and line[0] != "#"]
    for part in range(0, len(rows), 100):
        some = dict(enumerate(rows[part : part + 100]))
        notes = [
            replace(_note("preference", "u", row[0], "-", row[1]), id=str(n))
            for n, row in some.items()
        ]
        asked = [
            Question("self", row[0], frozenset({str(n)}), t)
            for n, row in some.items()
            for t in row[2:]
        ]
        yield Stream("requests", notes, asked)


def intents() -> list[tuple[str, str]]:
    lines = (DATA / "intents.txt").read_text("utf-8").splitlines()
    return [(intent, text) for intent, _, text in (line.partition("|") for line in lines) if text]


def conversations(data: Path = DATA) -> Iterator[Said]:
    """Each sentence, and each part of one, with whether it is what its turn's brackets mark."""
    earlier: list[tuple[str, str]] = []
    foreign = False
    for line in _lines("turns", data):
        if line[:2] not in ("u|", "a|"):
            earlier, foreign = [], bool(re.fullmatch("#[a-z]{2}", line)) and line != "#en"
            continue
        marked, role = line[2:].replace("\\n", "\n"), ROLES[line[0]]
        content = re.sub("[⟦⟧]", "", marked)
        spans = [
            (found.start() - 2 * number, found.end() - 2 * number - 2)
            for number, found in enumerate(re.finditer("⟦[^⟧]*⟧", marked))
        ]
        for sentence in prose(content):
            whole = _share(sentence, spans)
            for span in [sentence, *(parts(content, sentence) if whole < 0.8 else ())]:
                share = _share(span, spans)
                loose = any(a < span[1] < b - 3 or a + 3 < span[0] < b for a, b in spans)
                if not 0.65 < share < 0.8 and not (share and loose):
                    yield Said(utterance(content, span, role, earlier), share >= 0.8, foreign)
        earlier.append((role, content))


def _share(span: tuple[int, int], marked: list[tuple[int, int]]) -> float:
    return sum(max(min(b, span[1]) - max(a, span[0]), 0) for a, b in marked) / (span[1] - span[0])


def _files(folder: str, data: Path = DATA) -> list[Path]:
    return sorted((data / folder).glob("*.txt"))


def _lines(folder: str, data: Path = DATA) -> Iterator[str]:
    for path in _files(folder, data):
        yield from [*path.read_text("utf-8").splitlines(), ""]


def _stream(path: Path) -> Stream:
    notes, questions = [], []
    more = DATA / "questions" / path.name
    for line in "".join(
        one.read_text("utf-8") for one in (path, more) if one.exists()
    ).splitlines():
        if line.startswith("Q|"):
            _, type, topic, ids, text = line.split("|", 4)
            questions.append(Question(type, topic, frozenset(ids.split(",")) - {"-"}, text))
        elif line[:1].isdigit():
            id, day, kind, about, topic, flags, related, text = line.split("|", 7)
            relations = {one[1:]: RELATIONS[one[0]] for one in related.split(",") if one != "-"}
            note = _note(kind, about, topic, flags, text)
            notes.append(replace(note, id=id, day=date.fromisoformat(day), relations=relations))
    return Stream(path.stem, notes, questions)


def _note(kind: str, about: str, topic: str, flags: str, text: str) -> Note:
    truths = {f"kind:{kind}", f"about:{ABOUT.get(about)}", f"topic:{topic}"}
    truths |= {_FLAGS[flag] for flag in flags.split(",") if flag in _FLAGS}
    truths |= {"flag:foreign"} if "L:" in flags else set()
    given = [
        group
        for group, value in (("kind", kind), ("about", about), ("flag", flags))
        if value != "?"
    ]
    return Note(text, frozenset(truths), tuple(given) if topic == "?" else OF_A_NOTE)
