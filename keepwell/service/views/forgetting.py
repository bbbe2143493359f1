"""Forgetting what a person ticked, in any of their projects."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from keepwell.domain import Block, InvalidInput, Item, NotFound, Refused, Thread
from keepwell.policies.access import may_remove
from keepwell.service.forgetting.eraser import Eraser
from keepwell.service.forgetting.reply import Forgotten
from keepwell.service.tools.forget import by_ids
from keepwell.service.views.memories import require_items
from keepwell.service.views.viewer import Viewer


@dataclass(frozen=True, slots=True)
class Ticked:
    items: Sequence[Item]
    containers: Sequence[Thread | Block]

    @property
    def ids(self) -> list[str]:
        return [*(one.id for one in self.containers), *(one.id for one in self.items)]

    @property
    def noun(self) -> str:
        if not self.containers:
            return self.items[0].type
        return "thread" if isinstance(self.containers[0], Thread) else "block"


def select(viewer: Viewer, ids: Sequence[str]) -> Ticked:
    """Memories, turns, threads and blocks by id. All must exist."""
    if not ids:
        raise InvalidInput("nothing is selected; tick at least one memory")
    with viewer.service.read(viewer.everything) as store:
        wanted = {id for id in ids if id.startswith(("h_", "b_"))}
        containers = [one for one in store.containers() if one.id in wanted] if wanted else []
        if len(containers) < len(wanted):
            raise NotFound("that doesn't exist; it may have been forgotten")
        return Ticked(require_items(store, [id for id in ids if id not in wanted]), containers)


def preview(viewer: Viewer, selection: Ticked) -> dict[str, Forgotten]:
    """One plan for all that is private, and one for each team, by its project's id."""
    viewer.require_writer()
    chosen = [(item.id, item.scope, item.author) for item in selection.items]
    chosen += [(one.id, one.scope, viewer.caller.user) for one in selection.containers]
    groups: dict[str, list[str]] = {}
    for id, scope, author in chosen:
        project = viewer.project_of(scope) if scope.shared else None
        group = project.id if project else ""
        if not may_remove(eraser_for(viewer, group).access, scope, author):
            raise Refused(
                "only its author or an admin can erase what is shared, so nothing was erased"
            )
        groups.setdefault(group, []).append(id)
    plans = {}
    for group, ids in groups.items():
        eraser = eraser_for(viewer, group)
        with viewer.service.read(eraser.access) as store:
            wanted, _ = by_ids(store, ids)
        plans[group] = eraser.preview(wanted)
    return plans


def eraser_for(viewer: Viewer, group: str) -> Eraser:
    access = viewer.assistant(viewer.project(group)) if group else viewer.private
    return Eraser(viewer.service, access, by_person=True)


def derived_in(viewer: Viewer, plans: Iterable[Forgotten]) -> dict[str, Item]:
    """In full, since a plan's own quote doesn't say that one is pinned."""
    with viewer.service.read(viewer.everything) as store:
        return store.items.get(id for plan in plans for id in plan.derived or ())


def surviving(viewer: Viewer, selection: Ticked) -> int:
    """How many are still there, having changed after their preview."""
    with viewer.service.read(viewer.everything) as store:
        containers = {one.id for one in store.containers()} if selection.containers else set()
        return len(store.items.get(selection.ids)) + len(containers.intersection(selection.ids))


def block_labels(viewer: Viewer) -> dict[str, str]:
    with viewer.service.read(viewer.everything) as store:
        return {block.id: block.label for block in store.blocks.all()}
