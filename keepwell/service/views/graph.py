"""The entity graph as a whole, for someone who has no entity in mind yet."""

from keepwell.domain import Access, Entity, EntityType, Filter
from keepwell.language.entities import entity
from keepwell.service.paging import Paged, cursor_at, position
from keepwell.service.runtime import Service
from keepwell.service.tools.graph import EntityView, Neighbourhood, RelationView

MAX_RELATIONS = 80
MAX_NAMES = 200


def latest_relations(
    service: Service, access: Access, cursor: str | None
) -> tuple[Neighbourhood, str | None]:
    """With the cursor of those before them."""
    with service.read(access) as store:
        edges, end = store.overview.latest_edges(Filter(), MAX_RELATIONS, position(cursor))
        known = store.overview.entities_of(list({edge.memory_id for edge in edges}))
    ends = dict.fromkeys(end for edge in edges for end in (edge.subject, edge.object))
    service.audit_read(access, dict.fromkeys(edge.memory_id for edge in edges))
    found = Neighbourhood(
        entities=[EntityView(name=known[key].name, type=known[key].type) for key in ends],
        relations=[RelationView.of(edge, known) for edge in edges],
        memories=[],
        truncated=end is not None,
    )
    return found, end and cursor_at(*end)


def names(
    service: Service, access: Access, typed: str, after: str = "", type: EntityType | None = None
) -> Paged[Entity]:
    """In order, those with a word that starts as `typed` does. The cursor is a name's key."""
    start = f" {entity(typed).key}" if typed else ""
    with service.read(access) as store:
        keys = store.graph.containing(start, Filter(), MAX_NAMES + 1, after, type)
        known = store.graph.entities(keys[:MAX_NAMES], Filter())
    further = keys[MAX_NAMES - 1] if len(keys) > MAX_NAMES else None
    return Paged([known[key] for key in keys[:MAX_NAMES]], further)
