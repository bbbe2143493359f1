"""The commands that a project is known to be built and checked with."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from keepwell.clients.shell import family
from keepwell.clients.work import Run, Work
from keepwell.domain import Turn
from keepwell.text.phrases import PLACEHOLDER

MOST = 8
_ONE_OFF = re.compile(
    r"(?:^|&& )(?:git|gh|curl|wget|ssh|scp) "
    r"| (?:add|remove|uninstall|install|i|get)(?: -\S+)* [\w@]"
)


@dataclass(frozen=True, slots=True)
class KnownCommand:
    command: str
    """The plainest form in which it was run."""
    runs: int
    """In any form."""
    note: Turn

    def text(self) -> str:
        return f"`{self.command}`" + (f" ({self.runs} runs)" if self.runs > 1 else "")


def is_one_off(command: str) -> bool:
    return bool(_ONE_OFF.search(command))


def known_commands(notes: Sequence[Turn]) -> list[KnownCommand]:
    """From notes that come latest first. Those used in the most conversations lead."""
    uses: dict[str, list[tuple[Run, Turn]]] = defaultdict(list)
    for note in notes:
        for run in Work.read(note.content).runs.values():
            name = family(run.command)[0]
            if name and not is_one_off(run.command) and PLACEHOLDER not in run.command:
                uses[name].append((run, note))
    for name in sorted(uses, key=len, reverse=True):
        # `cargo test parser` is `cargo test`, but `make test` is not `make`.
        wider = name.rpartition(" ")[0]
        if " " in wider and wider in uses and not wider.endswith(("&&", " run")):
            uses[wider] += uses.pop(name)
    ranked = []
    for some in uses.values():
        worked = [(run, note) for run, note in some if run.failures < run.runs]
        runs = sum(run.runs for run, _ in some)
        # What failed once may have been a wrong guess, and what held a secret can't be copied.
        if runs > 1 or (worked and "[redacted: " not in worked[0][0].command):
            run, note = _plainest(worked or some)
            weight = bool(worked), len({note.thread for _, note in some}), runs
            ranked.append((weight, KnownCommand(run.command, runs, note)))
    return [known for _, known in sorted(ranked, key=lambda one: one[0], reverse=True)]


def _plainest(uses: Sequence[tuple[Run, Turn]]) -> tuple[Run, Turn]:
    """The bare command; or else its most usual form that isn't narrowed to one file."""
    counts = Counter(run.command for run, _ in uses)

    def intricacy(command: str) -> tuple[object, ...]:
        name, operands = family(command)
        return (
            command != name,
            len(name),
            any("." in one for one in operands),
            -counts[command],
            len(command),
        )

    return min(uses, key=lambda use: intricacy(use[0].command))
