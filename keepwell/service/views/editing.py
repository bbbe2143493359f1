"""A person's changes to things from any of their projects, each under its own scope's access."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from keepwell.domain import (
    Access,
    InvalidInput,
    Item,
    NotFound,
    Project,
    Refused,
    Scope,
    ScopeKind,
    Thread,
)
from keepwell.policies.access import destination, may_remove
from keepwell.service.forgetting.eraser import Eraser
from keepwell.service.forgetting.reply import Forgotten
from keepwell.service.tools.forget import by_ids
from keepwell.service.tools.update import Update, Updated, update
from keepwell.service.views.memories import require_items
from keepwell.service.views.viewer import Viewer


@dataclass(frozen=True, slots=True)
class Ticked:
    items: Sequence[Item]
    threads: Sequence[Thread]


def select(viewer: Viewer, ids: Sequence[str]) -> Ticked:
    """Memories, turns and threads by id. All must exist."""
    if not ids:
        raise InvalidInput("nothing is selected; tick at least one memory")
    with viewer.service.read(viewer.everything) as store:
        wanted = {id for id in ids if id.startswith("h_")}
        threads = store.threads.with_ids(wanted) if wanted else []
        if len(threads) < len(wanted):
            raise NotFound("that thread doesn't exist; it may have been forgotten")
        return Ticked(require_items(store, [id for id in ids if id not in wanted]), threads)


def change(viewer: Viewer, item: Item, **fields: object) -> Updated:
    """`fields` are those of `update`."""
    viewer.require_writer()
    request = Update.parse({"id": item.id, **fields})
    return update(viewer.service, viewer.home_of(item.scope), request, by_person=True)


def move(viewer: Viewer, item: Item, project: Project | None, kind: ScopeKind) -> None:
    viewer.require_writer()
    source, target = viewer.home_of(item.scope), viewer.assistant(project)
    scope = destination(target, kind)
    if scope == item.scope:
        return
    if not may_remove(source, item.scope, item.author):
        raise Refused("only its author or an admin can take a memory out of the team")
    if viewer.is_isolated(source.project) and not viewer.is_isolated(project):
        raise Refused("its project is isolated, so its memories stay there")
    origin = item.scope
    if origin.kind == kind == "team":
        raise InvalidInput("a memory can't pass from team to team; move it to a project first")
    if origin.kind == kind:
        # `update` moves between kinds of scope, so this goes by way of one that nobody else sees.
        origin = replace(origin, kind="agent", agent=source.agent)
        aside = _with(source, origin, only=(item.scope,))
        update(viewer.service, aside, Update(id=item.id, scope="agent"), by_person=True)
    access = _with(target, origin, only=tuple(target.writable))
    if origin.shared:
        access = replace(access, project=source.project)  # whose role allows the removal
    update(viewer.service, access, Update(id=item.id, scope=kind), by_person=True)


def forget_selected(viewer: Viewer, selection: Ticked, *, preview: bool) -> dict[str, Forgotten]:
    """One plan for all that is private, and one for each team, by its project's id."""
    viewer.require_writer()
    chosen = [(item.id, item.scope, item.author) for item in selection.items]
    chosen += [(thread.id, thread.scope, viewer.caller.user) for thread in selection.threads]
    groups: dict[str, list[str]] = {}
    for id, scope, author in chosen:
        project = viewer.project_of(scope) if scope.shared else None
        group = project.id if project else ""
        if not may_remove(eraser_for(viewer, group).access, scope, author):
            raise Refused(
                "only its author or an admin can erase what is shared, so nothing was erased"
            )
        groups.setdefault(group, []).append(id)
    results = {}
    for group, ids in groups.items():
        eraser = eraser_for(viewer, group)
        with viewer.service.read(eraser.access) as store:
            wanted, _ = by_ids(store, ids)
        results[group] = eraser.preview(wanted) if preview else eraser.erase(wanted)
    return results


def eraser_for(viewer: Viewer, group: str) -> Eraser:
    access = viewer.assistant(viewer.project(group)) if group else viewer.private
    return Eraser(viewer.service, access, by_person=True)


def _with(access: Access, scope: Scope, only: tuple[Scope, ...]) -> Access:
    scopes = frozenset({scope, *only})
    return replace(access, readable=scopes, writable=scopes)
