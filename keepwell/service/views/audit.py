"""Who read or changed what."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from keepwell.domain import DASHBOARD_AGENT, Action, AuditEntry, Item
from keepwell.service.arguments import Arguments, Name
from keepwell.service.caller import owner_access
from keepwell.service.paging import SIZE, number, paged, position
from keepwell.service.views.viewer import Viewer
from keepwell.storage.stores.audit import AuditFilter

QUOTED_IN_AN_ENTRY = 3
ACTIONS: tuple[Action, ...] = get_args(Action)


class AuditQuery(Arguments):
    action: Action | Literal["changes", "all"] = "changes"
    agent: Name | None = None
    id: Name | None = None
    cursor: Name | None = None


@dataclass(frozen=True, slots=True)
class AuditPage:
    entries: Sequence[AuditEntry]
    cursor: str | None
    agents: Sequence[str]
    items: Mapping[str, Item]
    """The one that was asked about, or else the first few of each entry, where they still exist."""
    names: Mapping[str, str]
    """Likewise, of threads and blocks."""
    held: Collection[str]


def audit_page(viewer: Viewer, request: AuditQuery) -> AuditPage:
    """What the person looked at here is left out, unless the dashboard is the agent asked for."""
    service, action, after = viewer.service, request.action, position(request.cursor)
    owner_access(service.database, viewer.caller)  # the log spans every project
    wanted = [one for one in ACTIONS if action == one or (action == "changes" and one != "read")]
    filter = AuditFilter(
        id=request.id,
        actions=wanted,
        agent=request.agent,
        own_views=request.agent == DASHBOARD_AGENT,
    )
    service.flush_reads()
    with service.read(viewer.everything) as store:
        found = store.audit.entries(filter, SIZE + 1, after and (after[0], number(after[1])))
        page = paged(found, lambda row: (row[1].at, row[0]))
        entries = [entry for _, entry in page.entries]
        quoted = {id for entry in entries for id in entry.ids[:QUOTED_IN_AN_ENTRY]}
        ids = {request.id} if request.id else quoted
        items, agents = store.items.get(ids), store.audit.agents()
        names = store.overview.thread_names(ids) | {b.id: b.label for b in store.blocks.all()}
    shown = {id: one for id, one in items.items() if not one.held}
    return AuditPage(entries, page.cursor, agents, shown, names, items.keys() - shown.keys())
