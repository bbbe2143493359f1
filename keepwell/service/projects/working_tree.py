"""The files that an agent is working on: their branch, and which have gone. It only reads."""

import os
import subprocess
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Self

from keepwell.service.projects.workspace import head_of

GIT_SECONDS = 2
COMMITS = 1_000
"""How far back deletions and renames are looked for."""
UNTRACKED = 200

# A repository's configuration must not get to run programs, nor a partial clone to fetch.
_GIT = ("git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false")
_CHANGES = ("-z", "-M", "--name-status", "--diff-filter=DR")


@dataclass(frozen=True, slots=True)
class Departure:
    path: str
    to: str = ""
    """Its new path, if it was renamed."""
    commit: str = ""
    """Empty if that is not committed yet."""
    second: float = 0
    """When it went, at the latest."""


@dataclass(frozen=True, slots=True)
class WorkingTree:
    top: str
    """Of this worktree or submodule. Outside a repository, the folder itself, if there is one."""
    branch: str = ""
    in_git: bool = False

    @classmethod
    def around(cls, folder: str) -> Self:
        for top in (Path(folder), *Path(folder).parents) if folder else ():
            if (head := head_of(top)) is not None:
                return cls(str(top), head.partition("ref: refs/heads/")[2].strip(), in_git=True)
        return cls(folder)

    def relative(self, path: str) -> str | None:
        """From the top, with forward slashes. None for a path outside."""
        if not Path(path).is_absolute():
            return Path(path).as_posix()
        with suppress(ValueError, OSError):
            inside = Path(path).parent.resolve().relative_to(Path(self.top).resolve())
            return (inside / Path(path).name).as_posix() if self.top else None
        return None

    def departures(self, names: Collection[str]) -> dict[str, Departure]:
        """Of these paths, or ends of paths, those that this branch had and no longer has."""
        paths = {name: self.relative(name) for name in names} if self.in_git else {}
        missing = {name: path for name, path in paths.items() if path and not self._has(path)}
        if not (
            missing and (head := _git(self.top, "rev-parse", "--verify", "-q", "HEAD").strip())
        ):
            return {}
        found = {}
        for name, path in missing.items():
            tracked = _ending_with(_tracked(self.top, head), path)
            if any(map(self._has, tracked)):
                continue
            if tracked:
                gone = self._uncommitted(tracked[0], head)
            else:
                history, index = _history(self.top, head)
                gone = next((history[one] for one in _ending_with(index, path)), None)
                gone = gone and self._followed(gone, history)
            if gone and not self._has(gone.path):
                found[name] = gone
        return found

    def tracks(self, path: str) -> bool:
        return self.in_git and bool(_git(self.top, "ls-files", "--", f":(literal){path}"))

    def came_after(self, gone: Departure, moment: datetime) -> bool:
        """An older commit may have been pulled since."""
        second = int(moment.timestamp())
        if gone.second >= second:
            return True
        return bool(gone.commit) and not _had_arrived(self.top, gone.commit, second)

    def _has(self, path: str) -> bool:
        return os.path.lexists(Path(self.top, path))

    def _followed(self, gone: Departure, history: Mapping[str, Departure]) -> Departure:
        """To the name that it has now, if any."""
        seen, to = set[str](), gone.to
        while to in history and to not in seen and not self._has(to):
            seen.add(to)
            to = history[to].to
        return replace(gone, to=to if to and self._has(to) else "")

    def _uncommitted(self, path: str, head: str) -> Departure | None:
        if _git(self.top, "ls-files", "-t", "--", f":(literal){path}").startswith("S"):
            return None  # a sparse checkout leaves it out
        staged = _changes(_git(self.top, "diff-index", "--cached", *_CHANGES, head))
        to = next((one.to for one in staged if one.path == path), "") or self._copy(path, head)
        folder = next(one for one in Path(self.top, path).parents if one.exists())
        return Departure(path, to, second=folder.stat().st_mtime)

    def _copy(self, path: str, head: str) -> str:
        """A new file with the same contents or name, which git hasn't been told of."""
        listed = _git(self.top, "ls-files", "-z", "--others", "--exclude-standard").split("\0")
        new = [one for one in listed[:UNTRACKED] if one and Path(self.top, one).is_file()]
        if not new:
            return ""
        blob = _git(self.top, "rev-parse", f"{head}:{path}").strip()
        blobs = _git(self.top, "hash-object", "--no-filters", "--", *new).split()
        same = [one for one, its in zip(new, blobs, strict=False) if its == blob]
        return next(iter(same or [one for one in new if Path(one).name == Path(path).name]), "")


def _git(top: str, *arguments: str) -> str:
    """Empty if git is missing, slow or fails, and then no file is said to have gone."""
    environ = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        return subprocess.run(
            [*_GIT, "-C", top, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=GIT_SECONDS,
            env=environ | {"GIT_NO_LAZY_FETCH": "1"},
            check=True,
        ).stdout.decode(errors="replace")
    return ""


Index = Mapping[str, Sequence[str]]
"""Paths, by their last part."""


def _index(paths: Collection[str]) -> Index:
    index = defaultdict(list)
    for path in paths:
        index[path.rpartition("/")[2]].append(path)
    return index


def _ending_with(index: Index, path: str) -> list[str]:
    """A memory may give "money.py" for "src/money.py"."""
    alike = index.get(path.rpartition("/")[2], ())
    return [one for one in alike if f"/{one}".endswith(f"/{path}")]


@lru_cache(maxsize=4)
def _tracked(top: str, head: str) -> Index:
    return _index(_git(top, "ls-tree", "-r", "-t", "-z", "--name-only", head).split("\0"))


@lru_cache(maxsize=4)
def _history(top: str, head: str) -> tuple[dict[str, Departure], Index]:
    """Each path's latest departure. What was merged in counts from its merge."""
    commits = _git(top, "rev-list", "--first-parent", f"--skip={COMMITS}", "-1", head).split()
    stretch = [head, *(f"^{oldest}" for oldest in commits)]
    log = _git(top, "log", "--first-parent", "-m", "--format=%x01%H %ct", *_CHANGES, *stretch, "--")
    found: dict[str, Departure] = {}
    for entry in log.split("\x01")[1:]:
        heading, _, changes = entry.partition("\0")
        commit, _, second = heading.partition(" ")
        for one in _changes(changes) if second.isdecimal() else ():
            found.setdefault(one.path, replace(one, commit=commit, second=int(second)))
    return found, _index(found)


def _changes(listed: str) -> Iterator[Departure]:
    words = iter(listed.split("\0"))
    for status in filter(None, map(str.strip, words)):
        yield Departure(next(words, ""), next(words, "") if status.startswith("R") else "")


@lru_cache(maxsize=1024)
def _had_arrived(top: str, commit: str, second: int) -> bool:
    """By git's log of what was checked out when."""
    return not _git(top, "rev-list", "-1", commit, f"^HEAD@{{{second} +0000}}", "--")
