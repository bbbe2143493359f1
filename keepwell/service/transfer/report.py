"""What an import did. Its size is bounded, and it quotes none of the imported text."""

from collections import Counter
from typing import Literal

from keepwell.importers.records import Origin
from keepwell.policies.safety.redaction import RedactionPolicy, redact
from keepwell.service.results import Data, Result, notices, optional
from keepwell.text import framing
from keepwell.text.budget import shorten

Outcome = Literal["held", "redacted", "forgotten", "skipped", "remark"]
Count = Literal["memories", "turns", "blocks", "links", "known", "updated", "superseded"]

MAX_DETAILS = 50
"""For each outcome, so that many skipped files can't hide one held memory."""
MAX_PLACES = 20


class Detail(Data):
    outcome: Outcome
    file: str
    line: int | None = optional()
    entry: str | None = optional()
    message: str

    def text(self) -> str:
        return f"{Origin(self.file, self.line, self.entry)}: {self.message}"


class ImportReport(Result):
    dry_run: bool
    complete: bool
    """False if one of Keepwell's own exports was cut short."""
    formats: dict[str, int]
    """How many files were read in each format."""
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
    held: int
    redacted: int
    forgotten: int
    """Left out, since the person had them forgotten."""
    skipped: int
    places: dict[str, int]
    """How much went to each scope."""
    details: list[Detail]
    details_omitted: int

    def lines(self) -> list[str]:
        read = ", ".join(
            f"{some(n, 'file', 'files')} as {name}" for name, n in self.formats.items()
        )
        stored = (
            f"{some(self.memories, 'memory', 'memories')}, {some(self.turns, 'turn', 'turns')} "
            f"and {some(self.blocks, 'block', 'blocks')}"
        )
        others = {
            "already there": self.known,
            "updated": self.updated,
            "superseded": self.superseded,
            "held": self.held,
            "redacted": self.redacted,
            "forgotten earlier": self.forgotten,
            "skipped": self.skipped,
        }
        counts = "; ".join(f"{n:,} {name}" for name, n in others.items() if n)
        return [
            f"Read {read or 'no files'}.",
            f"{'Would store' if self.dry_run else 'Stored'} {stored}.",
            *(f"  {n:,} in {place}" for place, n in self.places.items()),
            *([f"{counts}."] if counts else []),
            *(f"{detail.outcome:<9} {detail.text()}" for detail in self.details),
            *([f"... and {self.details_omitted:,} more."] if self.details_omitted else []),
        ]


class Tally:
    def __init__(self) -> None:
        self.counts: Counter[Count | Outcome] = Counter()
        self.formats: Counter[str] = Counter()
        self.places: Counter[str] = Counter()
        self.complete = True
        self._details: list[Detail] = []

    @property
    def stored(self) -> int:
        return self.counts["memories"] + self.counts["turns"] + self.counts["blocks"]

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

    def screened(self, origin: Origin, redacted: list[str], held: str | None) -> None:
        if redacted:
            self.note("redacted", origin, ", ".join(redacted))
        if held:
            self.note("held", origin, held)

    def left_forgotten(self, origin: Origin) -> None:
        self.note("forgotten", origin, "you had it forgotten, so it stays out")

    def report(self, dry_run: bool) -> ImportReport:
        counts = self.counts
        order: tuple[Outcome, ...] = ("held", "redacted", "forgotten", "skipped", "remark")
        return ImportReport(
            dry_run=dry_run,
            complete=self.complete,
            formats=dict(self.formats),
            stored=self.stored,
            memories=counts["memories"],
            turns=counts["turns"],
            blocks=counts["blocks"],
            links=counts["links"],
            known=counts["known"],
            updated=counts["updated"],
            superseded=counts["superseded"],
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
                "To bring back what was forgotten, pass --include-forgotten."
                if counts["forgotten"]
                else None,
            ),
        )

    def _shown(self, text: str) -> str:
        """A file's name may hold a secret, or codes that drive a terminal."""
        text = shorten(redact(text, RedactionPolicy()).text, 300)
        return text if text.isprintable() else framing.quote(text)


def some(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"
