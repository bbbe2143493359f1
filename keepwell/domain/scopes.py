"""Who can see what."""

from dataclasses import dataclass, field
from typing import Literal

from keepwell.domain.workspaces import Sighting

ScopeKind = Literal["user", "project", "agent", "team"]
TeamRole = Literal["reader", "writer", "admin"]


@dataclass(frozen=True, slots=True)
class Membership:
    team: str
    role: TeamRole

    @property
    def scope(self) -> "Scope":
        return Scope("team", "", self.team)


@dataclass(frozen=True, slots=True)
class Project:
    """One user's own. Projects of several users are shared by belonging to one team."""

    id: str
    name: str
    registered: bool = True
    """False until the first write: looking at a project doesn't create it."""
    membership: Membership | None = None
    likely: "Project | None" = field(default=None, compare=False)
    """The project that this one may really be. It lends its isolation, and nothing else."""
    notice: str | None = field(default=None, compare=False)
    """What the caller should know about which project this is."""
    misspelt: bool = field(default=False, compare=False)
    """Its name is a slip for another's, so no write creates it."""
    locator: str | None = field(default=None, compare=False)
    """The repository or folder that is to be mapped to this project."""
    outdated: str | None = field(default=None, compare=False)
    """The locator that it takes the place of."""
    sighting: Sighting | None = field(default=None, compare=False)
    outdated_sighting: Sighting | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Scope:
    """Who can see an item. `project` is an id: the team's, in a team scope, which has no user."""

    kind: ScopeKind
    user: str
    project: str = ""
    agent: str = ""

    @property
    def shared(self) -> bool:
        return self.kind == "team"


@dataclass(frozen=True, slots=True)
class Access:
    """Everything that one call may touch. The store opens with nothing else."""

    user: str
    agent: str
    readable: frozenset[Scope]
    writable: frozenset[Scope]
    project: Project | None = None
    nameable: frozenset[str] | None = None
    """The only projects that a token allows, by name or id."""
    folder: str = field(default="", compare=False)
    """Where the caller is working on the project, if that is on this machine."""
