"""The note of what was done between a prompt and its answer.

It is stored as a turn, one fact to a line, and so is searched, redacted, forgotten and exported as
any other text is. Reading passes over a line that forgetting has left unreadable.
"""

import re
from dataclasses import dataclass, field
from typing import Literal, Self

from keepwell.domain import Item, Turn

REF_ENDING = ":work"

Outcome = Literal["Passed", "Failed", "Ran"]
_RUN = re.compile(r"(Passed|Failed|Ran) `(.+)`(?: \((\d{1,9}) runs, (\d{1,9}) failed\))?")
_TASK = re.compile(r"(#\w+) .*")
_CUT_SHORT = "Stopped before an answer"


@dataclass(frozen=True, slots=True)
class Run:
    command: str
    outcome: Outcome
    """Of its last run. "Ran" where that is unknown."""
    runs: int = 1
    failures: int = 0

    def then(self, later: "Run") -> "Run":
        counts = self.runs + later.runs, self.failures + later.failures
        return Run(later.command, later.outcome, *counts)

    def line(self) -> str:
        counts = f" ({self.runs} runs, {self.failures} failed)" if self.runs > 1 else ""
        return f"{self.outcome} `{self.command}`{counts}"


@dataclass(slots=True)
class Work:
    title: str = ""
    branch: str = ""
    files: dict[str, None] = field(default_factory=dict)
    runs: dict[str, Run] = field(default_factory=dict)
    """By command, in the order of their last runs."""
    tried: list[str] = field(default_factory=list)
    """What the assistant said as it went from a failure to a change."""
    commits: list[str] = field(default_factory=list)
    replanned: bool = False
    """Whether `to_do` takes the place of all earlier steps."""
    to_do: list[str] = field(default_factory=list)
    closed: list[str] = field(default_factory=list)
    """The numbers of tasks, such as "#3"."""
    cut_short: bool = False

    @property
    def done(self) -> bool:
        """Whether it holds more than a title and a branch."""
        return self != Work(self.title, self.branch)

    def ran(self, run: Run) -> None:
        earlier = self.runs.pop(run.command, None)
        self.runs[run.command] = earlier.then(run) if earlier else run

    def close(self, number: str) -> None:
        left = [one for one in self.to_do if _TASK.sub(r"\1", one) != number]
        self.closed += [number] if left == self.to_do else []
        self.to_do = left

    def extend(self, later: Self) -> None:
        self.title, self.branch = later.title or self.title, later.branch or self.branch
        self.files |= later.files
        for run in later.runs.values():
            self.ran(run)
        self.tried += later.tried
        self.commits += later.commits
        self.to_do = [*([] if later.replanned else self.to_do), *later.to_do]
        for number in later.closed:
            self.close(number)
        self.cut_short = later.cut_short

    def text(self) -> str:
        left = f"{len(self.to_do)} left" if self.to_do else "all done"
        labelled = {
            "Title": [self.title],
            "Branch": [self.branch],
            "Changed": [", ".join(self.files)],
            "Tried": self.tried,
            "Committed": self.commits,
            "Plan": [left] if self.replanned else [],
            "To do": self.to_do,
            "Closed": self.closed,
        }
        lines = [f"{label}: {one}" for label, some in labelled.items() for one in some if one]
        lines += [run.line() for run in self.runs.values()]
        return "\n".join(lines + ([_CUT_SHORT] if self.cut_short else []))

    @classmethod
    def read(cls, text: str) -> Self:
        work = cls()
        lists = {"Tried": work.tried, "Committed": work.commits}
        lists |= {"To do": work.to_do, "Closed": work.closed}
        for line in text.split("\n"):
            label, _, value = line.partition(": ")
            if run := _RUN.fullmatch(line):
                outcome: Outcome = run[1]  # type: ignore[assignment]
                work.ran(Run(run[2], outcome, int(run[3] or 1), int(run[4] or outcome == "Failed")))
            elif label in lists:
                lists[label].append(value)
            elif label == "Changed":
                work.files = dict.fromkeys(value.split(", "))
            elif label in ("Title", "Branch"):
                setattr(work, label.lower(), value)
            work.replanned |= label == "Plan"
            work.cut_short |= line == _CUT_SHORT
        return work


def is_work(item: Item) -> bool:
    return isinstance(item, Turn) and item.role == "system" and REF_ENDING in (item.ref or "")
