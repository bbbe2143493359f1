"""The routes, and what stands in front of them."""

from collections.abc import Iterator
from contextlib import contextmanager

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import RequestBodyLimitMiddleware
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route, request_response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from keepwell.server import dashboard
from keepwell.server.app import build_server
from keepwell.server.http.authentication import (
    METADATA_PATH,
    BearerAuthentication,
    TokenIdentity,
    base_url,
    noting_refused_writes,
)
from keepwell.server.http.guard import Guard
from keepwell.server.http.health import Health
from keepwell.server.http.metrics import Metrics
from keepwell.server.http.oauth import OAuth
from keepwell.server.http.rate_limit import RateLimit
from keepwell.server.http.request_log import RequestLog
from keepwell.server.identity import Context
from keepwell.service.runtime import Service
from keepwell.settings import Settings
from keepwell.text.surrogates import mend_surrogates

MAX_BODY = 32 * 1024 * 1024
"""Room for the most text that `record` takes, with every character escaped."""


def build_app(service: Service, *, host: str, port: int) -> Starlette:
    """`host` and `port` are where it will listen. Its lifespan runs the background loops."""
    policy, metrics, health = service.settings.http, Metrics(service), Health(service)
    oauth = OAuth(policy.oauth, policy.public_url, service.clock) if policy.oauth else None

    @contextmanager
    def observe(context: Context, type: str, name: str) -> Iterator[None]:
        with metrics.observe(context, type, name), noting_refused_writes(context, type, name):
            yield

    server = build_server(service, TokenIdentity(), worker=policy.worker, observe=observe)
    # No tool reports progress, and a plain answer passes through any proxy.
    transport = StreamableHTTPSessionManager(
        server, stateless=True, json_response=True, max_request_body_size=MAX_BODY
    )
    mcp = RequestBodyLimitMiddleware(_mending(transport.handle_request), MAX_BODY)
    rate = RateLimit(policy.requests_per_minute, service.clock)
    routes: list[BaseRoute] = [
        Route(
            "/mcp", _for_pages(service.settings, BearerAuthentication(mcp, service, oauth, rate))
        ),
        Route("/healthz", health.alive),
        Route("/readyz", health.ready),
        Route("/metrics", metrics.page),
        *(_metadata_routes(service.settings, oauth) if oauth else ()),
        *dashboard.routes(service, rate.take),
    ]
    app = Starlette(
        routes=routes,
        middleware=[Middleware(RequestLog, metrics), Middleware(Guard, policy, host)],
        exception_handlers={404: dashboard.not_found},
        lifespan=lambda _: transport.run(),
    )
    app.state.health = health
    app.state.address = (host, port)
    return app


def _mending(app: ASGIApp) -> ASGIApp:
    """The body must come in one piece, as it does from the limit on its size."""

    async def mended(scope: Scope, receive: Receive, send: Send) -> None:
        async def receive_mended() -> Message:
            message = await receive()
            if body := message.get("body"):
                message["body"] = mend_surrogates(body.decode("latin-1")).encode("latin-1")
            return message

        await app(scope, receive_mended, send)

    return mended


def _metadata_routes(settings: Settings, oauth: OAuth) -> list[Route]:
    async def metadata(request: Request) -> Response:
        return JSONResponse(oauth.metadata(f"{base_url(settings, request)}/mcp"))

    page = _for_pages(settings, request_response(metadata))
    paths = (f"{METADATA_PATH}/mcp", METADATA_PATH)
    return [Route(path, page, methods=("GET", "OPTIONS")) for path in paths]


def _for_pages(settings: Settings, app: ASGIApp) -> ASGIApp:
    """Lets a client in a page of an allowed origin read the answers. Never with cookies."""
    return CORSMiddleware(
        app,
        allow_origins=settings.http.allowed_origins,
        allow_methods=("GET", "POST"),
        allow_headers=("*",),
        expose_headers=("WWW-Authenticate", "Retry-After"),
    )
