"""Carrying out a plan. It decides nothing, and touches nothing that the plan doesn't name."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from keepwell.domain import Block, Item, Memory, Relation, Scope, Thread, Turn, dates_in
from keepwell.policies.erasure.plan import Cut, Holder, Plan, phrases_in
from keepwell.service.forgetting import marks
from keepwell.service.runtime import Service
from keepwell.service.write import placing
from keepwell.service.write.indexing import Features, describe, describe_turn, index, still_stated
from keepwell.service.write.related import memories
from keepwell.storage.database import Store
from keepwell.text.phrases import wording


def apply(service: Service, store: Store, plan: Plan) -> None:
    """`store` must reach every scope that the plan does."""
    _bury(store, plan)
    for cut in plan.scrubbed:
        _scrub(service, store, cut)
    for text in plan.unsummarised:
        assert isinstance(text.holder, Thread)
        store.threads.save(replace(text.holder, summary=None, summarised=0))
        store.erasure.reopen_summary(text.holder)
    delete(store, [one for one in (*plan.erased, *plan.derived) if isinstance(one, Item)])
    if containers := [one.id for one in plan.erased if not isinstance(one, Item)]:
        store.controls.audit("erase", containers)
    threads = [one for one in plan.erased if isinstance(one, Thread)]
    for thread in threads:  # one that has gained a turn since the preview lives on
        store.threads.save(replace(thread, summary=None, summarised=0))
    store.threads.erase(threads)
    store.blocks.erase([one for one in plan.erased if isinstance(one, Block)])
    if texts := [*(cut.text for cut in plan.scrubbed), *plan.unsummarised]:
        store.controls.audit("update", dict.fromkeys(text.holder.id for text in texts))
        store.erasure.note()


def delete(store: Store, items: Sequence[Item]) -> None:
    plans = [item for item in items if isinstance(item, Memory) and item.status == "scheduled"]
    for plan in sorted(plans, key=lambda plan: plan.valid_from):
        # Read again, since calling off one plan moves the end of the one before it.
        placing.call_off(store, memories(store, "ids", [plan.id])[0])
    if items:  # logged first, while it can be told which of them a team holds
        store.controls.audit("erase", [item.id for item in items])
    store.item_writes.erase(items)


def scrub_memory(
    service: Service, scrub: marks.Scrubber, memory: Memory, features: Features
) -> tuple[Memory, Features]:
    """For one that is being imported. It comes back the same object if nothing is taken out."""
    content = scrub(memory.content, clauses=True)
    if content == memory.content:
        return memory, features
    return _reworded(service, memory, features.given, content)


def _reworded(
    service: Service, memory: Memory, given: Sequence[Relation], content: str
) -> tuple[Memory, Features]:
    cut = set(wording(memory.content)) - set(wording(content))
    tags = tuple(tag for tag in memory.tags if cut.isdisjoint(wording(tag)))
    left = replace(memory, content=content, tags=tags, dates=dates_in(content, memory.dates))
    return left, describe(service, left, still_stated(given, memory.content, content), embed=False)


def _scrub(service: Service, store: Store, cut: Cut) -> None:
    holder, version, content = cut.text.holder, cut.text.version, cut.after
    match holder:
        case Block():
            store.blocks.rewrite(holder, version, content)
        case Thread():
            store.threads.save(replace(holder, summary=content))
        case Memory() if version is not None:
            store.erasure.rewrite_wording(holder, version, content)
        case Memory():
            memory, features = _reworded(service, holder, store.graph.given(holder), content)
            store.passages.remove(memory)
            index(store, placing.save(store, memory), features)
        case Turn():
            turn = replace(holder, content=content)
            store.item_writes.save(turn)
            store.passages.remove(turn)
            index(store, turn, describe_turn(turn))


def _bury(store: Store, plan: Plan) -> None:
    by_scope: dict[Scope, dict[str, int | None]] = defaultdict(dict)
    for holder, mark, words in _marks(store, plan):
        by_scope[holder.scope][mark] = words
    for scope, of_scope in by_scope.items():
        store.tombstones.add(scope, of_scope)


def _marks(store: Store, plan: Plan) -> Iterator[tuple[Holder, str, int | None]]:
    """Each with its number of words, if it is a phrase's."""
    holders = plan.holdings.holders
    threads = {(t.scope, t.name): t.id for t in holders.values() if isinstance(t, Thread)}
    for holder in (*plan.erased, *plan.derived):
        yield holder, marks.id_mark(holder.id), None
        if isinstance(holder, Turn) and holder.ref:
            # By name for imports; by id for `record`, since a new thread may reuse both names.
            for name in (holder.thread, threads[holder.scope, holder.thread]):
                yield holder, marks.turn_mark(name, holder.ref), None
    for holder in (*plan.erased, *(cut.text.holder for cut in plan.scrubbed)):
        if isinstance(holder, Turn) and holder.ref:
            yield holder, marks.copy_mark(holder), None

    erased = {holder.id for holder in plan.erased}
    insights = {one.id for one in plan.derived if isinstance(one, Memory) and one.kind == "insight"}
    imported = store.transfer.receipts("record", [id for id in erased if id.startswith("m_")])
    for text in plan.holdings.texts:
        holder = text.holder
        if holder.id not in erased and holder.id not in insights:
            continue
        if isinstance(holder, Block):
            yield holder, marks.block_mark(text.content), None
        elif isinstance(holder, Memory):
            bodies = marks.body_marks(text.content) if holder.id in imported else ()
            yield from ((holder, m, None) for m in (marks.fact_marks(text.content)[0], *bodies))
            if holder.id in erased and plan.selection.kind != "container" and not holder.held:
                yield from ((holder, marks.phrase_mark(p), len(p)) for p in phrases_in(text))
