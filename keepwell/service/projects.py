"""Listing projects, and the person's own commands on them."""

import os
from dataclasses import replace
from pathlib import Path

from keepwell.domain import (
    Access,
    Filter,
    InvalidInput,
    NotFound,
    Project,
    Refused,
    Scope,
    TeamRole,
)
from keepwell.policies.access import is_among, own, policy_of, project_name
from keepwell.service import reconcile
from keepwell.service.caller import Caller, owner_access, project_called
from keepwell.service.core import Service
from keepwell.service.recognition import recognise
from keepwell.service.results import Data, Result, optional
from keepwell.service.workspace import detect, is_git_folder, workspace_at
from keepwell.storage.database import Store

MAX_NAMED = 20
MAX_LISTED = 100


class ProjectView(Data):
    id: str
    name: str
    current: bool
    isolated: bool
    role: TeamRole | None = optional()
    """The user's role, if the project is shared with a team."""
    memories: int | None = optional()
    locations: list[str] | None = optional()

    def line(self) -> str:
        details = [
            self.id,
            *(["current"] if self.current else []),
            *([f"team {self.role}"] if self.role else []),
            *(["isolated"] if self.isolated else []),
            *([f"{self.memories} memories"] if self.memories is not None else []),
            *(self.locations or ()),
        ]
        return f"{self.name} ({', '.join(details)})"


class ProjectList(Result):
    projects: list[ProjectView]

    def lines(self) -> list[str]:
        return [project.line() for project in self.projects] or ["No projects."]


def visible_projects(service: Service, access: Access) -> ProjectList:
    """What an assistant may know of: its own project and those it may read, else all open ones."""
    with service.read(access) as store:
        projects = _nameable(service, store)
        count = store.items.count(Filter(scopes=("project", "agent", "team")))
    views = [
        _view(service, project, access.project, count if project == access.project else None)
        for project in projects[:MAX_LISTED]
    ]
    cut = len(projects) > MAX_LISTED
    return ProjectList(
        projects=views, notice="`keepwell projects` lists the rest." if cut else None
    )


def elsewhere(service: Service, store: Store) -> str | None:
    """Tells a caller where else its memories could be."""
    if project := store.access.project:
        return project.notice or (None if project.registered else "This project holds nothing yet.")
    names = [project.name for project in _nameable(service, store)]
    if not names:
        return None
    more = " and more" if len(names) > MAX_NAMED else ""
    return (
        f"Projects were not searched; name one in `project`: {', '.join(names[:MAX_NAMED])}{more}."
    )


def all_projects(service: Service, caller: Caller, current: Project | None) -> ProjectList:
    with service.database.projects(caller.user) as directory:
        projects, locators = directory.all(), directory.locators()
    views = []
    for project in projects + ([current] if current and not current.registered else []):
        with service.read(owner_access(service, caller, project)) as store:
            view = _view(service, project, current, store.items.count(Filter()))
        places = [place.partition(":")[2] for place, id in locators.items() if id == project.id]
        views.append(view.model_copy(update={"locations": places}))
    return ProjectList(projects=views)


def rename_project(service: Service, caller: Caller, old: str, new: str) -> None:
    project = existing_project(service, caller, old)
    with service.database.projects(caller.user, write=True) as directory:
        project_called(service, directory, new)
        renamed = replace(project, name=project_name(new), likely=None)
        _require_same_policy(service, project, renamed)
        directory.rename(project, renamed.name)


def merge_projects(service: Service, caller: Caller, source_name: str, target_name: str) -> None:
    """Everything in the source moves to the target. Where both have a key, the later value wins."""
    target = existing_project(service, caller, target_name)
    source = _folders_project(service, caller, source_name) or existing_project(
        service, caller, source_name
    )
    if source == target:
        raise InvalidInput("a project can't be merged into itself; name two projects")
    if source.membership and target.membership:
        raise InvalidInput("both projects are shared with a team; leave one of the teams first")
    # Once they are one, the target no longer borrows the source's isolation.
    _require_same_policy(
        service, source, replace(target, likely=None) if target.likely == source else target
    )
    olds = owner_access(service, caller, source).writable
    moves = {old: replace(old, project=target.id) for old in olds}
    with service.write(own(caller.user, caller.agent, [*moves, *moves.values()], target)) as store:
        store.projects.register(source)
        if source.registered:
            store.projects.locate(source)
        for old, new in moves.items():
            _move_scope(store, old, new)
        store.projects.remove(source, heir=target)


def existing_project(service: Service, caller: Caller, name: str) -> Project:
    with service.database.projects(caller.user) as directory:
        project = project_called(service, directory, name)
    if not project.registered:
        raise NotFound(f"no project is named {project.name}; `keepwell projects` lists them")
    return project


def _folders_project(service: Service, caller: Caller, typed: str) -> Project | None:
    """None unless it is a path. The project need not have been written to."""
    folder = Path(typed)
    if not (folder.is_absolute() or typed in (".", "..") or typed.startswith(("./", "../"))):
        return None
    workspace = workspace_at(folder.resolve()) if is_git_folder(folder) else detect(folder)
    if not (workspace and workspace.checkout and os.path.isdir(folder)):  # noqa: PTH112
        raise NotFound(f"{typed} is no project's folder; give one, or a project's name")
    with service.database.projects(caller.user) as directory:
        return recognise(directory, workspace, service.settings.projects).project


def _move_scope(store: Store, old: Scope, new: Scope) -> None:
    keyed = [memory.id for memory in store.items.keyed(old)]
    store.controls.audit("share", store.items.ids_in(old))
    store.threads.move_all(old, new)
    store.blocks.move_all(old, new)
    store.tombstones.move_all(old, new)
    store.items.move(old, new)
    for id in keyed:
        (memory,) = reconcile.memories(store, "id", [id])
        arranged = reconcile.arrange(store, memory, [], exact_start=True)
        reconcile.save(store, arranged.memory)
        reconcile.close(store, arranged.closed)


def _require_same_policy(service: Service, old: Project, new: Project) -> None:
    policies = service.settings.projects
    if policy_of(old, policies).isolated and not policy_of(new, policies).isolated:
        raise Refused(
            f"{old.name} is isolated and {new.name} would not be; first set isolated = true "
            f"under [projects.{new.name}] in config.toml"
        )


def _nameable(service: Service, store: Store) -> list[Project]:
    policies, current = service.settings.projects, store.access.project
    known = [p for p in store.projects.all() if is_among(p, store.access.nameable)]
    if current is None:
        return [project for project in known if not policy_of(project, policies).isolated]
    # A visitor gets no view of what the visited project may read in its turn.
    may_read = policy_of(current, policies).may_read if store.access.writable else ()
    others = [p for p in known if p != current and is_among(p, may_read)]
    return [current, *others]


def _view(
    service: Service, project: Project, current: Project | None, memories: int | None
) -> ProjectView:
    return ProjectView(
        id=project.id,
        name=project.name,
        current=project == current,
        isolated=policy_of(project, service.settings.projects).isolated,
        role=project.membership.role if project.membership else None,
        memories=memories,
    )
