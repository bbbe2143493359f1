"""Comparing a store with its ledger, and its indexes with its rows."""

import re
import sqlite3
from collections import Counter
from contextlib import closing

from keepwell.domain import Filter, Memory
from keepwell.language.classifier import READ
from keepwell.service.caller import access_for
from keepwell.service.forgetting.holdings import EVERYTHING
from keepwell.text.passages import split
from tests.endurance.kills.workload import CALLER

ALL = 1_000_000
SAMPLED = 8


def check_file(path):
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)], path
        assert connection.execute("PRAGMA foreign_key_check").fetchall() == [], path


def check_contents(service, ledger):
    """Returns the words that are gone for good. Nobody else may be writing."""
    with service.read(access_for(service, CALLER)) as store:
        items = store.items.page(EVERYTHING, ALL)
        assert store.items.count(Filter()) == len(store.items.ids(Filter())), "a total is wrong"
        memories = [item for item in items if isinstance(item, Memory)]
        stated = [item.content for item in items if getattr(item, "confidence", None) is None]
        stated += [old.content for memory in memories for old in store.items.history(memory)]
        stated += [block.text for block in store.blocks.all()]
    copies = Counter(re.findall(r"\w+", " ".join(stated)))
    extracted = " ".join(memory.content for memory in memories if memory.confidence is not None)
    gone = []
    ledger.catch_up()
    for name, entry in ledger.entries.items():
        held = {copies[word] for word in entry.words}
        assert held in ({0}, {1}), f"{name} is stored in part, or twice: {entry}"
        if held == {1}:
            assert not entry.forgotten, f"{name} was forgotten, and is back: {entry}"
            lost = [word for word, told in entry.rewordings.items() if told and not copies[word]]
            assert not lost, f"an acknowledged edit of {name} is lost: {entry}"
            continue
        assert entry.doomed or not entry.stored, f"{name} was acknowledged, and is lost: {entry}"
        left = [word for word in entry.every_word if copies[word] or word in extracted]
        assert not left, f"{name} is gone, but not all that came of it: {entry}"
        gone += entry.every_word if entry.doomed else []
    current = Counter((m.scope, m.key) for m in memories if m.key and m.status == "active")
    assert set(current.values()) <= {1}, f"a key has two values: {current}"
    return gone


def check_indexes(service, ledger, *, complete):
    """In one snapshot, so others may be writing. If `complete`, nothing may await its vector."""
    encoder = service.encoder.prepare()
    with service.read(access_for(service, CALLER)) as store:
        items = store.items.page(EVERYTHING, ALL)
        passages = {item.id: split(item.content) for item in items}
        _check_keywords(store, ledger, passages)
        openings = store.search.openings(list(passages))
        assert openings.keys() == passages.keys(), "an item has no passage"
        vectors = store.search.vectors(encoder.identity, list(openings.values()))
        probe = encoder.encode_queries(["crate"])[0]
        total = sum(map(len, passages.values()))
        found = store.search.nearest(encoder.identity, probe, EVERYTHING, total + 1)
        assert len(found) == len(set(found)), "the vector index holds a passage twice"
        assert vectors.keys() <= set(found), "the vector index lacks what SQL has"
        assert not complete or len(found) == total, "a passage was never embedded"
        for item in items[:: len(items) // SAMPLED + 1]:
            if (vector := vectors.get(openings[item.id])) is not None:
                fresh = encoder.encode_passages([item.content[: passages[item.id][0].end]])[0]
                assert vector @ fresh > 0.95, f"{item.id} has another text's vector"
                nearest = store.search.nearest(encoder.identity, vector, EVERYTHING, 5)
                assert openings[item.id] in nearest, f"{item.id} isn't found by its own vector"


def check_jobs(service):
    """After `maintain`, whatever a kill cut short is done."""
    with service.database.workload() as workload:
        assert not any(workload.jobs().values()), f"jobs are left: {workload.jobs()}"
        for model, types in service.encoders_for(["memory"]):
            assert not workload.unembedded(model.identity, *types), f"{model.name} has a backlog"
    with service.read(access_for(service, CALLER)) as store:
        memories = {
            one.id: one for one in store.items.page(EVERYTHING, ALL) if one.type == "memory"
        }
    for id, memory in memories.items():
        assert READ in memory.labels, f"{id} was never labelled"
        if successor := memory.superseded_by:
            assert memory.valid_to and successor in memories, f"{id} is superseded in part"


def _check_keywords(store, ledger, passages):
    every = [passage for of_item in passages.values() for passage in of_item]
    expected = Counter(term for passage in every for term in set(passage.terms))
    ever = {word for entry in ledger.entries.values() for word in entry.every_word}
    indexed = store.search.frequencies(ever | expected.keys())
    assert indexed == expected, f"the keyword index differs on {indexed.items() ^ expected.items()}"
    assert store.search.totals() == (len(every), sum(len(passage.terms) for passage in every))
    for word in sorted(ever & expected.keys())[:SAMPLED]:
        found = store.search.passages(store.search.matching([word], EVERYTHING, ALL))
        holders = {id for id, own in passages.items() if any(word in one.terms for one in own)}
        assert {one.item_id for one in found} == holders, f"{word} leads to other items"
