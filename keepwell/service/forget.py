"""Erasing: by id at once, or by a preview and its confirmation."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Literal

from pydantic import Field

from keepwell.domain import (
    Access,
    Filter,
    InvalidInput,
    Refused,
    ScopeKind,
    StoreError,
)
from keepwell.policies.access import destination, may_remove
from keepwell.service.arguments import Ids, Name, Query, Request
from keepwell.service.blocks import is_read_only
from keepwell.service.core import Service
from keepwell.service.erasure import (
    EVERY_STATUS,
    EVERYTHING,
    Aftermath,
    bury_containers,
    forget_items,
)
from keepwell.service.gate import Gate
from keepwell.service.question import prepare
from keepwell.service.results import ItemView, Result, framed, glimpse, notices, optional
from keepwell.service.search import search
from keepwell.storage.database import Store

CONFIRM_WITHIN = timedelta(minutes=15)
PREVIEWED = 10
MAX_LISTED = 200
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
    derived: list[str] | None = optional()
    """Insights and extracted memories that were erased with their evidence."""
    scrubbed: list[str] | None = optional()
    """Turns, threads' summaries and blocks from which a sentence was removed."""
    mentions: list[str] | None = optional()
    """What still seems to mention it."""

    def lines(self) -> list[str]:
        if self.confirm:
            return framed(self.candidates, "Nothing that can be shown.")
        named = {
            "Forgot": self.forgotten,
            "Unknown ids:": [ascii(id) for id in self.unknown or ()],
            "Also erased what was derived from it:": self.derived,
            "Also removed it from": self.scrubbed,
            "These still seem to mention it:": self.mentions,
        }
        lines = [f"{name} {', '.join(ids)}." for name, ids in named.items() if ids]
        return [*lines, f"Erasure: {self.erasure}." if self.erasure else "Nothing was erased."]


def forget(
    service: Service, access: Access, request: Forget, *, by_person: bool = False
) -> Forgotten:
    destination(access, None)  # refuses a caller who may only read
    if request.ids and (request.query or request.thread or request.confirm):
        raise InvalidInput("ids can't be combined with query, thread or confirm; send one of them")
    if request.ids or request.confirm:
        with service.write(access) as store:
            ids = _with_turns(store, request.ids) or redeem(store, request.confirm or "")
            if not by_person and not _read_only(service, store).isdisjoint(ids):
                raise Refused(
                    "ids: a block is read-only, so nothing was erased; the user erases it with "
                    "`keepwell forget`"
                )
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
        kept = set() if by_person else _read_only(service, store)
        return preview(service, store, [id for id in ids if id not in kept])


def preview(service: Service, store: Store, ids: Sequence[str]) -> Forgotten:
    if not ids:
        return Forgotten(notice="Nothing matches.")
    token = store.controls.offer(ids, store.now + CONFIRM_WITHIN)
    total = sum(id.startswith(("m_", "t_", "b_")) for id in ids)
    shown = [item for item in store.items.get(ids[:100]).values() if not item.held][:PREVIEWED]
    store.controls.audit("read", [item.id for item in shown])
    return Forgotten(
        candidates=[glimpse(item, service.settings.zone, 200) for item in shown],
        confirm=token,
        total=total,
        notice=f"Nothing is erased yet. To erase all {total} ({len(shown)} shown) for good, "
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
    """Deletes memories, turns, threads and blocks by id."""
    wanted = set(ids)
    threads = [
        t for t in store.threads.latest() if t.id in wanted and scope in (None, t.scope.kind)
    ]
    blocks = [b for b in store.blocks.all() if b.id in wanted and scope in (None, b.scope.kind)]
    items = [item for item in store.items.get(ids).values() if scope in (None, item.scope.kind)]
    removed = [(item.scope, item.author) for item in items] + [(b.scope, "") for b in blocks]
    if not all(may_remove(store.access, scope, author) for scope, author in removed):
        raise Refused("only its author or an admin can erase what is shared, so nothing was erased")
    aftermath = forget_items(store, items) if items else Aftermath()
    bury_containers(store, threads, blocks)
    store.threads.erase(threads)
    store.blocks.erase(blocks)
    if threads or blocks:
        store.controls.audit("erase", [t.id for t in threads] + [block.id for block in blocks])
    forgotten = [item.id for item in items] + [block.id for block in blocks]
    known = {*forgotten, *(thread.id for thread in threads)}
    return Forgotten(
        forgotten=forgotten[:MAX_LISTED],
        total=len(forgotten) if len(forgotten) > MAX_LISTED else None,
        erasure="pending" if known else None,
        unknown=[id for id in ids if id not in known][:MAX_LISTED],
        derived=aftermath.derived[:MAX_LISTED],
        scrubbed=[id for id in aftermath.scrubbed if id not in known][:MAX_LISTED],
        mentions=[id for id in aftermath.mentions if id not in known],
    )


def finished(service: Service, result: Forgotten) -> Forgotten:
    """Clears the files, once the deletion is committed."""
    if not result.erasure:
        return result
    obstacle = _clear_files(service)
    service.work_due.set()
    if not obstacle:
        return result.model_copy(update={"erasure": "done"})
    notice = (
        f"It can't be recalled any more, but the store's files are not cleared yet: {obstacle}. "
        "A running server or `keepwell maintain` finishes that."
    )
    return result.model_copy(update={"notice": notices(result.notice, notice)})


def _clear_files(service: Service) -> str | None:
    """What is in the way, if anything."""
    try:
        if service.working and service.database.is_large():
            return "they are large, so that is left for a quiet moment"
        return None if service.database.finish_erasure() else "another program is reading them"
    except StoreError as error:
        return str(error)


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
            return _with_turns(
                store, [t.id for t in threads if request.scope in (None, t.scope.kind)]
            )
        return all_ids(store, destination(access, request.scope).kind)


def all_ids(store: Store, scope: ScopeKind | None = None) -> list[str]:
    ids = store.items.ids(replace(EVERYTHING, scopes=(scope,) if scope else ()))
    return ids + [one.id for one in store.containers() if scope in (None, one.scope.kind)]


def _read_only(service: Service, store: Store) -> set[str]:
    return {block.id for block in store.blocks.all() if is_read_only(service, block)}


def _with_turns(store: Store, ids: Sequence[str]) -> list[str]:
    """A thread's id stands for its turns too."""
    threads = store.threads.with_ids(set(ids))
    return [*(id for thread in threads for id in store.threads.turn_ids(thread)), *ids]
