"""Repositories and folders, by which a project is recognised."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Checkout:
    """One copy of a repository, or a plain folder, as it is on this machine now."""

    path: str
    stamps: tuple[str, ...]
    """Git's folder's, if it has one, then its own. Empty strings where there are none."""
    trace: str
    born: int
    """In nanoseconds since 1970, or 0 if unknown."""
    git_born: int = 0
    begun: int = 0
    """When the repository was made. Unlike a birth time, a faithful copy keeps it."""
    remotes: tuple[str, ...] = ()
    fetched: tuple[str, ...] = ()
    """The locators that it was cloned or last fetched from."""
    cloned: bool = False


@dataclass(frozen=True, slots=True)
class Sighting:
    """What the store keeps of a checkout, to know it again."""

    path: str
    stamp: str
    trace: str
    locator: str
    remotes: tuple[str, ...]
    """Digests of all its locators."""


@dataclass(frozen=True, slots=True)
class Workspace:
    """A detected repository or folder."""

    name: str
    path: str
    remote: str | None = None
    checkout: Checkout | None = None
    """None for a folder that is gone, or on another machine."""
    folder: str = field(default="", compare=False)
    """Where it was detected from, which may be one worktree of several."""

    @property
    def path_locator(self) -> str:
        return f"path:{self.path}"

    @property
    def locator(self) -> str:
        return f"remote:{self.remote}" if self.remote else self.path_locator
