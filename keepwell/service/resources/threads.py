"""Reading recorded conversations."""

from keepwell.domain import Access, NotFound, ScopeKind, Thread
from keepwell.service.arguments import Name, Request
from keepwell.service.coding.digests import digest
from keepwell.service.coding.records import record_of
from keepwell.service.results import Data, ItemView, Result, glimpse, optional, stamp
from keepwell.service.runtime import Service
from keepwell.service.write.names import stored_name
from keepwell.settings import Settings
from keepwell.storage.database import Store
from keepwell.text import framing
from keepwell.text.budget import pack, shorten, tokens

BUDGET = 3_500
LISTED = 200
NARROWEST_FIRST: tuple[ScopeKind, ...] = ("agent", "project", "team", "user")


class ReadThreads(Request):
    before: int = 0
    """How many of the latest threads to skip."""


class ReadThread(Request):
    id: Name
    before: int | None = None


class ThreadView(Data):
    id: str
    name: str
    scope: ScopeKind
    turns: int
    updated_at: str
    title: str | None = optional()
    summary: str | None = optional()
    record: str | None = optional()
    """Of a conversation in which work was done."""

    def line(self) -> str:
        details = [
            f"thread {framing.quote(self.name)}",
            f"{self.scope} scope",
            f"{self.turns} turns",
        ]
        return framing.line(
            self.id, self.updated_at, details, self.record or self.summary or self.title or ""
        )

    def cost(self) -> int:
        return tokens(self.model_dump_json())


class ThreadList(Result):
    threads: list[ThreadView]

    def lines(self) -> list[str]:
        return (
            [framing.HEADER, *(t.line() for t in self.threads)] if self.threads else ["No threads."]
        )


class Transcript(Result):
    thread: ThreadView
    turns: list[ItemView]

    def lines(self) -> list[str]:
        return [framing.HEADER, self.thread.line(), *(turn.line() for turn in self.turns)]


def list_threads(service: Service, access: Access, request: ReadThreads) -> ThreadList:
    skip = max(request.before, 0)
    with service.read(access) as store:
        views = (
            _view(service.settings, store, thread, LISTED)
            for thread in store.threads.latest()[skip:]
        )
        shown, more = pack(views, BUDGET, ThreadView.cost, lambda view: None)
    service.audit_read(access, [view.id for view in shown])
    notice = f"For earlier threads, add ?before={skip + len(shown)}" if more else None
    return ThreadList(threads=shown, notice=notice)


def read_thread(service: Service, access: Access, request: ReadThread) -> Transcript:
    """The summary and the latest turns that fit."""
    with service.read(access) as store:
        thread = find_thread(service, store, request.id)
        if thread is None:
            raise NotFound("no thread has that name or id; memory://threads lists them")
        view = _view(service.settings, store, thread, 3000)
        turns = store.threads.tail(thread, 200, request.before)
    views = (glimpse(turn, service.settings.zone, 1000) for turn in turns)
    shown, more = pack(views, max(BUDGET - view.cost(), 500), ItemView.cost, ItemView.halved)
    service.audit_read(access, [turn.id for turn in shown])
    notice = f"For earlier turns, add ?before={turns[len(shown) - 1].position}" if more else None
    return Transcript(thread=view, turns=shown[::-1], notice=notice)


def find_thread(service: Service, store: Store, name: str) -> Thread | None:
    threads = store.threads.named(stored_name(service, name))
    return min(threads, key=lambda t: NARROWEST_FIRST.index(t.scope.kind), default=None)


def _view(settings: Settings, store: Store, thread: Thread, characters: int) -> ThreadView:
    record, listed = record_of(store, thread), characters == LISTED
    return ThreadView(
        id=thread.id,
        name=thread.name,
        scope=thread.scope.kind,
        turns=store.threads.size(thread),
        updated_at=stamp(thread.updated_at, settings.zone),
        # Above the turns themselves, a title made of the first would only repeat it.
        title=(record.title if listed else record.work.title) or None,
        record=digest(record) if record.work.done and not listed else None,
        summary=thread.summary and shorten(thread.summary, characters),
    )
