"""The person's own controls. No tool reaches these."""

from dataclasses import replace

from keepwell.domain import Action, Filter, Memory, NotFound, Project
from keepwell.policies import framing
from keepwell.retrieval.budget import shorten
from keepwell.service import reconcile
from keepwell.service.arguments import instant
from keepwell.service.caller import Caller, owner_access
from keepwell.service.core import Service
from keepwell.service.forget import Forgotten, all_ids, erase, finished, preview, redeem
from keepwell.service.indexing import describe_stored
from keepwell.service.results import Data, ItemView, Result, framed, item_fields, optional, stamp

_HELD = Filter(types=("memory", "turn"), statuses=("held",))


class HeldView(ItemView):
    reason: str
    project: str | None = optional()

    def details(self) -> list[str]:
        project = [f"project {self.project}"] if self.project else []
        return [*super().details(), *project, f"held: {self.reason}"]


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


class AuditView(Data):
    at: str
    user: str
    agent: str
    action: Action
    project: str | None
    ids: list[str]

    def line(self) -> str:
        who = f"{self.user} via {framing.quote(self.agent)}"
        where = f" in {self.project}" if self.project else ""
        return f"{self.at} {who}{where}: {self.action} {shorten(' '.join(self.ids), 300)}".rstrip()


class Audit(Result):
    entries: list[AuditView]

    def lines(self) -> list[str]:
        return [entry.line() for entry in self.entries] or ["No entries."]


def held(service: Service, caller: Caller, limit: int) -> Held:
    """Shown whole, since the person must be able to read all that they release."""
    with service.read(owner_access(service, caller, teams=True)) as store:
        names = {project.id: project.name for project in store.projects.all()}
        views = [
            HeldView(
                **item_fields(item, service.settings.zone),
                agent=item.agent,
                reason=item.held or "",
                project=names.get(item.scope.project),
            )
            for item in store.items.page(_HELD, limit)
        ]
        total = store.items.count(_HELD)
    advice = f"{len(views)} of {total}. Use `keepwell held release ID` or `keepwell held erase ID`."
    return Held(held=views, total=total, notice=advice if views else None)


def release(service: Service, caller: Caller, ids: list[str]) -> Released:
    """A released memory takes its place as if it were stored now, and may supersede others."""
    access = owner_access(service, caller, teams=True)
    superseded: list[str] = []
    with service.write(access) as store:
        for id in dict.fromkeys(ids):
            item = store.items.get([id]).get(id)
            if item is None or not item.held:
                raise NotFound(f"nothing held has the id {id!r}; `keepwell held` lists them")
            item = replace(item, held=None)
            if isinstance(item, Memory):
                item = replace(item, confidence=None)  # the person has vouched for it
                item = reconcile.with_decay(service.settings, reconcile.refreshed(item, store.now))
                near = reconcile.neighbours(
                    store, service.settings, item, describe_stored(service, store, item)
                )
                arranged = reconcile.arrange(store, item, near, exact_start=True)
                item = reconcile.save(store, arranged.memory)
                superseded += reconcile.close(store, arranged.closed)
                reconcile.raise_doubts(store, item, [n for n in near if n.verdict != "supersedes"])
            else:
                store.items.save(item)
                store.chores.add("extract", item)
        store.controls.audit("release", ids)
    service.work_due.set()
    return Released(released=ids, superseded=superseded)


def erase_held(service: Service, caller: Caller, ids: list[str]) -> Forgotten:
    with service.write(owner_access(service, caller, teams=True)) as store:
        waiting = {item.id for item in store.items.get(ids).values() if item.held}
        if missing := [id for id in ids if id not in waiting]:
            raise NotFound(f"nothing held has the id {missing[0]!r}; `keepwell held` lists them")
        result = erase(service, store, ids)
    return finished(service, result)


def audit(service: Service, caller: Caller, limit: int, since: str | None, id: str | None) -> Audit:
    zone = service.settings.zone
    service.flush_reads()
    with service.read(owner_access(service, caller)) as store:
        names = {project.id: project.name for project in store.projects.all()}
        entries = store.controls.audit_log(limit, instant("since", since, zone), id)
    return Audit(
        entries=[
            AuditView(
                at=stamp(entry.at, zone),
                user=entry.user,
                agent=entry.agent,
                action=entry.action,
                project=names.get(entry.project, entry.project or None),
                ids=list(entry.ids),
            )
            for entry in entries
        ]
    )


def set_paused(service: Service, caller: Caller, paused: bool) -> None:
    with service.write(owner_access(service, caller)) as store:
        store.controls.set_paused(paused)
        store.controls.audit("pause" if paused else "resume")


def erase_all(
    service: Service, caller: Caller, project: Project | None, confirm: str | None
) -> Forgotten:
    """Previews, then erases, a whole project or all that the user has, every agent's included."""
    access = owner_access(service, caller, *([project] if project else []))
    with service.write(access) as store:
        projects = [project] if project else store.projects.all()
        if confirm is None:
            return preview(service, store, all_ids(store) + [one.id for one in projects])
        ids = redeem(store, confirm)
        result = erase(service, store, [id for id in ids if not id.startswith("p_")])
        store.tombstones.clear()  # nothing is left to know, not even what was forgotten
        # What was stored after the preview stays, and so does its project.
        emptied = [
            one
            for one in projects
            if one.id in ids and not one.membership and store.projects.is_empty(one)
        ]
        for one in emptied:
            store.projects.remove(one)
    return finished(service, result.model_copy(update={"erasure": "pending"}))
