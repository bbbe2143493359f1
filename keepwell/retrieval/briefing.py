"""Fills a briefing line by line, never past its budget."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from keepwell.text.budget import tokens


@dataclass(frozen=True, slots=True)
class BriefingLine:
    id: str
    line: str
    quotes: str | None = None
    """The id of another memory whose text is in the line."""


@dataclass(slots=True)
class BriefingPage:
    """Sections keep the order given here, whatever the order in which they are filled."""

    titles: Sequence[str]
    used: int = 0
    sections: dict[str, list[BriefingLine]] = field(default_factory=dict)
    left_out: dict[str, int] = field(default_factory=dict)

    def fill(
        self, title: str, entries: Iterable[BriefingLine], up_to: int, *, gaps: bool = True
    ) -> None:
        """Adds the new entries that keep the page within `up_to` tokens.

        Without `gaps`, it stops at the first that doesn't fit.
        """
        shown = set(self.ids)
        for entry in entries:
            if entry.id in shown:
                continue
            heading = 0 if title in self.sections else _cost(_heading(title))
            cost = heading + _cost(entry.line)
            if self.used + cost <= up_to and (gaps or title not in self.left_out):
                self.sections.setdefault(title, []).append(entry)
                self.used += cost
                shown.add(entry.id)
            else:
                self.left_out[title] = self.left_out.get(title, 0) + 1

    def fit(self, title: str, forms: Iterable[BriefingLine], up_to: int) -> None:
        """Adds the first of these forms of one entry that fits, if any does."""
        heading = 0 if title in self.sections else _cost(_heading(title))
        fitting = (form for form in forms if self.used + heading + _cost(form.line) <= up_to)
        self.fill(title, islice(fitting, 1), up_to)

    def copy(self) -> "BriefingPage":
        sections = {title: list(entries) for title, entries in self.sections.items()}
        return BriefingPage(self.titles, self.used, sections, dict(self.left_out))

    @property
    def ids(self) -> list[str]:
        return [entry.id for title in self.titles for entry in self.sections.get(title, ())]

    @property
    def quoted(self) -> list[str]:
        return [one.quotes for entries in self.sections.values() for one in entries if one.quotes]

    def lines(self) -> list[str]:
        return [
            line
            for title in self.titles
            if title in self.sections
            for line in (_heading(title), *(entry.line for entry in self.sections[title]))
        ]


def _heading(title: str) -> str:
    return f"## {title}"


def _cost(line: str) -> int:
    return tokens(line + "\n")
