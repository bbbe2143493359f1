"""Deleting things together with what restates them or was derived from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import get_args

from keepwell.domain import Block, Filter, Item, Memory, Scope, Status, Turn
from keepwell.policies.values import gives_other_value
from keepwell.retrieval.mentions import Statement, block_mark, id_mark, mark_of, turn_mark
from keepwell.retrieval.passages import sentences
from keepwell.service import reconcile
from keepwell.service.indexing import describe_turn, index
from keepwell.storage.database import Store
from keepwell.storage.threads import Thread

EVERY_STATUS: tuple[Status, ...] = get_args(Status)
EVERYTHING = Filter(types=("memory", "turn"), statuses=EVERY_STATUS)
MAX_MENTIONS = 10
# Past this many, the person is clearing out a scope rather than forgetting a fact.
MAX_SEARCHED_FOR_MENTIONS = 50
LONGEST_FACT = 500


@dataclass(slots=True)
class Aftermath:
    """Ids within the caller's reach."""

    derived: list[str] = field(default_factory=list)
    scrubbed: list[str] = field(default_factory=list)
    mentions: list[str] = field(default_factory=list)


class _Fact(Statement):
    """One sentence. Forgetting it spares a sentence that differs by giving another value."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._text = text

    def removed_from(self, text: str, *, source: bool = False) -> str:
        kept = []
        for start, end in sentences(text):
            said = text[start:end]
            left = super().removed_from(said, source=source)
            spared = left != said and not source and gives_other_value(self._text, said)
            kept.append(said if spared else left)
        return "".join(kept)


def delete(store: Store, items: Sequence[Item]) -> None:
    plans = [item for item in items if isinstance(item, Memory) and item.status == "scheduled"]
    for plan in sorted(plans, key=lambda plan: plan.valid_from):
        # Read again, since calling off one plan moves the end of the one before it.
        reconcile.call_off(store, reconcile.memories(store, "ids", [plan.id])[0])
    store.items.erase(items)
    if items:
        store.controls.audit("erase", [item.id for item in items])


def forget_items(store: Store, items: Sequence[Item]) -> Aftermath:
    """A memory's source turn, or an insight drawn from it, may lie in another of the user's
    scopes. Those are followed there; all else is looked for only within reach."""
    wide = store.widened([item.id for item in items])
    derived = _derived(wide, items)
    aftermath = Aftermath(derived=list(store.items.get(memory.id for memory in derived)))
    statements = {item.id: _statements(wide, item) for item in items}
    sources = {item.id: _sources(wide, item) for item in items if isinstance(item, Memory)}
    derived += _held_copies(store, items)
    _bury(wide, items, derived)
    delete(store, items)
    delete(wide, derived)

    scrubbed: list[str] = []
    has_turns = bool(wide.threads.latest(1))
    has_blocks = bool(store.blocks.all())
    few = len(items) <= MAX_SEARCHED_FOR_MENTIONS
    for item in items:
        # Forgetting something private leaves the team's records alone.
        open_to = {s for s in store.access.writable if s.kind != "team" or s == item.scope}
        # A held memory was never in use, and may quote the user's own words to seem harmless.
        unused = isinstance(item, Memory) and bool(item.held)
        in_use: set[Scope] = set() if unused else open_to
        for statement in statements[item.id] if few or isinstance(item, Memory) else ():
            if has_turns and isinstance(item, Memory):
                linked = [
                    turn
                    for turn in _turns(wide, sources[item.id])
                    if turn.scope.kind != "team" or turn.scope in open_to
                ]
                scrubbed += _scrub_turns(wide, statement, linked, source=True)
                found = [
                    turn
                    for turn in _turns(store, _holding(store, statement))
                    if turn.scope in (open_to if turn.held else in_use)
                ]
                scrubbed += _scrub_turns(store, statement, found, source=False)
            if has_turns:
                scrubbed += _scrub_summaries(wide, in_use, statement, sources.get(item.id, []))
            if has_blocks and isinstance(item, Memory):
                blocks = [block for block in store.blocks.all() if block.scope in in_use]
                scrubbed += [
                    b.id for b in blocks if store.blocks.rewrite(b, statement.removed_from)
                ]
            if few:
                aftermath.mentions += _mentions(store, statement)
    if not few:
        scrubbed += _drop_summaries(store, [item for item in items if isinstance(item, Turn)])
    visible = {
        *store.items.get(scrubbed),
        *(o.id for o in store.containers()),
    }
    aftermath.scrubbed = [id for id in dict.fromkeys(scrubbed) if id in visible]
    aftermath.mentions = list(dict.fromkeys(aftermath.mentions))[:MAX_MENTIONS]
    return aftermath


def _derived(store: Store, items: Sequence[Item]) -> list[Memory]:
    """Insights that cite any of the items, and extracted memories with no other source."""
    gone = {item.id for item in items}
    derived: list[Memory] = []
    latest = list(gone)
    while latest:
        citing = store.items.get(id for id in store.links.citing(latest) if id not in gone)
        found = [
            memory
            for memory in citing.values()
            if isinstance(memory, Memory)
            and (
                memory.kind == "insight"
                or (memory.confidence is not None and gone.issuperset(store.links.evidence(memory)))
            )
        ]
        latest = [memory.id for memory in found]
        gone.update(latest)
        derived += found
    return derived


def _held_copies(store: Store, items: Sequence[Item]) -> list[Memory]:
    """No result may name what is held, so a copy left there would go unnoticed."""
    held = store.items.get(store.items.ids(Filter(statuses=("held",))))
    if not held:
        return []
    marks = {mark_of(item.content) for item in items if isinstance(item, Memory) and not item.held}
    gone = {item.id for item in items}
    return [
        memory
        for memory in held.values()
        if isinstance(memory, Memory)
        and memory.id not in gone
        and memory.scope.kind != "team"
        and memory.scope in store.access.writable
        and mark_of(memory.content) in marks
    ]


def _statements(store: Store, item: Item) -> list[Statement]:
    earlier = store.items.history(item) if isinstance(item, Memory) else []
    return [
        _Fact(text)
        if len(text) <= LONGEST_FACT and len([*sentences(text)]) == 1
        else Statement(text)
        for text in (item.content, *(old.content for old in earlier))
    ]


def _sources(store: Store, memory: Memory) -> list[str]:
    return [id for id in store.links.evidence(memory) if id.startswith("t_")]


def _bury(store: Store, items: Sequence[Item], derived: Sequence[Memory]) -> None:
    marks: dict[Scope, list[str]] = {}
    has_turns = any(isinstance(item, Turn) for item in items)
    threads = {(t.scope, t.name): t.id for t in store.threads.latest()} if has_turns else {}
    for item in (*items, *(memory for memory in derived if memory.kind == "insight")):
        if isinstance(item, Memory):
            texts = (item.content, *(old.content for old in store.items.history(item)))
            marks.setdefault(item.scope, []).extend(map(mark_of, texts))
        elif item.ref:
            # By name for imports; by id for `record`, since a new thread may reuse both names.
            names = (item.thread, threads[item.scope, item.thread])
            marks.setdefault(item.scope, []).extend(turn_mark(name, item.ref) for name in names)
    for item in (*items, *derived):
        marks.setdefault(item.scope, []).append(id_mark(item.id))
    for scope, of_scope in marks.items():
        store.tombstones.add(scope, of_scope)


def bury_containers(store: Store, threads: Sequence[Thread], blocks: Sequence[Block]) -> None:
    """Keeps an import from bringing back a thread's summary, or a block."""
    for thread in threads:
        store.tombstones.add(thread.scope, [id_mark(thread.id)])
    for block in blocks:
        texts = (block.text, *(old.content for old in store.blocks.history(block).values()))
        store.tombstones.add(block.scope, [id_mark(block.id), *map(block_mark, texts)])


def _turns(store: Store, ids: list[str]) -> list[Turn]:
    return [item for item in store.items.get(ids).values() if isinstance(item, Turn)]


def _scrub_turns(
    store: Store, statement: Statement, turns: list[Turn], *, source: bool
) -> list[str]:
    changed = []
    for turn in turns:
        if (content := statement.removed_from(turn.content, source=source)) != turn.content:
            turn = replace(turn, content=content)
            store.items.save(turn)
            store.passages.remove(turn)
            index(store, turn, describe_turn(turn))
            changed.append(turn.id)
    return changed


def _scrub_summaries(
    store: Store, scopes: set[Scope], statement: Statement, sources: list[str]
) -> list[str]:
    of_sources = {(t.scope, t.thread) for t in _turns(store, sources) if t.scope.kind != "team"}
    changed = []
    for thread in store.threads.with_summary():
        source = (thread.scope, thread.name) in of_sources
        if source or thread.scope in scopes:
            summary = statement.removed_from(thread.summary or "", source=source)
            if summary != thread.summary:
                store.threads.save(replace(thread, summary=summary))
                changed.append(thread.id)
    return changed


def _drop_summaries(store: Store, turns: list[Turn]) -> list[str]:
    """When much of a thread is erased, its summary is of no use and may tell of any of it."""
    emptied = {(turn.scope, turn.thread) for turn in turns}
    threads = [t for t in store.threads.with_summary() if (t.scope, t.name) in emptied]
    for thread in threads:
        store.threads.save(replace(thread, summary=None, summarised=0))
    return [thread.id for thread in threads]


def _mentions(store: Store, statement: Statement) -> list[str]:
    passages = store.search.passages(store.search.matching(statement.terms[:48], EVERYTHING, 50))
    items = store.items.get(p.item_id for p in passages if statement.echoed_by(p.passage.terms))
    texts = {thread.id: thread.summary or "" for thread in store.threads.with_summary()}
    texts |= {block.id: block.text for block in store.blocks.all()}
    return [item.id for item in items.values() if not item.held] + [
        id for id, text in texts.items() if statement.mentioned_in(text)
    ]


def _holding(store: Store, statement: Statement) -> list[str]:
    """Every turn that could state one of the sentences, however many there are."""
    turns = replace(EVERYTHING, types=("turn",))
    terms = statement.telling_terms(store.search.frequencies(statement.terms))
    ids = [
        id
        for start in range(0, len(terms), 48)
        for id in store.search.matching(terms[start : start + 48], turns, 1_000_000)
    ]
    return [found.item_id for found in store.search.passages(ids)]
