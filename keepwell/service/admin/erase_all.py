"""Erasing a whole project, or all that a user has."""

from dataclasses import replace

from keepwell.domain import Project
from keepwell.policies.erasure.plan import Selection
from keepwell.service.caller import Caller, owner_access
from keepwell.service.forgetting.eraser import Eraser
from keepwell.service.forgetting.reply import Forgotten
from keepwell.service.results import notices, optional
from keepwell.service.runtime import Service
from keepwell.service.tools.forget import all_ids
from keepwell.storage.database import Store


class Erased(Forgotten):
    left: int | None = optional()
    """How many memories, turns and blocks were stored or changed after the preview, and stay."""
    tokens: list[str] | None = optional()
    """The API tokens that lose a project that they are limited to; in a preview, that would."""


def erase_all(
    service: Service, caller: Caller, project: Project | None, confirm: str | None
) -> Erased:
    """Previews, then erases, a whole project or all that the user has, every agent's included."""
    access = replace(owner_access(service.database, caller), project=project)
    eraser = Eraser(service, access, by_person=True)
    scopes = [scope for scope in access.readable if not project or scope.project == project.id]
    whole = project.id if project else "everything"
    removed: list[Project] = []
    left: list[str] = []

    def going(store: Store) -> list[Project]:
        """A team's project stays, with all that is shared in it."""
        return [
            one for one in store.projects.all() if project in (None, one) and not one.membership
        ]

    def tidy(store: Store, selection: Selection) -> None:
        if selection.whole != whole:
            return  # the token is for what resembled it, or for another preview
        store.tombstones.clear(scopes)  # nothing is left to know, not even what was forgotten
        store.controls.withdraw()
        store.erasure.note()
        # What was stored after the preview stays, and so does its project.
        ids = all_ids(store, scopes)
        left[:] = [id for id in ids if not id.startswith("h_")] or ids  # a summary may be alone
        removed[:] = filter(store.projects.is_empty, going(store))
        for one in removed:
            store.projects.remove(one)

    with service.database.tokens() as credentials:
        known = credentials.api_tokens(caller.user)
    if confirm:
        result = eraser.confirm(confirm, then=tidy)
    else:
        with service.read(access) as store:
            ids, removed = all_ids(store, scopes), going(store)
            anything = ids or removed or (not project and store.tombstones.any())
        if anything:
            result = eraser.preview(Selection(ids, kind="container", whole=whole))
        else:
            result = eraser.finished(Forgotten(notice="Nothing matches."))
    gone = {one.id for one in removed}
    tokens = [token.id for token in known if gone.intersection(token.projects or ())]
    notice = notices(
        result.notice,
        f"{len(left)} stored or changed after the preview stayed." if left else None,
        f"Tokens stop working for the erased projects: {', '.join(tokens)}." if tokens else None,
    )
    return Erased(**dict(result) | {"notice": notice}, left=len(left) or None, tokens=tokens)
