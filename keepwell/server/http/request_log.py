"""Counts and logs each request. Of what the client sent, only a known method is kept."""

import logging
import time
from http import HTTPMethod

from starlette.requests import ClientDisconnect
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from keepwell.server.http.metrics import CALL, Metrics
from keepwell.service.logs import REQUEST_LOG, log_crash

POLLED = ("/healthz", "/readyz", "/metrics")
CLIENT_LEFT = 499

log = logging.getLogger(REQUEST_LOG)


class RequestLog:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), None

        async def watched(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
            await send(message)

        try:
            await self._app(scope, receive, watched)
        except ClientDisconnect:
            pass
        except Exception as error:  # noqa: BLE001
            # Left to uvicorn, the exception's message would be logged, and it may quote a memory.
            log_crash(log, "A request", error)
            if status is None:
                failure = PlainTextResponse("the request failed; see the server's log\n", 500)
                await failure(scope, receive, watched)
        finally:
            self._finished(scope, status or CLIENT_LEFT, time.perf_counter() - started)
        return None

    def _finished(self, scope: Scope, status: int, seconds: float) -> None:
        route = getattr(scope.get("route"), "path", "none")  # the pattern, never the path itself
        self._metrics.requests.labels(route, status).observe(seconds)
        if route in POLLED and status == 200:
            return
        fields = {
            "method": scope["method"] if scope["method"] in HTTPMethod.__members__ else "other",
            "route": route,
            "status": status,
            "ms": round(seconds * 1000, 1),
            **scope.get(CALL, {}),
        }
        log.info("request", extra={"fields": fields})
