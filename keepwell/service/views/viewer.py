"""What a person may see and change across all their projects, within their token's limits."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from keepwell.domain import DASHBOARD_AGENT, Access, Item, NotFound, Project, Refused, Scope
from keepwell.policies.access import grant, is_among, may_remove, policy_of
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

    @property
    def agents(self) -> list[str]:
        """Those that have notes of their own, in any project."""
        names = {scope.agent for scope in self.everything.readable if scope.kind == "agent"}
        return sorted(names - {DASHBOARD_AGENT})

    def assistant(self, project: Project | None, agents: Collection[str] = ()) -> Access:
        """What an assistant has in the project, with these agents' notes.

        Its acts are logged as the caller's.
        """
        caller, policies = self.caller, self.service.settings.projects
        limits = replace(caller.limits, agent_scope=False)
        access = grant(caller.user, caller.agent, self.bound, project, policies, limits)
        here = access.project.id if access.project else ""
        notes = {Scope("agent", caller.user, here, agent) for agent in agents}
        notes &= self.everything.readable
        writable = access.writable and access.writable | notes
        return replace(access, readable=access.readable | notes, writable=writable)

    def home_of(self, scope: Scope) -> Access:
        """The access under which something in this scope is changed."""
        return self.assistant(self.project_of(scope), [scope.agent])

    def may_see(self, item: Item) -> bool:
        """Of an item in `everything`. What is held shows only to whoever may release it."""
        if not item.held:
            return True
        project = self.project_of(item.scope)
        admin = project and project.membership and project.membership.role == "admin"
        return not self.limited and (not item.scope.shared or bool(admin))

    def may_change(self, scope: Scope) -> bool:
        return scope in self.home_of(scope).writable

    def may_forget(self, item: Item) -> bool:
        return may_remove(self.home_of(item.scope), item.scope, item.author)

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
