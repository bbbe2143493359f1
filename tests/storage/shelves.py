"""Putting memories straight into a store, with chosen terms and vectors."""

import numpy as np

from keepwell.domain import Memory, Passage, Scope, new_id
from keepwell.policies.access import own
from keepwell.text.terms import index_terms


def private(user):
    return own(user, "test", [Scope("user", user)])


def unit_vectors(count, width, seed=0):
    vectors = np.random.default_rng(seed).normal(size=(count, width)).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def shelve(store, content, **fields):
    """The memory, and the id of its one passage."""
    times = ("valid_from", "recorded_at", "stated_at", "updated_at", "confirmed_at")
    memory = Memory(
        id=new_id("m"),
        content=content,
        source="user",
        agent="test",
        **dict.fromkeys(times, store.now),
        **{"kind": "fact", "scope": Scope("user", store.access.user), **fields},
    )
    store.item_writes.add(memory)
    (id,) = store.passages.add(memory, [Passage(0, len(content), index_terms(content))])
    return memory, id
