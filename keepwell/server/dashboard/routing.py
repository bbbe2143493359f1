"""Every address that the dashboard answers."""

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from keepwell.server.dashboard import assets
from keepwell.server.dashboard.authentication import Page, SessionAuthentication
from keepwell.server.dashboard.pages import (
    briefing,
    data,
    graph,
    history,
    inbox,
    inspector,
    transfer,
)
from keepwell.server.dashboard.pages import memories as listing
from keepwell.server.dashboard.pages import memory as editing
from keepwell.server.dashboard.rendering import problem_page, protected
from keepwell.server.dashboard.signin import SignIn, sign_out
from keepwell.service.runtime import Service

PAGES = (
    Page("GET", "/", listing.show),
    Page("POST", "/search", listing.ask),
    Page("POST", "/memories/act", listing.act),
    Page("POST", "/memories/forget", listing.forget),
    Page("GET", "/memories/new", editing.blank),
    Page("POST", "/memories/new", editing.add),
    Page("GET", "/memories/{id}", editing.show),
    Page("POST", "/memories/{id}", editing.save),
    Page("GET", "/briefing", briefing.show),
    Page("POST", "/briefing", briefing.save_block),
    Page("GET", "/inbox", inbox.show),
    Page("POST", "/inbox/held", inbox.decide),
    Page("POST", "/inbox/settle", inbox.settle),
    Page("GET", "/inspector", inspector.search),
    Page("GET", "/inspector/gate", inspector.gate),
    Page("POST", "/inspector/gate", inspector.gate),
    Page("GET", "/timeline", history.timeline),
    Page("GET", "/graph", graph.show),
    Page("GET", "/threads", history.threads),
    Page("GET", "/threads/{id}", history.thread),
    Page("GET", "/audit", history.audit),
    Page("GET", "/data", data.show),
    Page("POST", "/data/import", transfer.upload, upload_limit=transfer.MAX_UPLOAD),
    Page("POST", "/data/export", transfer.download),
    Page("POST", "/data/pause", data.pause),
    Page("POST", "/data/erase", data.erase),
    Page("POST", "/sign-out", sign_out),
)


def routes(service: Service) -> list[BaseRoute]:
    """To be mounted at the root, behind a check of Host and Origin."""
    authentication, sign_in = SessionAuthentication(service), SignIn(service)
    return [
        Route("/static/{version}/{name:path}", assets.serve),
        Route("/sign-in", sign_in.by_link, methods=["GET"]),
        Route("/sign-in", sign_in.by_form, methods=["POST"]),
        *(Route(page.path, authentication.endpoint(page), methods=[page.method]) for page in PAGES),
    ]


def not_found(request: Request, error: Exception) -> Response:
    """A page for a browser, and two words for any other client."""
    if "text/html" not in request.headers.get("accept", ""):
        return PlainTextResponse("Not Found", 404)
    return protected(problem_page("there is no page at that address", 404))
