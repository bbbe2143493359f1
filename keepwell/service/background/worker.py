"""Background work in a process of its own, for replicas that only answer requests."""

import logging
import signal
import threading
import time
from contextlib import suppress

from keepwell.domain import StoreError
from keepwell.service.background.loops import Background
from keepwell.service.runtime import Service
from keepwell.storage.database import Database

POLL_SECONDS = 1

log = logging.getLogger(__name__)


def run_worker(service: Service) -> None:
    """Returns after SIGINT or SIGTERM, once the step under way is committed."""
    seen = _writes(
        service.database
    )  # a store that can't be opened is an error now, not a retry for ever
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: signals.append(number))
    background = Background(service)
    threads = [threading.Thread(target=loop) for loop in background.loops]
    for thread in threads:
        thread.start()
    log.info("working")
    try:
        while not signals:
            time.sleep(POLL_SECONDS)
            # Other processes can't wake the loops, so their writes are watched for.
            with suppress(StoreError):  # the loops report it
                if (writes := _writes(service.database)) != seen:
                    seen = writes
                    service.work_due.set()
    finally:
        background.stop()
        for thread in threads:
            thread.join()
    log.info("stopped")


def _writes(database: Database) -> int:
    with database.workload() as workload:
        return workload.writes()
