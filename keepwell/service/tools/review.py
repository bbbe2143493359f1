"""Work for the assistant to settle: conflicts, stale or outdated memories, repeats, clusters."""

from typing import Annotated

from pydantic import Field

from keepwell.domain import Access, LinkKind
from keepwell.service.arguments import Request
from keepwell.service.coding.files import outdated_memories, told
from keepwell.service.results import Data, ItemView, Result, glimpse, optional
from keepwell.service.runtime import Service
from keepwell.service.search.clusters import ripe_clusters
from keepwell.settings import Settings
from keepwell.storage.database import Store
from keepwell.text import framing

CHARACTERS = 240
MAX_CLUSTERS = 2


class Review(Request):
    limit: Annotated[int, Field(ge=1, le=50)] = 5
    """Of each sort."""


class Pair(Data):
    newer: ItemView
    older: ItemView


class Cluster(Data):
    memories: list[ItemView]


class Reviewed(Result):
    conflicts: list[Pair]
    stale: list[ItemView]
    duplicates: list[Pair]
    clusters: list[Cluster]
    outdated: list[ItemView] | None = optional()
    """These name a file that was deleted or renamed."""

    def lines(self) -> list[str]:
        groups = [
            *(("May conflict:", [pair.newer, pair.older]) for pair in self.conflicts),
            *(("May be duplicates:", [pair.newer, pair.older]) for pair in self.duplicates),
            *([("Not confirmed for a long time:", self.stale)] if self.stale else []),
            *([("A file that it names is gone:", self.outdated)] if self.outdated else []),
            *(("May hold an insight:", cluster.memories) for cluster in self.clusters),
        ]
        lines = [
            line
            for title, views in groups
            for line in (framing.NOTE + title, *(view.line() for view in views))
        ]
        return [framing.HEADER, *lines] if lines else ["Nothing needs review."]


def review(service: Service, access: Access, request: Review) -> Reviewed:
    zone, limit = service.settings.zone, request.limit
    with service.read(access) as store:
        conflicts = _pairs(service.settings, store, "conflict", limit + 1)
        duplicates = _pairs(service.settings, store, "duplicate", limit + 1)
        outdated = outdated_memories(store)
        fading = store.items.fading(service.settings.decay.stale_share, limit + 1)
        groups = ripe_clusters(service, store, min(limit, MAX_CLUSTERS))
    clusters = [Cluster(memories=[glimpse(m, zone, CHARACTERS) for m in group]) for group in groups]
    more = any(len(found) > limit for found in (conflicts, duplicates, fading, outdated))
    pairs = conflicts[:limit] + duplicates[:limit]
    stale = [glimpse(memory, zone, CHARACTERS) for memory in fading[:limit]]
    views = [view for pair in pairs for view in (pair.newer, pair.older)] + stale
    untied = [
        glimpse(memory, zone, CHARACTERS).model_copy(update={"files_gone": told(gone)})
        for memory, gone in outdated[:limit]
    ]
    views += untied
    views += [view for cluster in clusters for view in cluster.memories]
    service.audit_read(access, [view.id for view in views])
    advice = (
        "Settle a pair by updating the one to keep, with the other's id in `replaces` or in "
        '`compatible_with`. Update a stale memory with action "confirm" or "retire".'
    )
    if untied:
        advice += (
            " Where a file is gone from this branch, correct the memory's content or confirm it; "
            "retire it only if no other branch needs it."
        )
    if clusters:
        advice += (
            " If a cluster shows something that none of its memories says, remember that with kind "
            '"insight" and their ids as `evidence`; if not, update one with the rest in '
            "`compatible_with`."
        )
    return Reviewed(
        conflicts=conflicts[:limit],
        duplicates=duplicates[:limit],
        stale=stale,
        outdated=untied,
        clusters=clusters,
        notice=(advice + (" Then review again for more." if more else "")) if views else None,
    )


def _pairs(settings: Settings, store: Store, kind: LinkKind, limit: int) -> list[Pair]:
    pairs = []
    for ids in store.links.open_pairs(kind, limit):
        items = sorted(store.items.get(ids).values(), key=lambda i: (i.valid_from, i.recorded_at))
        older, newer = (glimpse(item, settings.zone, CHARACTERS) for item in items)
        pairs.append(Pair(newer=newer, older=older))
    return pairs
