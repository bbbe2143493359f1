"""Removing a forgotten memory's sentences from the conversations that stated it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from keepwell.domain import Filter, Item, Memory, Status, Turn
from keepwell.retrieval.mentions import Statement
from keepwell.service.indexing import describe_turn, index
from keepwell.storage.database import Store

MAX_MENTIONS = 10
# Past this many, the person is clearing out a scope rather than forgetting a fact.
MAX_SEARCHED_FOR_MENTIONS = 50
_ANY_STATUS = get_args(Status)


@dataclass(frozen=True, slots=True)
class Scrubbed:
    changed: list[str]
    mentions: list[str]


def scrub(
    store: Store,
    erased: Sequence[Item],
    wordings: Mapping[str, list[str]],
    sources: Mapping[str, list[str]],
) -> Scrubbed:
    """`wordings` has each erased item's texts, and `sources` the ids that it was drawn from."""
    changed: dict[str, None] = {}
    mentions: dict[str, None] = {}
    has_turns = bool(store.threads.latest(1))
    report = len(erased) <= MAX_SEARCHED_FOR_MENTIONS
    for item in erased if has_turns or report else ():
        for statement in map(Statement, wordings[item.id]):
            if isinstance(item, Memory) and has_turns:
                changed |= dict.fromkeys(_scrub_turns(store, statement, sources[item.id]))
            changed |= dict.fromkeys(_scrub_summaries(store, statement))
            if report:
                mentions |= dict.fromkeys(_mentions(store, statement))
    return Scrubbed(list(changed), list(mentions)[:MAX_MENTIONS])


def _scrub_turns(store: Store, statement: Statement, sources: list[str]) -> list[str]:
    turns = Filter(types=("turn",), statuses=_ANY_STATUS)
    ids = [*sources, *_holding(store, statement, turns)]
    changed = []
    for turn in store.items.get(ids).values():
        if isinstance(turn, Turn):
            content = statement.removed_from(turn.content, source=turn.id in sources)
            if content != turn.content:
                turn = replace(turn, content=content)
                store.items.save(turn)
                store.passages.remove(turn)
                index(store, turn, describe_turn(turn))
                changed.append(turn.id)
    return changed


def _scrub_summaries(store: Store, statement: Statement) -> list[str]:
    changed = []
    for thread in store.threads.with_summary():
        summary = statement.removed_from(thread.summary or "")
        if summary != thread.summary:
            store.threads.save(replace(thread, summary=summary))
            changed.append(thread.id)
    return changed


def _mentions(store: Store, statement: Statement) -> list[str]:
    anything = Filter(types=("memory", "turn"), statuses=_ANY_STATUS)
    passages = store.search.passages(store.search.matching(statement.terms[:48], anything, 50))
    items = store.items.get(p.item_id for p in passages if statement.echoed_by(p.passage.terms))
    threads = store.threads.with_summary()
    return [item.id for item in items.values() if not item.held] + [
        thread.id for thread in threads if statement.mentioned_in(thread.summary or "")
    ]


def _holding(store: Store, statement: Statement, filter: Filter) -> list[str]:
    """Every item that could state one of the sentences, however many there are."""
    frequencies = store.search.frequencies(statement.terms)
    terms = statement.telling_terms(frequencies)
    ids = [
        id
        for start in range(0, len(terms), 48)
        for id in store.search.matching(terms[start : start + 48], filter, 1_000_000)
    ]
    return [found.item_id for found in store.search.passages(ids)]
