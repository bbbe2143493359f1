"""Pages that look back: the timeline, threads and the audit log."""

from starlette.responses import Response

from keepwell.server.dashboard.visit import Visit
from keepwell.service.views.audit import ACTIONS, QUOTED_IN_AN_ENTRY, Trail, trail
from keepwell.service.views.threads import conversation, thread_page
from keepwell.service.views.timeline import changes


def timeline(visit: Visit) -> Response:
    page = changes(visit.viewer, visit.given("project"), visit.given("cursor"))
    return visit.render("timeline.html", page=page, now=visit.service.clock())


def threads(visit: Visit) -> Response:
    page = thread_page(visit.viewer, visit.given("project"), visit.given("cursor"))
    return visit.render("threads.html", page=page)


def thread(visit: Visit) -> Response:
    id = visit.request.path_params["id"]
    found = conversation(visit.viewer, id, visit.given("cursor"))
    return visit.render("thread.html", conversation=found)


def audit(visit: Visit) -> Response:
    request = Trail.parse({name: visit.given(name) for name in ("action", "id", "cursor")})
    return visit.render(
        "audit.html",
        page=trail(visit.viewer, request),
        actions=ACTIONS,
        quoted=QUOTED_IN_AN_ENTRY,
        names={project.id: project.name for project in visit.viewer.projects},
    )
