"""Reading the audit log."""

from keepwell.domain import Action
from keepwell.service.arguments import instant
from keepwell.service.caller import Caller, owner_access
from keepwell.service.results import Data, Result, stamp
from keepwell.service.runtime import Service
from keepwell.storage.stores.audit import AuditFilter
from keepwell.text import framing
from keepwell.text.budget import shorten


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


def audit_log(
    service: Service, caller: Caller, limit: int, since: str | None, id: str | None
) -> Audit:
    zone = service.settings.zone
    service.flush_reads()
    with service.read(owner_access(service.database, caller)) as store:
        names = {project.id: project.name for project in store.projects.all()}
        filter = AuditFilter(id=id, since=instant("since", since, zone))
        entries = store.audit.entries(filter, limit)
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
            for _, entry in entries
        ]
    )
