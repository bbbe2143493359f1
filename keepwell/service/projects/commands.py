"""Renaming and merging projects, and letting one read another."""

import os
from dataclasses import replace
from pathlib import Path

from keepwell.domain import (
    InvalidInput,
    NotFound,
    Project,
    Refused,
    Scope,
)
from keepwell.policies.access import own, policy_of, project_name
from keepwell.service.caller import Caller, owner_access, project_called
from keepwell.service.projects.reading import set_may_read
from keepwell.service.projects.recognition import recognise
from keepwell.service.projects.workspace import detect, is_git_folder, workspace_at
from keepwell.service.runtime import Service
from keepwell.service.write import placing
from keepwell.service.write.related import memories
from keepwell.service.write.retry import retried
from keepwell.settings import Settings
from keepwell.storage.database import Store


def rename_project(service: Service, caller: Caller, old: str, new: str) -> None:
    project = existing_project(service, caller, old)
    with service.database.projects(caller.user, write=True) as directory:
        project_called(service.settings, directory, new)
        renamed = replace(project, name=project_name(new), likely=None)
        _require_same_policy(service.settings, project, renamed)
        directory.rename(project, renamed.name)


@retried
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
        service.settings,
        source,
        replace(target, likely=None) if target.likely == source else target,
    )
    olds = owner_access(service.database, caller, source).writable
    moves = {old: replace(old, project=target.id) for old in olds}
    with service.write(own(caller.user, caller.agent, [*moves, *moves.values()], target)) as store:
        store.projects.register(source)
        if source.registered:
            store.projects.locate(source)
        for old, new in moves.items():
            _move_scope(store, old, new)
        store.projects.remove(source, heir=target)


def allow_reading(service: Service, caller: Caller, reader: str, other: str, allow: bool) -> None:
    """The reader need not have been written to yet."""
    policies, wanted = service.settings.projects, existing_project(service, caller, other)
    with service.database.projects(caller.user) as directory:
        project = project_called(service.settings, directory, reader)
    if allow and policy_of(wanted, policies).isolated:
        raise Refused(f"{wanted.name} is isolated; change that under [projects] in config.toml")
    set_may_read(service.settings, project, wanted, allow)


def existing_project(service: Service, caller: Caller, name: str) -> Project:
    with service.database.projects(caller.user) as directory:
        project = project_called(service.settings, directory, name)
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
    store.item_writes.move(old, new)
    for id in keyed:
        placing.place(store, memories(store, "id", [id])[0])


def _require_same_policy(settings: Settings, old: Project, new: Project) -> None:
    policies = settings.projects
    if policy_of(old, policies).isolated and not policy_of(new, policies).isolated:
        raise Refused(
            f"{old.name} is isolated and {new.name} would not be; first set isolated = true "
            f"under [projects.{new.name}] in config.toml"
        )
