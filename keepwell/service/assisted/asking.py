"""Putting one scope's questions to the LLM, and acting on the answers while they still apply."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from keepwell.domain import Access, Item, Memory, Scope
from keepwell.inference.llm import A, Unanswered
from keepwell.inference.llm_options import Task
from keepwell.policies.access import own
from keepwell.service.runtime import Service
from keepwell.storage.database import Store

AGENT = "keepwell-llm"
ATTEMPTS = 3
"""After so many, a question waits: at first for an hour, and twice as long after each more."""
LONGEST_WAIT_HOURS = 7 * 24

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Matter:
    """A task and the items that it rests on. What became of it is marked on the first."""

    task: Task
    items: Sequence[Item]

    @property
    def judged(self) -> str:
        """Differs once a memory is changed. No text goes into it, so it can outlive a scrub."""
        versions = [
            (item.id, item.updated_at.timestamp() if isinstance(item, Memory) else 0)
            for item in self.items
        ]
        return f"{self.task}:{hashlib.sha256(repr(versions).encode()).hexdigest()[:12]}"

    def is_closed(self, store: Store) -> bool:
        return self.judged in store.links.marks(self.items[0])

    def is_open(self, store: Store) -> bool:
        current = store.items.get(item.id for item in self.items)
        return (
            all(current.get(item.id) == item for item in self.items)
            and not store.controls.paused_since()
            and not self.is_closed(store)
        )


class Asker:
    def __init__(self, service: Service, scope: Scope) -> None:
        self.service = service
        self.settings = service.settings
        self.access = own(scope.user, AGENT, [scope])
        self.changes = 0
        self.problem: str | None = None
        """Why the latest question that went unanswered did."""

    def ask(self, matter: Matter, instructions: str, material: str, shape: type[A]) -> A | None:
        """None if the matter is closed or waiting, or got no answer. Raises if nothing would.

        It waits for the network, so no transaction may be open.
        """
        self.service.llm.require_available()
        with self.service.read(self.access) as store:
            if not matter.is_open(store) or self.is_waiting(store, matter):
                return None
        self.service.audit_read(self.access, [item.id for item in matter.items])
        try:
            return self.service.llm.ask(instructions, material, shape)
        except Unanswered as error:
            self.problem = str(error)
            log.warning("The LLM's %s task failed: %s", matter.task, error)
            self._count_attempt(matter)
            return None

    @contextmanager
    def closing(self, matter: Matter, access: Access | None = None) -> Iterator[Store | None]:
        """A transaction in which to act, or None if the items changed or capture was paused."""
        with self.service.write(access or self.access) as store:
            if still_open := matter.is_open(store):
                store.links.mark(matter.items[0], matter.judged)
            yield store if still_open else None

    def is_waiting(self, store: Store, matter: Matter) -> bool:
        """A question that keeps failing is asked ever more rarely, but is never dropped."""
        failures = self._failures(store, matter)
        if len(failures) < ATTEMPTS:
            return False
        hours = min(1 << (len(failures) - ATTEMPTS), LONGEST_WAIT_HOURS)
        return 0 <= store.now.timestamp() - max(failures) < hours * 3600

    def _count_attempt(self, matter: Matter) -> None:
        with self.service.write(self.access) as store:
            if matter.is_open(store):
                attempt, moment = len(self._failures(store, matter)), int(store.now.timestamp())
                store.links.mark(matter.items[0], f"{self._failed(matter)}{attempt}:{moment}")

    def _failures(self, store: Store, matter: Matter) -> list[int]:
        """When each was, in seconds."""
        marks, failed = store.links.marks(matter.items[0]), self._failed(matter)
        return [int(mark.rpartition(":")[2]) for mark in marks if mark.startswith(failed)]

    def _failed(self, matter: Matter) -> str:
        """How a failure's mark starts. With another model or parameters, none of them counts."""
        asked = {"base_url", "model", "parameters", "response_format", "timeout"}
        setup = self.settings.llm.model_dump_json(include=asked)
        return f"{matter.judged}:{hashlib.sha256(setup.encode()).hexdigest()[:8]}:"
