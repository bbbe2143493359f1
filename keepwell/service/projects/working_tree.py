"""The files that an agent is working on: where they are, and on which branch. It only reads."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from keepwell.service.projects.workspace import head_of


@dataclass(frozen=True, slots=True)
class WorkingTree:
    top: str
    """Of this worktree or submodule. Outside a repository, the folder itself."""
    branch: str = ""

    @classmethod
    def around(cls, folder: str) -> Self:
        for top in (Path(folder), *Path(folder).parents):
            if (head := head_of(top)) is not None:
                return cls(str(top), head.partition("ref: refs/heads/")[2].strip())
        return cls(folder)
