"""What every use case works with."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from types import TracebackType
from typing import Any, Self

from keepwell.domain import Access, AuditEntry, Clock, ItemType, StoreError
from keepwell.inference.llm import LLM
from keepwell.inference.models import Adapted, Encoder, Model, Models
from keepwell.language.bridges import TO_MEMORIES
from keepwell.service.background.foreground import Foreground
from keepwell.service.bilingual import Bilingual
from keepwell.service.understanding import Understanding
from keepwell.service.write.quota import require_within_quota
from keepwell.settings import ENGLISH_ENCODER, MEMORY_ENCODER, MULTILINGUAL_ENCODER, Settings
from keepwell.storage.database import Database, Store
from keepwell.storage.stores.audit import audit_entry

log = logging.getLogger(__name__)


def system_clock() -> datetime:
    now = datetime.now(UTC)
    return now.replace(microsecond=now.microsecond // 1000 * 1000)  # the store keeps milliseconds


class Service:
    """Safe to share between threads."""

    def __init__(self, settings: Settings, clock: Clock = system_clock) -> None:
        self.settings = settings
        self.clock = clock
        self.database = Database(settings.home, settings.database_url)
        self.models = Models(settings.cache, settings.models)
        names = settings.models
        self.encoder = self.models.encoder(names.encoder)
        self.turn_encoder = self.models.encoder(names.turn_encoder) if names.turn_encoder else None
        self.reranker = self.models.pair_scorer(names.reranker) if names.reranker else None
        reader = self.models.pair_scorer(names.reader) if names.reader else None
        multilingual = self.models.encoder(MULTILINGUAL_ENCODER) if names.other_languages else None
        english = self.models.encoder(ENGLISH_ENCODER)
        if multilingual and self.encoder is english:
            self.encoder = Adapted(english, partial(Bilingual, multilingual))
        memories = self.models.encoder(MEMORY_ENCODER)
        second = self.models.encoder(names.memory_encoder) if names.memory_encoder else None
        if multilingual and second is memories:
            second = Adapted(memories, partial(Bilingual, multilingual, bridge=TO_MEMORIES))
        self.memory_encoder = second
        self.understanding = Understanding(self.encoder, reader, english, memories, multilingual)
        optional: list[Model[object] | None] = [
            reader and english,
            reader and memories,
            reader,
            self.memory_encoder,
            self.turn_encoder,
            self.reranker,
            multilingual,
        ]
        named = {model.name: model for model in (*filter(None, optional), self.encoder)}
        self.models_in_use = [named.pop(self.encoder.name), *named.values()]
        self.llm = LLM(settings.llm, clock)
        self.briefings: dict[object, Any] = {}
        """Kept by `context`."""
        self.foreground = Foreground()
        self.working = False
        """Whether this process does background work, and so can finish what a call leaves."""
        self.work_due = threading.Event()
        self.reads_due = threading.Event()
        self._reads: list[AuditEntry] = []
        self._later: list[tuple[Access, Callable[[Store], None]]] = []
        self._reads_lock = threading.Lock()
        self._flushing = threading.Lock()

    def load_libraries(self) -> None:
        """Imports native code now: a first import while stdin is being read can hang Windows."""
        self.database.import_libraries()
        self.models.import_runtime()
        self.llm.load()

    def preload(self) -> None:
        """Starts loading what every search needs, to be done while modules are imported."""
        for model, _ in self.encoders_for(("memory",)):
            model.preload()

    def encoders_for(
        self, types: Sequence[ItemType]
    ) -> list[tuple[Model[Encoder], Sequence[ItemType]]]:
        """Each encoder, the main one first, with those of the types that it embeds."""
        seconds = {"memory": self.memory_encoder, "turn": self.turn_encoder}
        return [(self.encoder, types)] + [
            (model, (type,))
            for type in types
            if (model := seconds[type]) and model.name != self.encoder.name
        ]

    def read(self, access: Access) -> AbstractContextManager[Store]:
        return self.database.read(access, self.clock)

    @contextmanager
    def write(self, access: Access) -> Iterator[Store]:
        with self.database.write(access, self.clock) as store:
            yield store
            require_within_quota(store.usage, self.settings.quota)

    def local_now(self) -> datetime:
        return self.clock().astimezone(self.settings.zone)

    def audit_read(self, access: Access, ids: Iterable[str]) -> None:
        """Logged a moment later, so that a read never waits for the disk or for a writer."""
        entry = audit_entry(access, self.clock(), "read", ids)
        if entry.ids:
            with self._reads_lock:
                self._reads.append(entry)
            self.reads_due.set()

    def later(self, access: Access, write: Callable[[Store], None]) -> None:
        """For what a read has worked out. It is kept if it can be, and nothing depends on that."""
        with self._reads_lock:
            self._later.append((access, write))
        self.reads_due.set()

    def flush_reads(self) -> None:
        """On return every earlier read is logged, even if another thread had taken it up."""
        with self._flushing:
            self._flush_reads()

    def _flush_reads(self) -> None:
        with self._reads_lock:
            entries, self._reads = self._reads, []
            writes, self._later = self._later, []
        for access, write in writes:
            with suppress(StoreError), self.write(access) as store:
                write(store)
        try:
            if entries:
                self.database.append_audit(entries)
        except StoreError as error:
            log.warning("%d reads are missing from the audit log: %s", len(entries), error)

    def close(self) -> None:
        self.llm.close()
        self.models.close()
        self.flush_reads()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()
