"""The person's own controls. No tool reaches these."""

from dataclasses import replace

from keepwell.domain import Action, Filter, Memory, NotFound, Project
from keepwell.policies import framing
from keepwell.retrieval.budget import shorten
from keepwell.service import reconcile
from keepwell.service.arguments import instant
from keepwell.service.caller import Caller, owner_access
from keepwell.service.core import Service
from keepwell.service.forget import all_ids
from keepwell.service.forgetting.eraser import Eraser
from keepwell.service.forgetting.plan import Selection
from keepwell.service.forgetting.reply import Forgotten
from keepwell.service.indexing import describe_stored
from keepwell.service.results import Data, ItemView, Result, framed, item_fields, optional, stamp
from keepwell.storage.database import Store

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
    access = owner_access(service, caller, teams=True)
    with service.read(access) as store:
        waiting = {item.id for item in store.items.get(ids).values() if item.held}
    if missing := [id for id in ids if id not in waiting]:
        raise NotFound(f"nothing held has the id {missing[0]!r}; `keepwell held` lists them")
    return Eraser(service, access, by_person=True).erase(Selection(ids))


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
    access = replace(owner_access(service, caller), project=project)
    eraser = Eraser(service, access, by_person=True)
    scopes = [scope for scope in access.readable if not project or scope.project == project.id]

    def tidy(store: Store, selection: Selection) -> None:
        if selection.whole != (project.id if project else "everything"):
            return  # the token is for what resembled it, or for another preview
        store.tombstones.clear(scopes)  # nothing is left to know, not even what was forgotten
        store.controls.withdraw()
        store.erasure.note()
        # What was stored after the preview stays, and so does its project.
        for one in [project] if project else store.projects.all():
            if not one.membership and store.projects.is_empty(one):
                store.projects.remove(one)

    if confirm:
        return eraser.confirm(confirm, then=tidy)
    with service.read(access) as store:
        ids = all_ids(store, scopes)
        if not (ids or project or store.projects.all() or store.tombstones.any()):
            return eraser.finished(Forgotten(notice="Nothing matches."))
    whole = project.id if project else "everything"
    return eraser.preview(Selection(ids, kind="container", whole=whole))
