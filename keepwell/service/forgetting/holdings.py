"""Reading all that a selection could bear on, in a number of queries that barely grows with it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import get_args

from keepwell.domain import Filter, Item, Memory, Status
from keepwell.policies.erasure.facts import content_terms
from keepwell.policies.erasure.plan import Holder, Holdings, Selection, Text, id_in
from keepwell.storage.database import Store
from keepwell.storage.transaction import batches
from keepwell.text.phrases import LONGEST
from keepwell.text.sentences import sentences
from keepwell.text.terms import index_terms

EVERY_STATUS: tuple[Status, ...] = get_args(Status)
EVERYTHING = Filter(types=("memory", "turn"), statuses=EVERY_STATUS)
TERMS_A_SEARCH = 48
ALL = 1_000_000
BEST_BY_KEYWORD = 50
MOST_SEARCHED = 50
"""For the facts past these, only the same words are looked for among memories and turns."""


def read_holdings(
    store: Store, wide: Store, selection: Selection, locked: Collection[str], near: Iterable[str]
) -> Holdings:
    """`wide` follows evidence to the user's other scopes. `near` are more items to consider."""
    chosen = store.items.get(selection.ids)
    wordings = store.erasure.earlier_wordings()
    facts = [
        text
        for item in chosen.values()
        if isinstance(item, Memory) or selection.kind != "container"
        for text in (item.content, *wordings.get(item.id, {}).values())
    ]
    in_part = map(id_in, selection.cuts)
    related = [*near, *in_part, *wordings, *_restating(store, facts), *_alike(store, facts)]
    items = chosen | store.items.get(id for id in related if id not in chosen)

    latest = list(items)
    while latest:
        citing = wide.items.get(id for id in wide.links.citing(latest) if id not in items)
        items |= citing
        latest = list(citing)
    evidence = wide.erasure.evidence([id for id, item in items.items() if isinstance(item, Memory)])
    cited = {id for ids in evidence.values() for id in ids if id.startswith("t_")}
    items |= wide.items.get(sorted(cited - items.keys()))

    holders: dict[str, Holder] = {**items, **{one.id: one for one in store.containers()}}
    texts = [*item_texts(items.values(), wordings), *container_texts(store)]
    # The summary of a source turn goes wherever that lies.
    outside = [t for t in wide.threads.with_summary() if t.id not in holders]
    sources = {(item.scope, item.thread) for item in items.values() if not isinstance(item, Memory)}
    texts += [Text(t, t.summary or "") for t in outside if (t.scope, t.name) in sources]
    return Holdings(store.access, holders, texts, evidence, locked)


def item_texts(items: Iterable[Item], wordings: dict[str, dict[int, str]]) -> Iterator[Text]:
    for item in items:
        yield Text(item, item.content)
        for number, content in sorted(wordings.get(item.id, {}).items()):
            yield Text(item, content, number)


def container_texts(store: Store) -> Iterator[Text]:
    """No index covers these, so all are read."""
    for block in sorted(store.blocks.all(), key=lambda block: block.id):
        yield Text(block, block.text)
        for version, old in store.blocks.history(block).items():
            yield Text(block, old.content, version)
    for thread in store.threads.with_summary():
        yield Text(thread, thread.summary or "")


def with_terms(store: Store, terms: Sequence[str], limit: int = ALL) -> list[str]:
    """The items that have any of the terms."""
    passages = {
        id
        for some in batches(terms, TERMS_A_SEARCH)
        for id in store.search.matching(some, EVERYTHING, limit)
    }
    return [found.item_id for found in store.search.passages(sorted(passages))]


def _restating(store: Store, facts: Sequence[str]) -> list[str]:
    """Every item that has the rarest word of any of their sentences."""
    parts = [
        content_terms(piece) or frozenset(index_terms(piece))
        for fact in facts
        for start, end in sentences(fact)
        for piece in _pieces(fact[start:end])
    ]
    # A compound such as "well-known" may be restated without its hyphen.
    simple = [[term for term in sorted(terms) if term.isalnum()] for terms in parts]
    counts = store.search.frequencies({term for terms in simple for term in terms})
    rarest = {min(terms, key=lambda term: counts.get(term, 0)) for terms in simple if terms}
    return with_terms(store, sorted(rarest))


def _pieces(sentence: str) -> list[str]:
    """Short enough that any piece of a long phrase holds a whole one."""
    words = sentence.split()
    size = len(words) if len(words) < LONGEST // 2 else LONGEST // 4
    return [" ".join(words[at : at + size]) for at in range(0, len(words), max(size, 1))]


def _alike(store: Store, facts: Sequence[str]) -> Iterator[str]:
    for fact in facts[:MOST_SEARCHED]:
        terms = sorted(content_terms(fact))[:TERMS_A_SEARCH]
        yield from with_terms(store, terms, BEST_BY_KEYWORD)
