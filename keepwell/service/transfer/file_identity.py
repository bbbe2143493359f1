"""Knowing a file again at a later import, without keeping its name."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Self

from keepwell.service.projects.working_tree import WorkingTree
from keepwell.service.projects.workspace import detect
from keepwell.service.transfer.run import fingerprint

_HASH = 12


@dataclass(frozen=True, slots=True)
class FileIdentity:
    folder: str
    name: str
    location: Path | None = None
    in_repository: PurePosixPath | None = None
    """Its path from the top of the git checkout that it lies in."""

    @classmethod
    def at(cls, location: Path) -> Self:
        """A repository's file is the same in each of its clones and worktrees."""
        tree = WorkingTree.around(str(location.parent))
        if not (tree.in_git and (workspace := detect(location.parent))):
            return cls(str(location.parent), location.name, location)
        path = PurePosixPath(location.relative_to(tree.top).as_posix())
        return cls(f"{workspace.locator}:{path.parent}", location.name, location, path)

    def is_committed(self) -> bool:
        """As against a download that only lies in a checkout."""
        if not (self.location and self.in_repository):
            return False
        return WorkingTree.around(str(self.location.parent)).tracks(str(self.in_repository))

    def mark(self, *part: object) -> str:
        """For the file, or for a part of it that is followed apart from the rest."""
        return self._mark_of(self.name) + fingerprint(*part)[: 32 - 2 * _HASH]

    def has_part(self, mark: str) -> bool:
        return mark.startswith(self._mark_of(self.name))

    def is_renamed(self, mark: str) -> bool:
        """Whether a mark is of a file that has gone from this one's folder."""
        if self.location and mark.startswith(self.mark()[:_HASH]):
            with suppress(OSError):
                names = (one.name for one in self.location.parent.iterdir())
                return not mark.startswith(tuple(map(self._mark_of, names)))
        return False

    def _mark_of(self, name: str) -> str:
        return fingerprint(self.folder)[:_HASH] + fingerprint(name)[:_HASH]


def through_link(path: Path) -> Path:
    """CLAUDE.md is often a link to the AGENTS.md beside it, and both are then one file."""
    folder, target = path.parent.resolve(), path.resolve()
    return target if target.is_relative_to(folder) else folder / path.name
