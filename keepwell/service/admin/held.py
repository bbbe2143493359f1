"""Listing, releasing and erasing what waits for the person's approval."""

from dataclasses import replace

from keepwell.domain import Filter, Item, Memory, NotFound
from keepwell.policies.access import may_replace
from keepwell.policies.erasure.plan import Selection
from keepwell.policies.supersession import refreshed
from keepwell.service.caller import Caller, owner_access
from keepwell.service.forgetting.eraser import Eraser
from keepwell.service.forgetting.reply import Forgotten
from keepwell.service.results import ItemView, Result, framed, item_fields, optional
from keepwell.service.runtime import Service
from keepwell.service.write import placing
from keepwell.service.write.judging import judge_stored
from keepwell.service.write.retry import retried
from keepwell.storage.database import Store

_HELD = Filter(types=("memory", "turn"), statuses=("held",))


class HeldView(ItemView):
    reason: str
    project: str | None = optional()
    replaces: list[str] | None = optional()
    """What it supersedes if it is released."""

    def details(self) -> list[str]:
        project = [f"project {self.project}"] if self.project else []
        replaces = [f"would supersede {' '.join(self.replaces)}"] if self.replaces else []
        return [*super().details(), *project, *replaces, f"held: {self.reason}"]


class Held(Result):
    held: list[HeldView]
    total: int

    def lines(self) -> list[str]:
        return framed(self.held, "Nothing is held.")


class Released(Result):
    released: list[str]
    superseded: list[str]

    def lines(self) -> list[str]:
        named = {"Released": self.released, "Superseded": self.superseded}
        return [f"{name} {', '.join(ids)}." for name, ids in named.items() if ids]


def held(service: Service, caller: Caller, limit: int) -> Held:
    """Shown whole, since the person must be able to read all that they release."""
    with service.read(owner_access(service.database, caller, teams=True)) as store:
        names = {project.id: project.name for project in store.projects.all()}
        views = [
            HeldView(
                **item_fields(item, service.settings.zone),
                agent=item.agent,
                reason=item.held or "",
                project=names.get(item.scope.project),
                replaces=[old.id for old in to_replace(store, item)],
            )
            for item in store.items.page(_HELD, limit)
        ]
        total = store.items.count(_HELD)
    advice = f"{len(views)} of {total}. Use `keepwell held release ID` or `keepwell held erase ID`."
    return Held(held=views, total=total, notice=advice if views else None)


@retried
def release(service: Service, caller: Caller, ids: list[str]) -> Released:
    """A released memory takes its place as if it were stored now, and may supersede others."""
    access = owner_access(service.database, caller, teams=True)
    superseded: list[str] = []
    with service.write(access) as store:
        for id in dict.fromkeys(ids):
            item = store.items.get([id]).get(id)
            if item is None or not item.held:
                raise NotFound(f"nothing held has the id {id!r}; `keepwell held` lists them")
            item = replace(item, held=None)
            if isinstance(item, Memory):
                item = replace(item, confidence=None)  # the person has vouched for it
                item = service.settings.decay.applied(refreshed(item, store.now))
                placed = placing.place(store, placing.save(store, item), to_replace(store, item))
                store.links.drop_deferred(item)
                superseded += [old.id for old in placed.closed]
                store.jobs.add("judge", item)
            else:
                store.item_writes.save(item)
                store.jobs.add("extract", item)
        store.controls.audit("release", ids)
    for id in dict.fromkeys(ids):
        if placement := judge_stored(service, access, id, may_retire=True):
            superseded += [old.id for old in placement.closed]
    service.work_due.set()
    return Released(released=ids, superseded=superseded)


def to_replace(store: Store, held: Item) -> list[Memory]:
    """What it was sent to supersede, as far as that is still there."""
    named = store.items.get(store.links.deferred(held)).values()
    return [old for old in named if isinstance(old, Memory) and may_replace(held.scope, old)]


def erase_held(service: Service, caller: Caller, ids: list[str]) -> Forgotten:
    access = owner_access(service.database, caller, teams=True)
    with service.read(access) as store:
        waiting = {item.id for item in store.items.get(ids).values() if item.held}
    if missing := [id for id in ids if id not in waiting]:
        raise NotFound(f"nothing held has the id {missing[0]!r}; `keepwell held` lists them")
    return Eraser(service, access, by_person=True).erase(Selection(ids))
