"""What a search index promises, on whichever database the tests run on."""

import random

import numpy as np
import pytest

from keepwell.domain import Entity, Filter, Relation
from tests.storage.shelves import private, shelve, unit_vectors

ANA, BEN, ALL = private("ana"), private("ben"), Filter()


@pytest.fixture
def service(world):
    return world.service()


def stock(service, access, contents, vectors=None, **fields):
    with service.write(access) as store:
        ids = [shelve(store, content, **fields)[1] for content in contents]
        if vectors is not None:
            store.passages.add_vectors("model", ids, vectors)
    return ids


def test_a_user_with_ten_memories_gets_all_ten_beside_one_with_many_closer_ones(service):
    query = unit_vectors(1, 16)[0]
    stock(service, BEN, ["crowd"] * 500, np.tile(query, (500, 1)))
    mine = stock(service, ANA, ["crowd"] * 10, unit_vectors(10, 16, seed=1))
    with service.read(ANA) as store:
        assert sorted(store.search.nearest("model", query, ALL, 10)) == mine
        assert sorted(store.search.matching(["crowd"], ALL, 10)) == mine
        assert (store.search.frequencies(["crowd"]), store.search.totals()) == (
            {"crowd": 10},
            (10, 10),
        )


def test_a_filter_finds_the_few_that_pass_however_many_outrank_them(service):
    query = unit_vectors(1, 16)[0]
    stock(service, ANA, ["bolt bolt"] * 100, np.tile(query, (100, 1)))
    far = unit_vectors(5, 16, seed=1)
    tagged = stock(service, ANA, ["bolt" + " pad" * n for n in range(5)], far, tags=("few",))
    few = Filter(tags=("few",))
    with service.read(ANA) as store:
        expected = [tagged[at] for at in np.argsort(-far @ query)[:3]]
        assert store.search.nearest("model", query, few, 3) == expected
        assert store.search.matching(["bolt"], few, 3) == tagged[:3]


def test_models_of_different_widths_share_a_store_and_vectors_come_back_unchanged(service):
    ids = stock(service, ANA, ["note"] * 20)
    models = {f"model-{width}": unit_vectors(20, width) for width in (8, 384, 4096)}
    with service.write(ANA) as store:
        for model, vectors in models.items():
            store.passages.add_vectors(model, ids, vectors)
    with service.read(ANA) as store:
        for model, vectors in models.items():
            assert store.search.nearest(model, vectors[7], ALL, 1) == [ids[7]]
            stored = store.search.vectors(model, ids)
            assert np.array_equal([stored[id] for id in ids], vectors.astype(np.float16))
            assert store.passages.backlog_size(model, ["memory"]) == 0
        assert store.passages.backlog_size("another", ["memory"]) == 20


def test_one_rare_term_outweighs_several_common_ones(service):
    (rare,) = stock(service, ANA, ["axolotl tank"])
    stock(service, ANA, ["red car red car"] * 60)
    with service.read(ANA) as store:
        assert store.search.matching(["red", "car", "axolotl"], ALL, 3)[0] == rare


def test_terms_match_exactly(service):
    holders = {"c++": "C++", "c#": "C#", "src/app": "src/app", "東京": "東京", "🦊": "🦊"}
    ids = stock(service, ANA, [*holders.values(), "C src app 京東 src/apple"])
    with service.read(ANA) as store:
        for term, id in zip(holders, ids, strict=False):
            assert store.search.matching([term], ALL, 10) == [id]
        assert store.search.frequencies(['"', "'", "%", "\\", "{a,b}", "NULL"]) == {}


def test_the_keyword_index_follows_a_memory_that_is_erased(service):
    with service.write(ANA) as store:
        gone, _ = shelve(store, "walrus tusk tusk")
        _, kept = shelve(store, "walrus")
    with service.write(ANA) as store:
        store.item_writes.erase([gone])
    with service.read(ANA) as store:
        assert store.search.frequencies(["walrus", "tusk"]) == {"walrus": 1}
        assert store.search.matching(["walrus", "tusk"], ALL, 10) == [kept]
        assert store.search.totals() == (1, 1)


def test_names_compare_byte_by_byte_whatever_the_locale(service):
    names = ["sara lee", "sara Ödön", "sara-jane", "sarah", "sara zhu"]
    with service.write(ANA) as store:
        memory, _ = shelve(store, "people")
        store.graph.set(memory, [Entity(name, name, "person") for name in names], [], [])
        assert store.graph.starting_with("sara", ALL, 10) == ["sara lee", "sara zhu", "sara Ödön"]


def test_the_longest_names_in_the_widest_characters_fit_every_index(service):
    chance = random.Random(1)

    def name(length=200):
        return "".join(chr(chance.randrange(0x20000, 0x2A000)) for _ in range(length))

    subject, target = (Entity(name(), "name", "thing") for _ in range(2))
    with service.write(ANA) as store:
        memory, _ = shelve(store, name(2000), key=name(), tags=(name(),))
        store.graph.set(memory, [], [], [Relation(subject, name(), target)])
        assert store.graph.given(memory)[0].subject == subject
