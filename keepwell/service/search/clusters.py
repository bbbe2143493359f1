"""Offers clusters of related memories, from which the assistant may draw an insight."""

import numpy as np

from keepwell.domain import Filter, Memory
from keepwell.retrieval.clusters import clusters
from keepwell.service.runtime import Service
from keepwell.service.write.indexing import calibrated
from keepwell.storage.database import Store

LATEST = 200


def ripe_clusters(service: Service, store: Store, limit: int) -> list[list[Memory]]:
    """Nothing until enough importance has gathered that no insight draws on yet."""
    encoder = service.encoder.get()
    recent = {
        item.id: item
        for item in store.items.page(Filter(), LATEST)
        if isinstance(item, Memory) and item.kind != "insight"
    }
    insights = store.items.get(store.links.citing(list(recent))).values()
    cited = {
        id
        for insight in insights
        if isinstance(insight, Memory)
        and insight.kind == "insight"
        and insight.status != "superseded"
        for id in store.links.evidence(insight)
    }
    fresh = [memory for id, memory in recent.items() if id not in cited]
    gathered = sum(memory.importance for memory in fresh)
    if encoder is None or gathered < service.settings.reflection.importance:
        return []
    openings = store.search.openings([memory.id for memory in fresh])
    vectors = store.search.vectors(encoder.identity, list(openings.values()))
    settled = store.links.partners(list(openings), "compatible")
    fresh = [memory for memory in fresh if openings.get(memory.id) in vectors]
    if not fresh:
        return []
    found = []
    stacked = np.stack([vectors[openings[memory.id]] for memory in fresh])
    for positions in clusters(
        calibrated(service.encoder, encoder).as_reference(stacked @ stacked.T)
    ):
        members = [fresh[position] for position in positions]
        ids = {memory.id for memory in members}
        # A cluster is dismissed by marking its members as compatible with one of them.
        unsettled = [memory for memory in members if ids.isdisjoint(settled[memory.id])]
        if len(unsettled) >= 3:
            found.append(unsettled)
    return sorted(found, key=lambda members: -sum(m.importance for m in members))[:limit]
