"""From who is calling, and from where, to what the call may touch."""

from contextlib import suppress
from dataclasses import dataclass, replace

from keepwell.domain import Access, InvalidInput, Project, Refused, StoreError, Workspace
from keepwell.policies.access import NO_LIMITS, Limits, grant, own, project_name
from keepwell.policies.redaction import redact
from keepwell.service.core import Service
from keepwell.storage.projects import Projects


@dataclass(frozen=True, slots=True)
class Caller:
    user: str
    agent: str
    binding: str | Workspace | None = None
    """The project that the caller is held to: one given by name, or a detected one."""
    limits: Limits = NO_LIMITS


def access_for(service: Service, caller: Caller, project: str | None = None) -> Access:
    """`project` is the call's own argument."""
    binding = caller.binding
    bound = named = None
    if binding is not None or project is not None:
        with service.database.projects(caller.user) as projects:
            if isinstance(binding, Workspace):
                bound = projects.at(binding)
            elif binding is not None:
                bound = project_called(service, projects, binding)
            if project is not None:
                own_name = bound and project_name(project) in (bound.name, bound.id)
                named = bound if own_name else project_called(service, projects, project)
            moved = isinstance(binding, Workspace) and projects.gained_remote(binding)
        if moved and isinstance(binding, Workspace):
            with (
                suppress(StoreError),
                service.database.projects(caller.user, write=True) as projects,
            ):
                projects.follow_remote(binding)
    return grant(caller.user, caller.agent, bound, named, service.settings.projects, caller.limits)


def owner_access(
    service: Service, caller: Caller, *projects: Project, teams: bool = False
) -> Access:
    """For the person's own controls: all they have stored, or all of it in these projects.

    With `teams`, also the teams that they administer.
    """
    if caller.limits.projects is not None:
        raise Refused("this needs a token that is not limited to some projects")
    with service.database.projects(caller.user) as directory:
        scopes, known = directory.scopes(), directory.all()
    ids = {project.id for project in projects}
    chosen = [scope for scope in scopes if not ids or scope.project in ids]
    if teams:
        chosen += [
            p.membership.scope for p in known if p.membership and p.membership.role == "admin"
        ]
    access = own(caller.user, caller.agent, chosen, projects[0] if projects else None)
    return replace(access, writable=frozenset()) if caller.limits.read_only else access


def project_called(service: Service, projects: Projects, typed: str) -> Project:
    name = project_name(typed)
    if not name:
        raise InvalidInput("project needs a letter or a digit; use a short name such as web-shop")
    project = projects.named(name)
    if not project.registered and redact(typed, service.settings.redaction).types:
        raise InvalidInput("project looks like a secret; use a short name such as web-shop")
    return project
