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
from keepwell.service.browse import require_items
from keepwell.service.forget import by_ids
from keepwell.service.forgetting.eraser import Eraser
from keepwell.service.forgetting.reply import Forgotten
from keepwell.service.update import Update, Updated, update
from keepwell.service.vantage import Vantage


@dataclass(frozen=True, slots=True)
class Selection:
    items: Sequence[Item]
    threads: Sequence[Thread]


def select(vantage: Vantage, ids: Sequence[str]) -> Selection:
    """Memories, turns and threads by id. All must exist."""
    if not ids:
        raise InvalidInput("nothing is selected; tick at least one memory")
    with vantage.service.read(vantage.everything) as store:
        wanted = {id for id in ids if id.startswith("h_")}
        threads = store.threads.with_ids(wanted) if wanted else []
        if len(threads) < len(wanted):
            raise NotFound("that thread doesn't exist; it may have been forgotten")
        return Selection(require_items(store, [id for id in ids if id not in wanted]), threads)


def change(vantage: Vantage, item: Item, **fields: object) -> Updated:
    """`fields` are those of `update`."""
    vantage.require_writer()
    request = Update.parse({"id": item.id, **fields})
    return update(vantage.service, vantage.home_of(item.scope), request, by_person=True)


def move(vantage: Vantage, item: Item, project: Project | None, kind: ScopeKind) -> None:
    vantage.require_writer()
    source, target = vantage.home_of(item.scope), vantage.assistant(project)
    scope = destination(target, kind)
    if scope == item.scope:
        return
    if not may_remove(source, item.scope, item.author):
        raise Refused("only its author or an admin can take a memory out of the team")
    if vantage.is_isolated(source.project) and not vantage.is_isolated(project):
        raise Refused("its project is isolated, so its memories stay there")
    origin = item.scope
    if origin.kind == kind == "team":
        raise InvalidInput("a memory can't pass from team to team; move it to a project first")
    if origin.kind == kind:
        # `update` moves between kinds of scope, so this goes by way of one that nobody else sees.
        origin = replace(origin, kind="agent", agent=source.agent)
        aside = _with(source, origin, only=(item.scope,))
        update(vantage.service, aside, Update(id=item.id, scope="agent"), by_person=True)
    access = _with(target, origin, only=tuple(target.writable))
    if origin.kind == "team":
        access = replace(access, project=source.project)  # whose role allows the removal
    update(vantage.service, access, Update(id=item.id, scope=kind), by_person=True)


def forget_selected(
    vantage: Vantage, selection: Selection, *, preview: bool
) -> dict[str, Forgotten]:
    """One plan for all that is private, and one for each team, by its project's id."""
    vantage.require_writer()
    chosen = [(item.id, item.scope, item.author) for item in selection.items]
    chosen += [(thread.id, thread.scope, vantage.caller.user) for thread in selection.threads]
    groups: dict[str, list[str]] = {}
    for id, scope, author in chosen:
        project = vantage.project_of(scope) if scope.kind == "team" else None
        group = project.id if project else ""
        if not may_remove(eraser_for(vantage, group).access, scope, author):
            raise Refused(
                "only its author or an admin can erase what is shared, so nothing was erased"
            )
        groups.setdefault(group, []).append(id)
    results = {}
    for group, ids in groups.items():
        eraser = eraser_for(vantage, group)
        with vantage.service.read(eraser.access) as store:
            wanted, _ = by_ids(store, ids)
        results[group] = eraser.preview(wanted) if preview else eraser.erase(wanted)
    return results


def eraser_for(vantage: Vantage, group: str) -> Eraser:
    access = vantage.assistant(vantage.project(group)) if group else vantage.private
    return Eraser(vantage.service, access, by_person=True)


def _with(access: Access, scope: Scope, only: tuple[Scope, ...]) -> Access:
    scopes = frozenset({scope, *only})
    return replace(access, readable=scopes, writable=scopes)
