"""Pages that look back: the timeline, threads and the audit log."""

from starlette.responses import Response

from keepwell.server.dashboard.visit import Visit
from keepwell.service import chronicle


def timeline(visit: Visit) -> Response:
    page = chronicle.changes(visit.vantage, visit.given("project"), visit.given("cursor"))
    return visit.render("timeline.html", page=page, now=visit.service.clock())


def threads(visit: Visit) -> Response:
    page = chronicle.threads(visit.vantage, visit.given("project"), visit.given("cursor"))
    return visit.render("threads.html", page=page)


def thread(visit: Visit) -> Response:
    id = visit.request.path_params["id"]
    found = chronicle.conversation(visit.vantage, id, visit.given("cursor"))
    return visit.render("thread.html", conversation=found)


def audit(visit: Visit) -> Response:
    request = chronicle.Trail.parse(
        {name: visit.given(name) for name in ("action", "id", "cursor")}
    )
    return visit.render(
        "audit.html",
        page=chronicle.trail(visit.vantage, request),
        actions=chronicle.ACTIONS,
        quoted=chronicle.QUOTED_IN_AN_ENTRY,
        names={project.id: project.name for project in visit.vantage.projects},
    )
