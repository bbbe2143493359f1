"""A scope with too many vectors to hold them exactly."""

import numpy as np
import pytest

from keepwell.domain import Filter
from keepwell.storage.sqlite import search, vector_cache
from keepwell.storage.sqlite.faiss_indexes import Compressed
from tests.storage.shelves import private, shelve, unit_vectors

pytestmark = pytest.mark.sqlite
ANA = private("ana")


def alike(count, seed):
    """As an encoder's are, they are far from centred."""
    vectors = unit_vectors(count, 384, seed) + unit_vectors(1, 384, seed=99)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_its_estimates_can_be_ranked_beside_exact_cosines():
    vectors, query = alike(500, seed=0), alike(1, seed=1)[0]
    index = Compressed(vectors)
    index.add(np.arange(500), vectors)

    errors = [cosine - vectors[id] @ query for cosine, id in index.nearest(query, 500, None)]

    assert len(errors) == 500 and np.abs(errors).max() < 0.1


def test_searches_with_and_without_a_filter_agree_with_exact_ones(world, monkeypatch):
    monkeypatch.setattr(vector_cache, "COMPRESS_FROM", 128)
    monkeypatch.setattr(search, "APPROXIMATE_SPARE", 60)
    monkeypatch.setattr(search, "FEW", 10)
    service, vectors, query = world.service(), alike(310, seed=0), alike(1, seed=1)[0]
    best_first = np.argsort(-vectors @ query).tolist()
    rare = best_first[-5:]

    def stock(rows):
        with service.write(ANA) as store:
            made = [shelve(store, "note", tags=("rare",) if n in rare else ()) for n in rows]
            store.passages.add_vectors("model", [id for _, id in made], vectors[rows])
        return made

    def nearest(**filter):
        with service.read(ANA) as store:
            found = store.search.nearest("model", query, Filter(**filter), 3)
        return [[id for _, id in shelved].index(id) for id in found]

    shelved = stock(range(300))
    nearest()  # which compresses these, so that the rest are held exactly
    shelved += stock(range(300, 310))
    assert nearest() == best_first[:3]
    assert nearest(tags=("rare",)) == rare[:3]

    with service.write(ANA) as store:
        for n in (best_first[0], rare[0]):
            store.passages.remove(shelved[n][0])
    assert nearest() == best_first[1:4]
    assert nearest(tags=("rare",)) == rare[1:4]
