"""Administering teams. Whoever can open the store may do this; no tool can."""

from pydantic import field_validator

from keepwell.domain import AuditEntry, NotFound, TeamRole
from keepwell.policies.access import project_name
from keepwell.service.arguments import Arguments, Name
from keepwell.service.caller import Caller
from keepwell.service.results import Data, Result
from keepwell.service.runtime import Service


class Roster(Arguments):
    project: Name
    user: Name
    role: TeamRole = "writer"

    @field_validator("project")
    @classmethod
    def _spelled(cls, typed: str) -> str:
        if name := project_name(typed):
            return name
        raise ValueError("needs a letter or a digit; use a short name such as web-shop")


class MemberView(Data):
    project: str
    user: str
    role: TeamRole


class Members(Result):
    members: list[MemberView]

    def lines(self) -> list[str]:
        return [f"{one.project}: {one.user}, {one.role}" for one in self.members] or ["No members."]


def list_members(service: Service, project: str | None = None) -> Members:
    with service.database.teams() as teams:
        members = teams.members(project and project_name(project))
    return Members(members=[MemberView(project=m.team, user=m.user, role=m.role) for m in members])


def add_member(service: Service, caller: Caller, new: Roster) -> None:
    """Also changes an existing member's role."""
    with service.database.teams(write=True) as teams:
        project = teams.add(new.project, new.user, new.role)
        teams.audit(AuditEntry(service.clock(), new.user, caller.agent, "join", project.id, ()))


def remove_member(service: Service, caller: Caller, old: Roster) -> None:
    """Takes effect with the member's next call, on every server."""
    with service.database.teams(write=True) as teams:
        project = teams.remove(old.project, old.user)
        if project is None:
            raise NotFound("no such member; `keepwell member list` shows them")
        teams.audit(AuditEntry(service.clock(), old.user, caller.agent, "leave", project.id, ()))
