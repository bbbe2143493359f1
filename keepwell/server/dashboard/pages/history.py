"""Pages that look back: the timeline and the audit log."""

from starlette.responses import Response

from keepwell.server.dashboard.visit import Visit
from keepwell.service.views.audit import ACTIONS, QUOTED_IN_AN_ENTRY, AuditQuery, audit_page
from keepwell.service.views.timeline import changes, coming_up


def timeline(visit: Visit) -> Response:
    viewer, project, cursor = visit.viewer, visit.given("project"), visit.given("cursor")
    return visit.render(
        "timeline.html",
        page=changes(viewer, project, cursor, additions=visit.given("show") != "changes"),
        coming=[] if cursor else coming_up(viewer, project),
        now=visit.service.clock(),
    )


def audit(visit: Visit) -> Response:
    request = AuditQuery.parse({name: visit.given(name) for name in AuditQuery.model_fields})
    return visit.render(
        "audit.html",
        page=audit_page(visit.viewer, request),
        about=request.id,
        actions=ACTIONS,
        quoted=QUOTED_IN_AN_ENTRY,
        projects={project.id: project.name for project in visit.viewer.projects},
    )
