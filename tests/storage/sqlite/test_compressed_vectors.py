"""A scope with too many vectors to hold them exactly."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

from keepwell.domain import Filter
from keepwell.storage.sqlite import search, vector_cache, vector_packs
from tests.storage.shelves import private, shelve, unit_vectors

pytestmark = pytest.mark.sqlite
ANA = private("ana")


def alike(count, seed):
    """As an encoder's are, they are far from centred. Their width needs padding."""
    vectors = unit_vectors(count, 126, seed) + unit_vectors(1, 126, seed=99)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


VECTORS, QUERY = alike(300, seed=0), alike(1, seed=1)[0]
BEST_FIRST = np.argsort(-VECTORS @ QUERY).tolist()
RARE = BEST_FIRST[-5:]


@pytest.fixture
def shelved(world, monkeypatch):
    monkeypatch.setattr(vector_packs, "SIZE", 128)
    monkeypatch.setattr(vector_cache, "SPARE", 60)
    monkeypatch.setattr(search, "FEW", 10)
    with world.service().write(ANA) as store:
        made = [shelve(store, "note", tags=("rare",) if n in RARE else ()) for n in range(300)]
        store.passages.add_vectors("model", [id for _, id in made], VECTORS)
    return made


def nearest(service, shelved, limit=3, **filter):
    with service.read(ANA) as store:
        found = store.search.nearest("model", QUERY, Filter(**filter), limit)
    return [[id for _, id in shelved].index(id) for id in found]


def pack(service):
    return sum(iter(service.database.pack_vectors, False))


def packed(service):
    with closing(sqlite3.connect(service.database.path)) as db:
        packs = db.execute("SELECT ids FROM vector_pack").fetchall()
    return set(np.frombuffer(b"".join(ids for (ids,) in packs), "<i8").tolist())


def test_searches_with_and_without_a_filter_agree_with_exact_ones(world, shelved):
    running = world.service()
    assert nearest(running, shelved) == BEST_FIRST[:3]

    assert pack(running) == 2

    for service in (running, world.service()):
        assert nearest(service, shelved) == BEST_FIRST[:3]
        assert nearest(service, shelved, tags=("rare",)) == RARE[:3]
        assert sorted(nearest(service, shelved, 400)) == list(range(300))


def test_a_pack_goes_with_any_of_its_vectors_and_is_made_again_without_it(world, shelved):
    service = world.service()
    pack(service)
    nearest(service, shelved)
    best = next(n for n in BEST_FIRST if n < 128)
    memory, id = shelved[best]
    others, before = [n for n in BEST_FIRST if n != best][:3], packed(service)

    with service.write(ANA) as store:
        store.item_writes.erase([memory])

    assert id not in packed(service) and nearest(service, shelved) == others
    assert pack(service) == 1
    assert packed(service) == before - {id} and nearest(service, shelved) == others
