"""The entity graph as a whole, for someone who has no entity in mind yet."""

from keepwell.domain import Access, Filter
from keepwell.service.runtime import Service
from keepwell.service.tools.graph import EntityView, Neighbourhood, RelationView

MAX_RELATIONS = 80


def latest_relations(service: Service, access: Access) -> Neighbourhood:
    with service.read(access) as store:
        found = store.overview.latest_edges(Filter(), MAX_RELATIONS + 1)
        edges = found[:MAX_RELATIONS]
        known = store.overview.entities_of(list({edge.memory_id for edge in edges}))
    ends = dict.fromkeys(end for edge in edges for end in (edge.subject, edge.object))
    service.audit_read(access, dict.fromkeys(edge.memory_id for edge in edges))
    return Neighbourhood(
        entities=[EntityView(name=known[key].name, type=known[key].type) for key in ends],
        relations=[
            RelationView(
                subject=known[edge.subject].name,
                predicate=edge.predicate,
                object=known[edge.object].name,
                memory_id=edge.memory_id,
            )
            for edge in edges
        ],
        memories=[],
        truncated=len(found) > MAX_RELATIONS,
    )
