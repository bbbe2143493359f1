"""Erasing: by id at once, or by a preview and its confirmation."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Literal, get_args

from pydantic import Field

from keepwell.domain import (
    Access,
    Filter,
    InvalidInput,
    Item,
    Memory,
    ScopeKind,
    Status,
    StoreError,
)
from keepwell.policies.access import destination
from keepwell.service import reconcile
from keepwell.service.arguments import Ids, Name, Query, Request
from keepwell.service.core import Service
from keepwell.service.gate import Gate
from keepwell.service.results import ItemView, Result, framed, glimpse, notices, optional
from keepwell.service.scrub import Scrubbed, scrub
from keepwell.service.search import prepare, search
from keepwell.storage.database import Store

CONFIRM_WITHIN = timedelta(minutes=15)
PREVIEWED = 10
EVERY_STATUS: tuple[Status, ...] = get_args(Status)
VISIBLE = tuple(status for status in EVERY_STATUS if status != "held")


class Forget(Request):
    ids: Ids = Field(default=[])
    """Erases these at once."""
    query: Query | None = None
    thread: Name | None = None
    scope: ScopeKind | None = None
    """Alone, it selects the whole scope."""
    confirm: Name | None = None
    """A preview's token."""


class Forgotten(Result):
    forgotten: list[str] = Field(default=[])
    erasure: Literal["done", "pending"] | None = None
    candidates: list[ItemView] = Field(default=[])
    confirm: str | None = None
    total: int | None = optional()
    """How many the token erases, or were erased, where that is more than are shown."""
    unknown: list[str] | None = optional()
    scrubbed: list[str] | None = optional()
    """Turns and threads from which a sentence was removed."""
    mentions: list[str] | None = optional()
    """What still seems to mention it."""

    def lines(self) -> list[str]:
        if self.confirm:
            return framed(self.candidates, "Nothing that can be shown.")
        named = {
            "Forgot": self.forgotten,
            "Unknown ids:": [ascii(id) for id in self.unknown or ()],
            "Also removed it from": self.scrubbed,
            "These still seem to mention it:": self.mentions,
        }
        lines = [f"{name} {', '.join(ids)}." for name, ids in named.items() if ids]
        return [*lines, f"Erasure: {self.erasure}." if self.erasure else "Nothing was erased."]


def forget(service: Service, access: Access, request: Forget) -> Forgotten:
    destination(access, None)  # refuses a caller who may only read
    if request.ids and (request.query or request.thread or request.confirm):
        raise InvalidInput("ids can't be combined with query, thread or confirm; send one of them")
    if request.ids or request.confirm:
        with service.write(access) as store:
            ids = request.ids or redeem(store, request.confirm or "")
            result = erase(service, store, ids, scope=request.scope if request.ids else None)
        return finished(service, result)
    if request.query and request.thread:
        raise InvalidInput("query can't be combined with thread; send one of them")
    if not (request.query or request.thread or request.scope):
        raise InvalidInput(
            "nothing was selected, so nothing was erased; give ids, query, thread or scope"
        )
    ids = _select(service, access, request)
    with service.write(access) as store:
        return preview(service, store, ids)


def preview(service: Service, store: Store, ids: Sequence[str]) -> Forgotten:
    if not ids:
        return Forgotten(notice="Nothing matches.")
    token = store.controls.offer(ids, store.now + CONFIRM_WITHIN)
    items = list(store.items.get(ids).values())
    shown = [item for item in items if not item.held][:PREVIEWED]
    store.controls.audit("read", [item.id for item in shown])
    return Forgotten(
        candidates=[glimpse(item, service.settings.zone, 200) for item in shown],
        confirm=token,
        total=len(items),
        notice=f"Nothing is erased yet. To erase all {len(items)} ({len(shown)} shown) for good, "
        f"repeat with confirm {token}. To erase only some, give their ids.",
    )


def redeem(store: Store, token: str) -> list[str]:
    ids = store.controls.redeem(token)
    if ids is None:
        raise InvalidInput("confirm is unknown, used or expired; preview again for a new token")
    return ids


def erase(
    service: Service, store: Store, ids: Sequence[str], scope: ScopeKind | None = None
) -> Forgotten:
    """Deletes items and threads by id, and what restates them in the turns that remain."""
    items = [item for item in store.items.get(ids).values() if scope in (None, item.scope.kind)]
    threads = store.threads.with_ids({id for id in ids if id.startswith("h_")})
    wordings = {item.id: _wordings(store, item) for item in items}
    sources = {i.id: store.links.evidence(i) for i in items if isinstance(i, Memory)}
    delete(store, items)
    store.threads.erase(threads)
    scrubbed = scrub(store, items, wordings, sources) if items else Scrubbed([], [])
    known = {one.id for one in (*items, *threads)}
    return Forgotten(
        forgotten=[item.id for item in items[:500]],
        total=len(items) if len(items) > 500 else None,
        erasure="pending" if known else None,
        unknown=[id for id in ids if id not in known][:500],
        scrubbed=scrubbed.changed,
        mentions=scrubbed.mentions,
    )


def delete(store: Store, items: Sequence[Item]) -> None:
    plans = [item for item in items if isinstance(item, Memory) and item.status == "scheduled"]
    for plan in sorted(plans, key=lambda plan: plan.valid_from):
        # Read again, since calling off one plan moves the end of the one before it.
        reconcile.call_off(store, reconcile.memories(store, "ids", [plan.id])[0])
    store.items.erase(items)
    if items:
        store.controls.audit("erase", [item.id for item in items])


def finished(service: Service, result: Forgotten) -> Forgotten:
    """Clears the files, once the deletion is committed."""
    if not result.erasure:
        return result
    try:
        obstacle = None if service.database.finish_erasure() else "another program is reading them"
    except StoreError as error:
        obstacle = str(error)
    service.work_due.set()
    if not obstacle:
        return result.model_copy(update={"erasure": "done"})
    notice = (
        f"It can't be recalled any more, but the store's files are not cleared yet: {obstacle}. "
        "A running server or `keepwell maintain` finishes that."
    )
    return result.model_copy(update={"notice": notices(result.notice, notice)})


def _wordings(store: Store, item: Item) -> list[str]:
    earlier = store.items.history(item) if isinstance(item, Memory) else []
    return [item.content, *(old.content for old in earlier)]


def _select(service: Service, access: Access, request: Forget) -> list[str]:
    scopes = (request.scope,) if request.scope else ()
    if request.query:
        filter = Filter(types=("memory", "turn"), statuses=VISIBLE, scopes=scopes)
        question = prepare(service, access, [request.query], filter)
        with service.read(access) as store:
            return [hit.item.id for hit in search(service, store, question)[:PREVIEWED]]
    with service.read(access) as store:
        if request.thread:
            threads = store.threads.named(Gate(service.settings, "assistant").name(request.thread))
            threads = [thread for thread in threads if request.scope in (None, thread.scope.kind)]
            ids = [id for thread in threads for id in store.threads.turn_ids(thread)]
        else:
            scope = destination(access, request.scope)
            threads = [thread for thread in store.threads.latest() if thread.scope == scope]
            ids = store.items.ids(
                Filter(types=("memory", "turn"), statuses=EVERY_STATUS, scopes=scopes)
            )
    return ids + [thread.id for thread in threads]
