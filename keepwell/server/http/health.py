"""What a supervisor or a load balancer asks. It needs no token, so it tells no causes."""

import logging

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from keepwell.domain import StoreError
from keepwell.service.runtime import Service

log = logging.getLogger(__name__)


class Health:
    def __init__(self, service: Service) -> None:
        self._service = service
        self.stopping = False

    async def alive(self, _: Request) -> Response:
        return JSONResponse({"status": "ok"})

    def ready(self, _: Request) -> Response:
        """A model that failed doesn't hold a replica back: keywords still work, and say so."""
        encoder = self._service.encoder
        model = "ready" if encoder.get() else "failed" if encoder.problem else "loading"
        store = self._store()
        ready = store == "ok" and model != "loading" and not self.stopping
        status = "ready" if ready else "stopping" if self.stopping else "not ready"
        return JSONResponse(
            {"status": status, "store": store, "model": model}, 200 if ready else 503
        )

    def _store(self) -> str:
        try:
            with self._service.database.workload():
                return "ok"
        except StoreError as error:
            log.warning("Not ready: %s", error)
            return "unavailable"
