"""Working through a scope's jobs, so that one bad item holds up no other."""

import logging
from collections.abc import Callable, Iterator, Sequence

from keepwell.domain import Access, Item, ModelError, StoreError
from keepwell.service.background.backlog import Step
from keepwell.service.logs import log_crash
from keepwell.service.runtime import Service
from keepwell.storage.stores.job_queue import JobKind
from keepwell.storage.transaction import batches

BATCH = 32
PAGE = 8_192
"""Asking for the next jobs sorts all that wait, so many are asked for at once."""

Work = Callable[[Service, Access, Sequence[Item]], Step]
"""It claims the job of each item that it has dealt with."""

log = logging.getLogger(__name__)


def work_through(service: Service, access: Access, kind: JobKind, work: Work) -> Iterator[Step]:
    """Tries each job once. One that keeps failing rests until `JobQueue.renew`.

    What arrives meanwhile may wait for the next round, lest a stream of it starve all other work.
    """
    waiting: set[str] = set()
    tried: list[str] = []
    more = True
    while more:
        with service.read(access) as store:
            waiting.update(store.jobs.still_due(kind, tried))
            due = store.jobs.due(kind, len(waiting) + PAGE)
        tried, more = [id for id in due if id not in waiting], len(due) == len(waiting) + PAGE
        for ids in batches(tried, BATCH):
            with service.read(access) as store:  # another process may have done some
                items = list(store.items.get(store.jobs.still_due(kind, ids)).values())
            if items:
                yield from _attempt(service, access, kind, work, items)


def _attempt(
    service: Service, access: Access, kind: JobKind, work: Work, items: Sequence[Item]
) -> Iterator[Step]:
    try:
        yield work(service, access, items)
    except StoreError:
        raise
    except ModelError:
        return  # it waits for the model, and that is no fault of the item
    except Exception as error:  # noqa: BLE001
        if len(items) > 1:
            for item in items:
                yield from _attempt(service, access, kind, work, [item])
            return
        log_crash(log, f"The {kind} job of {items[0].id}", error)
        with service.write(access) as store:
            store.jobs.count_failure(kind, items[0].id)
