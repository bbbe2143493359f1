"""Who read or changed what."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from keepwell.domain import Action, AuditEntry, Item
from keepwell.service.arguments import Arguments, Name
from keepwell.service.caller import owner_access
from keepwell.service.paging import SIZE, number, paged, position
from keepwell.service.views.viewer import Viewer
from keepwell.storage.stores.audit import AuditFilter

QUOTED_IN_AN_ENTRY = 3
ACTIONS: tuple[Action, ...] = get_args(Action)


class Trail(Arguments):
    action: Action | Literal["changes", "all"] = "changes"
    id: Name | None = None
    cursor: Name | None = None


@dataclass(frozen=True, slots=True)
class AuditPage:
    entries: Sequence[AuditEntry]
    cursor: str | None
    items: Mapping[str, Item]
    """The first few that each entry names, where they still exist."""
    threads: Mapping[str, str]
    """Likewise, by name."""
    held: Collection[str]


def trail(viewer: Viewer, request: Trail) -> AuditPage:
    service, action, after = viewer.service, request.action, position(request.cursor)
    owner_access(
        service.database, viewer.caller
    )  # the log spans every project, so a limited token can't
    actions = [one for one in ACTIONS if action in (one, "all")]
    if action == "changes":
        actions = [one for one in ACTIONS if one != "read"]
    service.flush_reads()
    with service.read(viewer.everything) as store:
        start = (after[0], number(after[1])) if after else None
        found = store.audit.entries(AuditFilter(id=request.id, actions=actions), SIZE + 1, start)
        page = paged(found, lambda row: (row[1].at, row[0]))
        entries = [entry for _, entry in page.entries]
        ids = {id for entry in entries for id in entry.ids[:QUOTED_IN_AN_ENTRY]}
        items, names = store.items.get(ids), store.overview.thread_names(ids)
    shown = {id: one for id, one in items.items() if not one.held}
    return AuditPage(entries, page.cursor, shown, names, items.keys() - shown.keys())
