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
)
from keepwell.policies.access import destination, may_remove
from keepwell.service.browse import require_items
from keepwell.service.forget import Forget, Forgotten, forget
from keepwell.service.update import Update, Updated, update
from keepwell.service.vantage import Vantage
from keepwell.storage.threads import Thread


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


def forget_selected(vantage: Vantage, selection: Selection) -> list[Forgotten]:
    """One erasure for all that is private, and one for each team."""
    vantage.require_writer()
    chosen = [(item.id, item.scope, item.author) for item in selection.items]
    chosen += [(thread.id, thread.scope, vantage.caller.user) for thread in selection.threads]
    groups: dict[Access, list[str]] = {}
    for id, scope, author in chosen:
        access = vantage.home_of(scope) if scope.kind == "team" else vantage.private
        if not may_remove(access, scope, author):
            raise Refused(
                "only its author or an admin can erase what is shared, so nothing was erased"
            )
        groups.setdefault(access, []).append(id)
    return [
        forget(vantage.service, access, Forget.parse({"ids": ids}))
        for access, ids in groups.items()
    ]


def _with(access: Access, scope: Scope, only: tuple[Scope, ...]) -> Access:
    scopes = frozenset({scope, *only})
    return replace(access, readable=scopes, writable=scopes)
