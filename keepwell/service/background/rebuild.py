"""Deriving an item's passages, terms, labels and graph edges again, after an upgrade."""

from collections.abc import Sequence
from dataclasses import replace

from keepwell.domain import Access, Item, Memory
from keepwell.service.background.backlog import Step
from keepwell.service.runtime import Service
from keepwell.service.write.indexing import describe, describe_turn, relate


def rebuild(service: Service, access: Access, items: Sequence[Item]) -> Step:
    """Passages that come out the same keep their vectors."""
    described = [
        describe(service, item, embed=False) if isinstance(item, Memory) else describe_turn(item)
        for item in items
    ]
    ids = [item.id for item in items]
    with service.write(access) as store:
        current, documents = store.items.get(ids), store.transfer.receipts("document", ids)
        for item, features in zip(items, described, strict=True):
            if current.get(item.id) != item or not store.jobs.claim("rebuild", item.id):
                continue
            if store.passages.of(item) != features.passages:
                store.passages.remove(item)
                store.passages.add(item, features.passages)
            if isinstance(item, Memory):
                if documents.get(item.id):
                    features = replace(features, slots=frozenset(), marks=frozenset())
                store.items.set_slots(item, features.slots | features.marks)
                relate(store, item, features, store.graph.given(item))
            store.items.mark_derived(item)
    return Step()
