"""A person's changes to things from any of their projects, each under its own scope's access."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial

from keepwell.domain import (
    Access,
    InvalidInput,
    Item,
    Memory,
    Outdated,
    Project,
    Refused,
    Scope,
    ScopeKind,
)
from keepwell.language.dates import find_dates, stated_end
from keepwell.policies import timeline
from keepwell.policies.access import destination, may_remove
from keepwell.service.tools.remember import Remember, Remembered, remember
from keepwell.service.tools.update import Update, Updated, expires_by_its_text, update
from keepwell.service.views.memories import require_items
from keepwell.service.views.viewer import Viewer
from keepwell.service.write.related import same_key
from keepwell.storage.database import Store


def change(
    viewer: Viewer,
    item: Item,
    fields: Mapping[str, object],
    check: Callable[[Store], None] | None = None,
) -> Updated:
    """`fields` and `check` are those of `update`."""
    viewer.require_writer()
    request = Update.parse({"id": item.id, **fields})
    return update(viewer.service, viewer.home_of(item.scope), request, by_person=True, check=check)


def correct(viewer: Viewer, memory: Memory, fields: Mapping[str, object]) -> Updated:
    """Raises `Outdated` if the memory has changed since it was read."""
    return change(viewer, memory, fields, partial(_require_unchanged, memory))


def supersede(viewer: Viewer, old: Memory, fields: Mapping[str, object]) -> Remembered:
    """Stores a new text in its place, with these fields of `remember` and the rest as they were.

    An end, or an event's day, is carried over only if it was set apart from the old text, and the
    new one gives none.
    """
    viewer.require_writer()
    service, now = viewer.service, viewer.service.local_now()
    kept = {
        name: getattr(old, name) for name in ("kind", "key", "tags", "importance", "constraint")
    }
    if old.expires_at and old.expires_at > now and not stated_end(str(fields["content"]), now):
        by_text = expires_by_its_text(old, service.settings.zone)
        kept["expires_at"] = None if by_text else old.expires_at
    if old.happens_at and not any(
        find_dates(str(t), now) for t in (old.content, fields["content"])
    ):
        kept["happens_at"] = old.happens_at.astimezone(now.tzinfo).date()
    place = {"scope": old.scope.kind, "paths": old.paths, "replaces": [old.id], "source": "user"}
    request, check = Remember.parse({**kept, **fields, **place}), partial(_require_unchanged, old)
    return remember(service, viewer.home_of(old.scope), request, pinned=old.pinned, check=check)


def ended_by_restoring(viewer: Viewer, memory: Memory) -> list[Memory]:
    with viewer.service.read(viewer.everything) as store:
        return _displaced(store, memory.id)


def restore(viewer: Viewer, memory: Memory, ending: Collection[str]) -> Updated:
    """Raises `Outdated` if it would end a memory besides those that the person was shown."""

    def check(store: Store) -> None:
        if any(other.id not in ending for other in _displaced(store, memory.id)):
            raise Outdated("another memory has taken its place since, so it was not restored")

    return change(viewer, memory, {"action": "restore"}, check)


def accept(viewer: Viewer, memory: Memory) -> None:
    """Takes a supersession out of the inbox."""
    viewer.require_writer()
    with viewer.service.write(viewer.home_of(memory.scope)) as store:
        require_items(store, [memory.id])
        store.links.accept(memory)


def settle(viewer: Viewer, kept: Item, other: str, *, both: bool) -> None:
    """Keeps one beside the other or in its place, if that is still an open question."""

    def check(store: Store) -> None:
        for item in require_items(store, [kept.id, other]):
            if item.status == "superseded":
                raise Outdated(
                    f"nothing was changed, since {item.id} has been superseded in the meantime; "
                    "open it and restore it if it is still true"
                )
        if other not in store.links.partners([kept.id], "conflict", "duplicate")[kept.id]:
            raise Outdated("nothing was changed, since the two were settled or reworded meanwhile")

    change(viewer, kept, {"compatible_with" if both else "replaces": [other]}, check)


def move(viewer: Viewer, item: Item, project: Project | None, kind: ScopeKind) -> Updated | None:
    """None if it is there already."""
    viewer.require_writer()
    source, target = viewer.home_of(item.scope), viewer.assistant(project)
    scope = destination(target, kind)
    if scope == item.scope:
        return None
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
    return update(viewer.service, access, Update(id=item.id, scope=kind), by_person=True)


def _displaced(store: Store, id: str) -> list[Memory]:
    """The values of its key that hold now or are to come, and wouldn't if it were restored."""
    (memory,) = require_items(store, [id])
    if not (isinstance(memory, Memory) and memory.valid_to):
        return []
    closed = timeline.reopen(memory, same_key(store, memory), store.now).closed
    return [other for other in closed if other.status != "superseded"]


def _require_unchanged(seen: Memory, store: Store) -> None:
    if require_items(store, [seen.id]) != [seen]:
        raise Outdated("the memory changed while you were saving; check it, and save again")


def _with(access: Access, scope: Scope, only: tuple[Scope, ...]) -> Access:
    scopes = frozenset({scope, *only})
    return replace(access, readable=scopes, writable=scopes)
