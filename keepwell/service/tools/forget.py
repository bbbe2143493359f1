"""The `forget` tool: by id at once, or by a preview and its confirmation."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from keepwell.domain import Access, InvalidInput, Item, Scope, ScopeKind
from keepwell.policies.access import destination, may_remove
from keepwell.policies.erasure.plan import Cut, Selection, selecting
from keepwell.service.arguments import Ids, Name, Query, Request
from keepwell.service.forgetting import topic
from keepwell.service.forgetting.eraser import Eraser
from keepwell.service.forgetting.holdings import EVERYTHING
from keepwell.service.forgetting.reply import Forgotten
from keepwell.service.results import notices
from keepwell.service.runtime import Service
from keepwell.service.write.blocks import is_read_only
from keepwell.service.write.indexing import model_notice
from keepwell.service.write.names import stored_name
from keepwell.storage.database import Store


class Forget(Request):
    ids: Ids = Field(default=[])
    """Erases these at once. With confirm, narrows the preview to these."""
    query: Query | None = None
    thread: Name | None = None
    scope: ScopeKind | None = None
    """Alone, it selects the whole scope."""
    confirm: Name | None = None
    """A preview's token."""


def forget(
    service: Service, access: Access, request: Forget, *, by_person: bool = False
) -> Forgotten:
    destination(access, None)  # refuses a caller who may only read
    eraser = Eraser(service, access, by_person)
    if request.confirm:
        return eraser.confirm(request.confirm, request.ids)
    if sum(map(bool, (request.ids, request.query, request.thread))) > 1:
        raise InvalidInput("ids, query and thread can't be combined; send one of them")
    if request.query:
        return _preview_topic(eraser, request.query, request.scope)
    if not (request.ids or request.thread or request.scope):
        raise InvalidInput(
            "nothing was selected, so nothing was erased; give ids, query, thread or scope"
        )
    with service.read(access) as store:
        if request.ids:
            selection, elsewhere = by_ids(store, request.ids, request.scope)
        elif request.thread:
            threads = store.threads.named(stored_name(service, request.thread))
            selection, _ = by_ids(store, [thread.id for thread in threads], request.scope)
        else:
            blocks = () if by_person else store.blocks.all()
            locked = {block.id for block in blocks if is_read_only(service.settings, block)}
            ids = all_ids(store, [destination(access, request.scope)])
            selection = Selection([id for id in ids if id not in locked], kind="container")
    if not request.ids:
        return eraser.preview(selection)
    result = eraser.erase(selection)
    return result.model_copy(update={"unknown": [*(result.unknown or ()), *elsewhere]})


def by_ids(
    store: Store, ids: Sequence[str], scope: ScopeKind | None = None
) -> tuple[Selection, list[str]]:
    """A thread's id stands for its turns too. Also gives the ids that lie in another scope."""
    known = [*store.items.get(ids).values(), *store.containers()] if scope else []
    elsewhere = {one.id for one in known if one.scope.kind != scope}
    wanted = [id for id in ids if id not in elsewhere]
    threads = store.threads.with_ids(set(wanted))
    turns = [id for thread in threads for id in store.threads.turn_ids(thread)]
    whole = bool(threads) and len(threads) == len(wanted)
    selection = Selection([*turns, *wanted], kind="container" if whole else "facts")
    return selection, [id for id in ids if id in elsewhere]


def all_ids(store: Store, scopes: Sequence[Scope]) -> list[str]:
    """Memories first, and the newest of each."""
    inside = {id for scope in scopes for id in store.items.ids_in(scope)}
    items = [
        id
        for type in EVERYTHING.types
        for id in store.items.ids(replace(EVERYTHING, types=(type,)))
        if id in inside
    ]
    return items + [one.id for one in store.containers() if one.scope in scopes]


def _preview_topic(eraser: Eraser, query: str, scope: ScopeKind | None) -> Forgotten:
    service, access = eraser.service, eraser.access

    def removable(cut: Cut) -> bool:
        holder = cut.text.holder
        author = holder.author if isinstance(holder, Item) else access.user
        return may_remove(access, holder.scope, author)

    found = topic.find(service, access, query, scope)
    staying = [*(cut for cut in found.about if not removable(cut)), *found.near]
    result = eraser.preview(selecting(filter(removable, found.about), "facts"), staying)
    shortfall = None if found.by_meaning else model_notice(service, service.encoder)
    return result.model_copy(update={"notice": notices(result.notice, shortfall)})
