"""Prometheus metrics. Every label's values come from this code, and none from a request."""

import logging
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from keepwell.domain import InvalidInput, NotFound, Refused, StoreError
from keepwell.server.http.authentication import bearer
from keepwell.server.identity import Context
from keepwell.service import timing
from keepwell.service.runtime import Service

CALL = "keepwell.call"
"""Where a request's scope keeps what it ran, for its line in the log."""
BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)

log = logging.getLogger(__name__)


class Metrics:
    def __init__(self, service: Service) -> None:
        self._token = service.settings.http.metrics_token
        self._registry = CollectorRegistry()
        self._registry.register(_Backlog(service))
        ProcessCollector(registry=self._registry)
        self.requests = self._seconds("request", "HTTP requests", "route", "status")
        self._calls = self._seconds("call", "Tools and resources", "type", "name", "outcome")
        self._stages = self._seconds("stage", "Stages within a call", "type", "name", "stage")

    @contextmanager
    def observe(self, context: Context, type: str, name: str) -> Iterator[None]:
        started, outcome = time.perf_counter(), "failed"
        with timing.collect() as stages:
            try:
                yield
                outcome = "ok"
            except (InvalidInput, NotFound, Refused):
                outcome = "refused"
                raise
            finally:
                self._calls.labels(type, name, outcome).observe(time.perf_counter() - started)
                for stage, seconds in stages.items():
                    self._stages.labels(type, name, stage).observe(seconds)
                if context.request is not None:
                    context.request.scope[CALL] = {type: name, "outcome": outcome}

    def page(self, request: Request) -> Response:
        """Its token is a setting and not a row, so that it still works when the store is down."""
        if not self._token or not secrets.compare_digest(
            bearer(request).encode(), self._token.encode()
        ):
            return PlainTextResponse(
                "metrics need their own token; set metrics_token under [http] in config.toml, "
                "and send it as `Authorization: Bearer TOKEN`\n",
                401,
                {"WWW-Authenticate": 'Bearer realm="keepwell metrics"'},
            )
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)

    def _seconds(self, name: str, about: str, *labels: str) -> Histogram:
        return Histogram(
            f"keepwell_{name}_seconds", about, labels, registry=self._registry, buckets=BUCKETS
        )


class _Backlog(Collector):
    """Read from the store at each scrape, so every replica reports the same."""

    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[GaugeMetricFamily]:
        encoder = self._service.encoder.get()
        # A vector is owed to one model, so a model that isn't ready has no backlog to count yet.
        owed = [
            (ready.identity, type)
            for model, types in self._service.encoders_for(("memory", "turn"))
            if (ready := model.get())
            for type in types
        ]
        waiting: dict[str, int] = {}
        try:
            with self._service.database.workload() as workload:
                embed = sum(workload.unembedded(model, type) for model, type in owed)
                waiting = workload.jobs() | ({"embed": embed} if owed else {})
        except StoreError as error:
            log.warning("The queues can't be measured: %s", error)
        depth = GaugeMetricFamily("keepwell_queue_depth", "Waiting work", labels=["queue"])
        for queue, count in waiting.items():
            depth.add_metric([queue], count)
        yield depth
        yield GaugeMetricFamily("keepwell_store_up", "Whether the store answers", bool(waiting))
        yield GaugeMetricFamily("keepwell_model_ready", "Whether search has a model", bool(encoder))
