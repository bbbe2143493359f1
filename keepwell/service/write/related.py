"""Reading the memories that a write may bear on."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta

from keepwell.domain import Filter, Memory, NotFound, spelt_out
from keepwell.language.classifier import ONE_AT_A_TIME
from keepwell.policies.supersession import Neighbour, Related
from keepwell.retrieval.bm25 import BM25
from keepwell.service.write.indexing import Features
from keepwell.storage.database import Store
from keepwell.text.budget import shorten
from keepwell.text.terms import query_terms

NEAREST = 4
BEST_BY_KEYWORD = 4
LEAST_COSINES = (0.15, 0.25, 0.5, 0.5)
"""For the nearest memory to be judged, for the second nearest, and so on."""
LATE = timedelta(days=1)


def memories(store: Store, argument: str, ids: Collection[str]) -> list[Memory]:
    """An id that is held, or outside the caller's reach, is like one that never existed."""
    items = store.items.get(ids).values()
    found = {item.id: item for item in items if isinstance(item, Memory) and not item.held}
    for id in ids:
        if id not in found:
            raise NotFound(
                f"{argument}: no memory has the id {shorten(id, 40)!r}; find ids with recall"
            )
    return list(found.values())


def read_related(
    store: Store, memory: Memory, features: Features | None, replaced: Sequence[Memory] = ()
) -> Related:
    """Without `features`, no neighbours are looked for."""
    return Related(
        twins=store.items.repeated_by(memory),
        same_key=same_key(store, memory),
        near=_neighbours(store, memory, features) if features and not memory.held else (),
        replaced=replaced,
        heirs=heirs(store, memory, replaced),
    )


def heirs(store: Store, memory: Memory, replaced: Sequence[Memory]) -> list[Memory]:
    """The others in its scope that hold in place of what it is to replace."""
    found = filter(None, (heir_of(store, old) for old in replaced))
    return [heir for heir in found if heir.scope == memory.scope and heir.id != memory.id]


def heir_of(store: Store, memory: Memory) -> Memory | None:
    """What holds now in place of a superseded memory, however many came between."""
    seen = {memory.id}
    while memory.status == "superseded" and (id := memory.superseded_by) and id not in seen:
        seen.add(id)
        if not isinstance(successor := store.items.get([id]).get(id), Memory):
            break
        memory = successor
    return memory if len(seen) > 1 and memory.status == "active" else None


def same_key(store: Store, memory: Memory) -> list[Memory]:
    return store.items.with_key(memory.scope, memory.key) if memory.key else []


def _neighbours(store: Store, memory: Memory, features: Features) -> list[Neighbour]:
    cosines = _similar(store, memory, features)
    cosines.pop(memory.id, None)
    ids = worth_judging(cosines)
    # A new home or job may have no word in common with the old one.
    for label in memory.labels & ONE_AT_A_TIME:
        ids += [one.id for one in store.items.labelled(label, 3) if one.scope == memory.scope]
    settled = {memory.id, *store.links.partners([memory.id], "compatible")[memory.id]}
    settled |= store.transfer.peers(memory.id, ids)
    found = [
        Neighbour(other, cosines.get(other.id))
        for other in store.items.get(id for id in ids if id not in settled).values()
        # With a key on each, the caller has said whether they are rivals.
        if isinstance(other, Memory) and not (other.key and memory.key)
    ]
    return sorted(found, key=lambda one: -(one.cosine or 0))


def worth_judging(similarity: Mapping[str, float | None]) -> list[str]:
    """Judging is most of a write's time, and what a memory outdates is nearly always near it."""
    cosines = {id: 1.0 if cosine is None else cosine for id, cosine in similarity.items()}
    ranked = sorted(cosines, key=lambda id: (-cosines[id], id))
    return [id for id, least in zip(ranked, LEAST_COSINES, strict=False) if cosines[id] >= least]


def _similar(store: Store, memory: Memory, features: Features) -> dict[str, float | None]:
    """Candidates by meaning and by keyword, with their cosine where there is one."""
    search = store.search
    same_scope = Filter(within=memory.scope, statuses=("active", "scheduled", "archived"))
    opening = features.passages[0]
    terms = query_terms(spelt_out(memory.content[opening.start : opening.end], memory.dates))
    rarest = BM25(terms, search.frequencies(terms), search.totals()).shares
    ids = search.matching(list(rarest)[:8], same_scope, BEST_BY_KEYWORD)
    cosines: dict[int, float] = {}
    if embedding := features.embedding:
        query = embedding.vectors[0]
        ids += search.nearest(embedding.model, query, same_scope, NEAREST + 1)  # and itself
        if memory.valid_from < store.now - LATE:  # what held then may have ended since
            then = replace(same_scope, as_of=memory.valid_from)
            ids += search.nearest(embedding.model, query, then, NEAREST)
        vectors = search.vectors(embedding.model, ids)
        cosines = {
            id: float(embedding.calibration.as_reference(v @ query)) for id, v in vectors.items()
        }
    closest_last = sorted(search.passages(ids), key=lambda found: cosines.get(found.id, -1))
    return {found.item_id: cosines.get(found.id) for found in closest_last}
