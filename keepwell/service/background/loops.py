"""The loops in which a server does its own maintenance. Each blocks its thread until stopped."""

import logging
import threading
import time
from collections.abc import Callable, Iterator

from keepwell.domain import KeepwellError
from keepwell.service.assisted import assist
from keepwell.service.background.backlog import Step
from keepwell.service.background.maintain import catch_up
from keepwell.service.background.retention import apply_policies
from keepwell.service.logs import log_crash
from keepwell.service.runtime import Service

IDLE_SECONDS = 60
ERASURE_RETRY_SECONDS = 2
QUIET_SECONDS = 5
ERASURE_DEADLINE_SECONDS = 300
MODEL_RETRY_SECONDS = 300
POLICY_SECONDS = 3600
SWEEP_SECONDS = 3600
AUDIT_DELAY_SECONDS = 1

log = logging.getLogger(__name__)


class Background:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._stopped = threading.Event()
        self._policies_due = 0.0
        self._sweep_due = 0.0
        self._erasure_due: float | None = None
        self._caught_up = threading.Event()

    @property
    def loops(self) -> list[Callable[[], None]]:
        return [self._prepare_models, self._work, self._assist, self._log_reads]

    @property
    def serving_loops(self) -> list[Callable[[], None]]:
        """What a server needs even when another process does its work."""
        return [self._prepare_models, self._log_reads]

    def stop(self) -> None:
        self._stopped.set()
        self._service.llm.close()
        self._caught_up.set()
        self._service.models.close()
        self._service.work_due.set()
        self._service.reads_due.set()

    def _prepare_models(self) -> None:
        while not self._stopped.is_set():
            for model in self._service.models_in_use:
                # The others are loaded when first needed, since many stores never need them.
                if not model.prepared or (model is self._service.encoder and not model.get()):
                    self._attempt(model.prepare)
                    self._service.work_due.set()
            self._stopped.wait(MODEL_RETRY_SECONDS)

    def _work(self) -> None:
        self._service.working = True
        while not self._stopped.is_set():
            self._service.work_due.clear()
            self._attempt(self._apply_policies)
            self._attempt(lambda: self._drain(catch_up(self._service)))
            self._caught_up.set()
            blocked = self._attempt(self._finish_erasure) is False
            if not self._stopped.is_set():
                self._service.work_due.wait(ERASURE_RETRY_SECONDS if blocked else IDLE_SECONDS)

    def _finish_erasure(self) -> bool:
        """Rewriting a large file keeps writers waiting, so it is left for a quiet moment."""
        database, now = self._service.database, time.monotonic()
        if not database.erasure_pending():
            self._erasure_due = None
            return True
        self._erasure_due = self._erasure_due or now + ERASURE_DEADLINE_SECONDS
        busy = self._service.foreground.idle_seconds() < QUIET_SECONDS
        if database.is_large() and busy and now < self._erasure_due:
            return False
        self._erasure_due = None
        return database.finish_erasure()

    def _assist(self) -> None:
        """Follows `_work` in a thread of its own, so that a slow LLM holds nothing else up."""
        while self._service.settings.llm.enabled and not self._stopped.is_set():
            self._caught_up.wait()
            self._caught_up.clear()
            self._attempt(self._assist_once)

    def _assist_once(self) -> None:
        sweep = time.monotonic() >= self._sweep_due
        if sweep:
            self._sweep_due = time.monotonic() + SWEEP_SECONDS
        assist(self._service, sweep=sweep)

    def _apply_policies(self) -> None:
        if time.monotonic() >= self._policies_due:
            self._drain(apply_policies(self._service))
            self._policies_due = time.monotonic() + POLICY_SECONDS

    def _drain(self, steps: Iterator[Step]) -> None:
        for _ in steps:
            self._service.foreground.give_way()
            if self._stopped.is_set():
                return

    def _log_reads(self) -> None:
        while self._service.reads_due.wait() and not self._stopped.wait(AUDIT_DELAY_SECONDS):
            self._service.reads_due.clear()
            self._attempt(self._service.flush_reads)
            if self._stopped.is_set():
                return

    def _attempt(self, work: Callable[[], object]) -> object:
        """The work's result, or None if it failed: a fault here must not take the server down."""
        if self._stopped.is_set():
            return None
        try:
            return work()
        except KeepwellError as error:
            if not self._stopped.is_set():
                log.warning("Background work will be retried: %s", error)
        except Exception as error:  # noqa: BLE001
            log_crash(log, "Background work", error)
        return None
