"""What a person may see and change across all their projects, within their token's limits."""

from dataclasses import dataclass, replace

from keepwell.domain import Access, NotFound, Project, Refused, Scope
from keepwell.policies.access import grant, is_among, policy_of
from keepwell.service.caller import Caller, access_for, owner_access
from keepwell.service.runtime import Service


@dataclass(frozen=True, slots=True)
class Viewer:
    service: Service
    caller: Caller
    projects: tuple[Project, ...]
    bound: Project | None
    """The project of a token that allows only one."""
    everything: Access
    """For reading. A change needs `home_of` or `private`, since only those know the role."""

    @property
    def limited(self) -> bool:
        return self.caller.limits.projects is not None

    @property
    def read_only(self) -> bool:
        return self.caller.limits.read_only

    @property
    def private(self) -> Access:
        """Every scope but the teams', so that forgetting scrubs the person's turns everywhere."""
        own = frozenset(scope for scope in self.everything.readable if not scope.shared)
        return replace(
            self.everything, readable=own, writable=frozenset() if self.read_only else own
        )

    def project(self, name: str | None) -> Project | None:
        """One that the token doesn't allow is like one that doesn't exist."""
        if not name:
            return None
        for project in self.projects:
            if name in (project.name, project.id):
                return project
        raise NotFound("none of your projects has that name; choose one from the list")

    def project_of(self, scope: Scope) -> Project | None:
        return next((project for project in self.projects if _lies_in(scope, project)), None)

    def is_isolated(self, project: Project | None) -> bool:
        return policy_of(project, self.service.settings.projects).isolated

    def within(self, project: Project | None) -> Access:
        """For reading what is stored in one project, or with None in all of them and outside."""
        if project is None:
            return self.everything
        scopes = frozenset(s for s in self.everything.readable if _lies_in(s, project))
        return replace(self.everything, readable=scopes, project=project)

    def agents(self, project: Project | None) -> list[str]:
        """The agents that have notes of their own there."""
        id = project.id if project else ""
        names = {s.agent for s in self.everything.readable if s.kind == "agent" and s.project == id}
        return sorted(names)

    def assistant(self, project: Project | None, agent: str | None = None) -> Access:
        """Just what an assistant has in the project. Its acts are logged as the caller's."""
        caller, limits = self.caller, self.caller.limits
        if agent:
            if agent not in self.agents(project or self.bound):
                raise NotFound("no agent of that name has notes there; choose one from the list")
            limits = replace(limits, agent_scope=True)
        policies = self.service.settings.projects
        access = grant(caller.user, agent or caller.agent, self.bound, project, policies, limits)
        return replace(access, agent=caller.agent)

    def home_of(self, scope: Scope) -> Access:
        """The access under which something in this scope is changed."""
        return self.assistant(self.project_of(scope), scope.agent or None)

    def may_change(self, scope: Scope) -> bool:
        return scope in self.home_of(scope).writable

    def require_writer(self) -> None:
        if self.read_only:
            raise Refused("you signed in with a read-only token, so nothing was changed")


def viewer_of(service: Service, caller: Caller) -> Viewer:
    limits, policies = caller.limits, service.settings.projects
    outside = access_for(service, caller)
    if outside.project:
        projects = [outside.project]
    else:
        with service.database.projects(caller.user) as directory:
            projects = [one for one in directory.all() if is_among(one, limits.projects)]
    scopes = set(outside.readable)
    for project in projects:
        scopes |= grant(caller.user, caller.agent, None, project, policies, limits).readable
    if limits.projects is None and not outside.project:
        scopes |= owner_access(service.database, caller).readable
    everything = Access(
        caller.user, caller.agent, frozenset(scopes), frozenset(), nameable=limits.projects
    )
    return Viewer(service, caller, tuple(projects), outside.project, everything)


def _lies_in(scope: Scope, project: Project) -> bool:
    if scope.shared:
        return project.membership is not None and scope == project.membership.scope
    return scope.project == project.id
