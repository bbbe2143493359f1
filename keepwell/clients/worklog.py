"""From the steps of one exchange to its note of work."""

import posixpath
import re
from itertools import pairwise

from keepwell.clients import shell
from keepwell.clients.steps import Changed, Planned, Ran, Tasked
from keepwell.clients.work import Outcome, Run, Work

MOST = 100
"""Of files, commands and steps of a plan, in one exchange."""
MOST_TRIED = 5
LONGEST_LINE = 300
OUTPUT_READ = 4_000
LONGEST_COMMAND_READ = 100_000

_COMMITTED = re.compile(r"^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] (.+)", re.MULTILINE)
# The tallies that test runners and compilers end with.
_FAILURES = re.compile(r"\b[1-9]\d* (?:failed|failing|errors?)\b|^(?:error\b|FAIL)", re.MULTILINE)
_PASSES = re.compile(r"\b[1-9]\d* (?:passed|passing)\b")
_SCRATCH = re.compile(r"(?i)(?:/private)?/(?:tmp|var/folders|dev)/|.*/(?:Temp|\.claude|\.codex)/")
_DRIVE = re.compile(r"[A-Za-z]:/")


class Worklog:
    def __init__(self) -> None:
        self.work = Work()
        self._failing = False
        self._remark = ""

    def remark(self, text: str) -> None:
        """What the assistant said on its way to a tool."""
        self._remark = _line(text) if self._failing else ""

    def add(self, step: Ran | Changed | Planned | Tasked, root: str, folder: str) -> None:
        """Paths are noted from `root`. The step took place in `folder`."""
        work = self.work
        match step:
            case Changed(path):
                self._changed(path, root, folder)
            case Ran():
                self._ran(step, root, folder)
            case Planned(left):
                work.replanned, work.to_do = True, [*filter(None, map(_line, left))][:MOST]
            case Tasked(number, text) if _line(text):
                work.to_do = [*work.to_do, f"#{number} {_line(text)}"][:MOST]
            case Tasked(number, ""):
                work.close(f"#{number}")

    def _changed(self, path: str, root: str, folder: str) -> None:
        work = self.work
        path = _line(path) and _from(root, _joined(folder, path))
        if path and not _SCRATCH.match(path) and len(work.files) < MOST:
            work.files[path] = None
            if self._remark:
                work.tried = [*work.tried, self._remark][-MOST_TRIED:]
                self._failing, self._remark = False, ""

    def _ran(self, step: Ran, root: str, folder: str) -> None:
        here = _from(root, folder)
        line = step.command[:LONGEST_COMMAND_READ]
        commands, place = shell.simple_commands(line), folder
        for one in commands if step.passed else ():
            if one.call[:1] == ["cd"]:
                place = _joined(place, "".join(one.call[1:2]))
            for path in one.changed():
                self._changed(path, root, place)
        if commits := [one for one in commands if one.git_action == "commit"]:
            self._committed(step, commits[0])
        text, decisive = shell.essence(commands)
        if not text:
            return
        if folder:
            text = re.sub(rf"\Acd [\"']?{re.escape(folder)}/?[\"']? && ", "", text)
            text = re.sub(rf"(?<![^\s\"'=]){re.escape(folder)}/(?=\w)", "", text)
        if here not in ("", ".") and not text.startswith("cd /"):
            text = f"cd {here} && {text}"
        outcome = _outcome(step, decisive)
        self._failing, self._remark = outcome == "Failed", ""
        self.work.ran(Run(text, outcome, failures=int(self._failing)))
        if len(self.work.runs) > MOST:
            del self.work.runs[next(iter(self.work.runs))]

    def _committed(self, step: Ran, commit: shell.Simple) -> None:
        made = [" ".join(found) for found in _COMMITTED.findall(step.output)]
        if not made and step.passed and commit.then in ("&&", "\n"):  # it was told to be quiet
            given = (b for a, b in pairwise(commit.call) if re.fullmatch("-[a-z]*m", a))
            subject = next(given, "").partition("\n")[0]
            made = [subject if subject and "$(" not in subject else "(no subject seen)"]
        self.work.commits = [*self.work.commits, *filter(None, map(_line, made))][-MOST:]


def _outcome(step: Ran, decisive: bool) -> Outcome:
    """After `npm test | tail`, the exit status is tail's."""
    if decisive and step.passed is not None:
        return "Passed" if step.passed else "Failed"
    ending = step.output[-OUTPUT_READ:]
    return "Failed" if _FAILURES.search(ending) else "Passed" if _PASSES.search(ending) else "Ran"


def _line(text: str) -> str:
    """Empty if it is long, since cutting it could disguise a secret."""
    return " ".join(text.split()) if len(text) <= LONGEST_LINE else ""


def _joined(folder: str, path: str) -> str:
    """The transcript may come from another kind of machine."""
    folder, path = folder.replace("\\", "/"), path.replace("\\", "/")
    return posixpath.normpath(path if _DRIVE.match(path) else posixpath.join(folder, path))


def is_within(root: str, path: str) -> bool:
    return bool(root) and f"{_joined('', path)}/".startswith(f"{_joined('', root)}/")


def _from(root: str, path: str) -> str:
    if not is_within(root, path):
        return path
    return _joined("", path)[len(_joined("", root)) + 1 :] or "."
