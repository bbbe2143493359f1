"""From who is calling, and from where, to what the call may touch."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from keepwell.domain import Access, InvalidInput, Project, Refused, StoreError, Workspace
from keepwell.policies.access import NO_LIMITS, Limits, grant, is_among, own, project_name
from keepwell.policies.safety.redaction import redact
from keepwell.service.projects.hints import with_merge_hint, with_spelling_hint
from keepwell.service.projects.reading import current_policies
from keepwell.service.projects.recognition import recognise
from keepwell.service.projects.workspace import workspace_at
from keepwell.service.runtime import Service
from keepwell.settings import Settings
from keepwell.storage.database import Database
from keepwell.storage.stores.projects import Projects


@dataclass(frozen=True, slots=True)
class Caller:
    user: str
    agent: str
    binding: str | Workspace | None = None
    """The project that the caller is held to: one given by name, or a detected one."""
    limits: Limits = NO_LIMITS


def access_for(service: Service, caller: Caller, project: str | None = None) -> Access:
    """`project` is the call's own argument."""
    binding, policies = caller.binding, service.settings.projects
    bound = named = None
    if isinstance(binding, Workspace):
        bound = _project_at(service, caller.user, binding)
    elif binding is not None:
        bound = _project_typed(service, caller, binding)
    if project is not None:
        policies = dict(current_policies(service.settings))
        own_name = bound and project_name(project) in (bound.name, bound.id)
        named = bound if own_name else _project_typed(service, caller, project)
    access = grant(caller.user, caller.agent, bound, named, policies, caller.limits)
    at_home = access.project == bound
    return (
        replace(access, folder=binding.folder)
        if isinstance(binding, Workspace) and at_home
        else access
    )


def _project_at(service: Service, user: str, workspace: Workspace) -> Project:
    """A server outlives changes to its folder, and must not record what is no longer so."""
    policies, current = service.settings.projects, False
    if then := workspace.checkout:
        now = workspace_at(Path(then.path))
        if current := bool(now.checkout and then.stamps[0] in now.checkout.stamps):
            workspace = now
    with service.database.projects(user) as projects:
        found = recognise(projects, workspace, policies)
    if found.news and current:
        with suppress(StoreError), service.database.projects(user, write=True) as projects:
            found = recognise(projects, workspace, policies)
            if found.news:
                projects.locate(found.project)
    return with_merge_hint(found.project, workspace, found.left, service.settings)


def _project_typed(service: Service, caller: Caller, typed: str) -> Project:
    with service.database.projects(caller.user) as projects:
        project = project_called(service.settings, projects, typed)
        if project.registered:
            return project
        reachable = [one for one in projects.all() if is_among(one, caller.limits.projects)]
    policies, binding = service.settings.projects, caller.binding
    if project.name in policies or project.name in (caller.limits.projects or ()):
        return project  # a person wrote this name down
    return with_spelling_hint(project, reachable, policies, bound=binding is not None)


def owner_access(
    database: Database, caller: Caller, *projects: Project, teams: bool = False
) -> Access:
    """For the person's own controls: all they have stored, or all of it in these projects.

    With `teams`, also the teams that they administer.
    """
    if caller.limits.projects is not None:
        raise Refused("this needs a token that is not limited to some projects")
    with database.projects(caller.user) as directory:
        scopes, known = directory.scopes(), directory.all()
    ids = {project.id for project in projects}
    chosen = [scope for scope in scopes if not ids or scope.project in ids]
    if teams:
        chosen += [
            p.membership.scope for p in known if p.membership and p.membership.role == "admin"
        ]
    access = own(caller.user, caller.agent, chosen, projects[0] if projects else None)
    return replace(access, writable=frozenset()) if caller.limits.read_only else access


def project_called(settings: Settings, projects: Projects, typed: str) -> Project:
    name = project_name(typed)
    if not name:
        raise InvalidInput("project needs a letter or a digit; use a short name such as web-shop")
    project = projects.named(name)
    if not project.registered and redact(typed, settings.redaction).types:
        raise InvalidInput("project looks like a secret; use a short name such as web-shop")
    return project
