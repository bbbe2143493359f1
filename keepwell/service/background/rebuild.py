"""Deriving an item's passages, terms, labels and graph edges again, after an upgrade."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from keepwell.domain import CONSTRAINT, Access, Item, Memory
from keepwell.language.classifier import READ
from keepwell.language.events import with_event
from keepwell.service.background.backlog import Step
from keepwell.service.bilingual import Bilingual
from keepwell.service.runtime import Service
from keepwell.service.write.indexing import Features, describe, describe_turn, relate
from keepwell.service.write.labelling import as_told, labelled


def rebuild(service: Service, access: Access, items: Sequence[Item]) -> Step:
    """Passages that come out the same keep their vectors. Kinds and statuses stay as stored."""
    ids = [item.id for item in items]
    with service.read(access) as store:
        documents = store.transfer.receipts("document", ids)
    derived = [_derived(service, item, document=bool(documents.get(item.id))) for item in items]
    foreign = []  # their vectors are from the default encoder alone
    if isinstance(encoder := service.encoder.get(), Bilingual):
        foreign = list(compress(ids, encoder.foreign([item.content[:400] for item in items])))
    with service.write(access) as store:
        current = store.items.get(ids)
        for item, (new, features) in zip(items, derived, strict=True):
            unread = isinstance(new, Memory) and READ not in new.labels
            if unread or current.get(item.id) != item or not store.jobs.claim("rebuild", item.id):
                continue
            if item.id in foreign or store.passages.of(item) != features.passages:
                store.passages.remove(item)
                store.passages.add(item, features.passages)
            if isinstance(new, Memory):
                store.item_writes.save(
                    service.settings.decay.applied(new) if new.status == "active" else new
                )
                store.item_writes.save_labels(new)
                relate(store, new, features, store.graph.given(new))
            store.item_writes.mark_derived(item)
    return Step()


def _derived(service: Service, item: Item, *, document: bool) -> tuple[Item, Features]:
    service.foreground.give_way()
    if not isinstance(item, Memory):
        return item, describe_turn(item)
    if document:
        return replace(item, labels=frozenset({READ})), describe(service, item, embed=False)
    memory = labelled(service.understanding, item)
    memory = memory if memory.happens_at else with_event(memory, service.settings.zone)
    # A hard constraint never leaves the briefing on a guess.
    memory = as_told(replace(memory, labels=memory.labels | (item.labels & {CONSTRAINT})))
    return memory, describe(service, memory, embed=False)
