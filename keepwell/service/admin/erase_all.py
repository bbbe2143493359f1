"""Erasing a whole project, or all that a user has."""

from dataclasses import replace

from keepwell.domain import Project
from keepwell.policies.erasure.plan import Selection
from keepwell.service.caller import Caller, owner_access
from keepwell.service.forgetting.eraser import Eraser
from keepwell.service.forgetting.reply import Forgotten
from keepwell.service.runtime import Service
from keepwell.service.tools.forget import all_ids
from keepwell.storage.database import Store


def erase_all(
    service: Service, caller: Caller, project: Project | None, confirm: str | None
) -> Forgotten:
    """Previews, then erases, a whole project or all that the user has, every agent's included."""
    access = replace(owner_access(service.database, caller), project=project)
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
