"""Every address that the dashboard answers."""

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from keepwell.server.dashboard import assets
from keepwell.server.dashboard.authentication import Page, SessionAuthentication, Throttle
from keepwell.server.dashboard.pages import (
    actions,
    blocks,
    briefing,
    data,
    forgetting,
    graph,
    history,
    inbox,
    inspector,
    memories,
    memory,
    threads,
    transfer,
)
from keepwell.server.dashboard.rendering import problem_page, protected
from keepwell.server.dashboard.signin import SignIn, sign_out
from keepwell.service.runtime import Service

PAGES = (
    Page("GET", "/", memories.show),
    Page("POST", "/search", memories.ask),
    Page("POST", "/memories/act", actions.act),
    Page("POST", "/memories/forget", forgetting.forget),
    Page("GET", "/memories/new", memory.blank),
    Page("POST", "/memories/new", memory.add),
    Page("GET", "/memories/{id}", memory.show),
    Page("POST", "/memories/{id}", memory.save),
    Page("GET", "/briefing", briefing.show),
    Page("POST", "/briefing", blocks.save),
    Page("GET", "/blocks/{id}", blocks.history),
    Page("POST", "/blocks/{id}", blocks.restore),
    Page("GET", "/inbox", inbox.show),
    Page("POST", "/inbox/held", inbox.decide),
    Page("POST", "/inbox/settle", inbox.settle),
    Page("GET", "/inspector", inspector.search),
    Page("GET", "/inspector/gate", inspector.gate),
    Page("POST", "/inspector/gate", inspector.gate),
    Page("GET", "/timeline", history.timeline),
    Page("GET", "/graph", graph.show),
    Page("GET", "/graph/names", graph.index),
    Page("GET", "/threads", threads.index),
    Page("GET", "/threads/{id}", threads.show),
    Page("POST", "/threads/{id}", threads.save_summary),
    Page("GET", "/audit", history.audit),
    Page("GET", "/data", data.show),
    Page("POST", "/data/import", transfer.upload, upload_limit=transfer.MAX_UPLOAD),
    Page("POST", "/data/export", transfer.download),
    Page("POST", "/data/pause", data.pause),
    Page("POST", "/data/erase", data.erase),
    Page("POST", "/sign-out", sign_out),
)


def routes(service: Service, throttle: Throttle) -> list[BaseRoute]:
    """To be mounted at the root, behind a check of Host and Origin."""
    authentication, sign_in = SessionAuthentication(service, throttle), SignIn(service)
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
