"""What an import did. Its size is bounded, and any text that it quotes has been screened."""

from collections import Counter
from collections.abc import Mapping
from itertools import chain, zip_longest
from typing import Literal, get_args

from keepwell.domain import Kind, Memory
from keepwell.importers.limits import MAX_SORTS_LEFT_OUT
from keepwell.importers.records import Origin
from keepwell.policies.safety.redaction import RedactionPolicy, redact
from keepwell.service.results import Data, Result, notices, optional
from keepwell.text import framing
from keepwell.text.budget import shorten

Followed = Literal["changed", "removed", "moved", "kept"]
Outcome = Literal["held", "redacted", Followed, "forgotten", "skipped", "remark"]
Count = Literal["memories", "turns", "blocks", "links", "known", "updated", "superseded"]

MAX_DETAILS = 50
"""For each outcome, so that many skipped files can't hide one held memory."""
MAX_PLACES = 20
MAX_SAMPLE = 12
MOST_QUOTED = 300


class Detail(Data):
    outcome: Outcome
    file: str
    line: int | None = optional()
    entry: str | None = optional()
    message: str

    def text(self) -> str:
        return f"{Origin(self.file, self.line, self.entry)}: {self.message}"


class Sample(Data):
    """An item as it would be stored."""

    type: Literal["memory", "turn", "block"]
    text: str
    place: str
    file: str
    line: int | None = optional()
    kind: Kind | None = optional()
    at: str | None = optional()
    held: str | None = optional()

    def as_line(self) -> str:
        facts = [self.kind or self.type, self.at, self.place, self.held and "held"]
        return f"  {framing.quote(self.text)} ({', '.join(filter(None, facts))})"


class ImportReport(Result):
    dry_run: bool
    complete: bool
    """False if one of Keepwell's own exports was cut short."""
    formats: dict[str, int]
    """How many files were read in each format."""
    encodings: dict[str, int]
    """And how many in each encoding."""
    stored: int
    """Memories, turns and blocks, the held ones included."""
    memories: int
    turns: int
    blocks: int
    links: int
    known: int
    """Already in the store, and left as they are."""
    updated: int
    superseded: int
    """The changed and the removed included."""
    changed: int
    """Items that a file has reworded since it was last imported."""
    removed: int
    moved: int
    kept: int
    """Left as they are although the file differs, mostly since the person changed them here."""
    held: int
    redacted: int
    forgotten: int
    """Left out, since the person had them forgotten."""
    skipped: int
    places: dict[str, int]
    """How much went to each scope."""
    left_out: dict[str, int]
    """How many there were of each sort of thing that isn't imported, such as tool calls."""
    sample: list[Sample]
    """In a dry run, some of each sort of item, with the held ones first."""
    details: list[Detail]
    details_omitted: int

    def counted(self) -> dict[str, int]:
        """The counts other than of what was stored, by name and without the zeros."""
        counts = {
            "already there": self.known,
            "updated": self.updated,
            "changed": self.changed,
            "removed": self.removed,
            "moved": self.moved,
            "kept": self.kept,
            "superseded": self.superseded - self.changed - self.removed,
            "held": self.held,
            "redacted": self.redacted,
            "forgotten earlier": self.forgotten,
            "skipped": self.skipped,
        }
        return {name: number for name, number in counts.items() if number}

    def lines(self) -> list[str]:
        read = ", ".join(
            f"{some(n, 'file', 'files')} as {name}" for name, n in self.formats.items()
        )
        stored = (
            f"{some(self.memories, 'memory', 'memories')}, {some(self.turns, 'turn', 'turns')} "
            f"and {some(self.blocks, 'block', 'blocks')}"
        )
        counts = "; ".join(f"{n:,} {name}" for name, n in self.counted().items())
        return [
            f"Read {read}{', in ' if self.encodings else ''}{' and '.join(self.encodings)}.",
            f"{'Would store' if self.dry_run else 'Stored'} {stored}.",
            *(f"  {n:,} in {place}" for place, n in self.places.items()),
            *([f"{counts}."] if counts else []),
            *([f"Left out: {_counted(self.left_out)}."] if self.left_out else []),
            *(["For example:"] if self.sample else []),
            *(one.as_line() for one in self.sample),
            *(f"{detail.outcome:<9} {detail.text()}" for detail in self.details),
            *([f"... and {self.details_omitted:,} more."] if self.details_omitted else []),
        ]


class Tally:
    def __init__(self) -> None:
        self.counts: Counter[Count | Outcome] = Counter()
        self.formats: Counter[str] = Counter()
        self.encodings: Counter[str] = Counter()
        self.places: Counter[str] = Counter()
        self.complete = True
        self.from_repository = False
        self._details: list[Detail] = []
        self._left_out: Counter[str] = Counter()
        self._samples: dict[object, list[Sample]] = {}

    @property
    def stored(self) -> int:
        return self.counts["memories"] + self.counts["turns"] + self.counts["blocks"]

    @property
    def took_any(self) -> bool:
        found: tuple[Count | Outcome, ...] = ("known", "updated", "forgotten", *get_args(Followed))
        return bool(self.stored or any(self.counts[count] for count in found))

    def note(self, outcome: Outcome, origin: Origin, message: str) -> None:
        self.counts[outcome] += 1
        if self.counts[outcome] <= MAX_DETAILS:
            self._details.append(
                Detail(
                    outcome=outcome,
                    file=self._shown(origin.file),
                    line=origin.line,
                    entry=origin.entry,
                    message=self._shown(message),
                )
            )

    def leave_out(self, counts: Mapping[str, int]) -> None:
        for what, number in counts.items():
            many = len(self._left_out) >= MAX_SORTS_LEFT_OUT
            what = self._shown(what)
            self._left_out["other things" if many and what not in self._left_out else what] += (
                number
            )

    def show(self, sample: Sample) -> None:
        sort = "held" if sample.held else (sample.type, sample.kind)
        if len(alike := self._samples.setdefault(sort, [])) < MAX_SAMPLE:
            shown = {"text": shorten(sample.text, MOST_QUOTED), "file": self._shown(sample.file)}
            alike.append(sample.model_copy(update=shown))

    def why_nothing(self) -> str:
        reasons = [detail.text() for detail in self._details if detail.outcome == "skipped"]
        more = self.counts["skipped"] - len(reasons[:5])
        reasons = [*reasons[:5], *([f"{more:,} more were skipped"] if more else [])]
        reasons += [f"Left out: {_counted(self._left_out)}"] if self._left_out else []
        return ". ".join(reasons) or "It holds no items"

    def screened(self, origin: Origin, redacted: list[str], held: str | None) -> None:
        if redacted:
            self.note("redacted", origin, ", ".join(redacted))
        if held:
            self.note("held", origin, held)

    def followed(self, outcome: Followed, origin: Origin, memory: Memory, what: str) -> None:
        words = (
            ""
            if memory.held or memory.sensitive
            else f" {framing.quote(shorten(memory.content, 80))}"
        )
        self.note(outcome, origin, f"{memory.id}{words} {what}")

    def left_forgotten(self, origin: Origin) -> None:
        self.note("forgotten", origin, "you had it forgotten, so it stays out")

    def report(self, dry_run: bool) -> ImportReport:
        counts = self.counts
        order: tuple[Outcome, ...] = get_args(Outcome)
        in_turn = chain.from_iterable(zip_longest(*self._samples.values()))
        sample = list(filter(None, in_turn))[:MAX_SAMPLE]
        return ImportReport(
            dry_run=dry_run,
            complete=self.complete,
            formats=dict(self.formats),
            encodings=dict(self.encodings),
            left_out=dict(self._left_out.most_common()),
            sample=sorted(sample, key=lambda one: (not one.held, one.file, one.line or 0)),
            stored=self.stored,
            memories=counts["memories"],
            turns=counts["turns"],
            blocks=counts["blocks"],
            links=counts["links"],
            known=counts["known"],
            updated=counts["updated"],
            superseded=counts["superseded"],
            changed=counts["changed"],
            removed=counts["removed"],
            moved=counts["moved"],
            kept=counts["kept"],
            held=counts["held"],
            redacted=counts["redacted"],
            forgotten=counts["forgotten"],
            skipped=counts["skipped"],
            places=dict(self.places.most_common(MAX_PLACES)),
            details=sorted(
                self._details, key=lambda one: (order.index(one.outcome), one.file, one.line or 0)
            ),
            details_omitted=sum(counts[outcome] for outcome in order) - len(self._details),
            notice=notices(
                "This was a dry run, so nothing was stored." if dry_run else None,
                None if self.complete else "The export is cut short; export again and import that.",
                "Held items wait for you in `keepwell held`."
                if counts["held"] and not dry_run
                else None,
                "Notes in a repository aren't taken to be about you, unless --source user."
                if self.from_repository
                else None,
                "To bring back what was forgotten, pass --include-forgotten."
                if counts["forgotten"]
                else None,
            ),
        )

    def _shown(self, text: str) -> str:
        """A file's name may hold a secret, or codes that drive a terminal."""
        text = shorten(redact(text, RedactionPolicy()).text, MOST_QUOTED)
        return text if text.isprintable() else framing.quote(text)


def _counted(counts: Mapping[str, int]) -> str:
    return "; ".join(f"{what} ({number:,})" for what, number in counts.items())


def some(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"
