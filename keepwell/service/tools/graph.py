"""Walking the entity graph."""

from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import Field

from keepwell.domain import Access, Entity, EntityType, Filter
from keepwell.language.entities import entity
from keepwell.service.arguments import Name, Request, When, instant
from keepwell.service.results import Data, ItemView, Result, glimpse, notices
from keepwell.service.runtime import Service
from keepwell.service.search.leads import MAX_MEMORIES, aliases, is_shared_name, walk
from keepwell.storage.stores.graph import Edge
from keepwell.text import framing
from keepwell.text.budget import pack, tokens

BUDGET = 3_000


class Graph(Request):
    entity: Name
    """A name, or a role such as "my sister"."""
    depth: Annotated[int, Field(ge=1, le=3)] = 2
    as_of: When | None = None


class EntityView(Data):
    name: str
    type: EntityType


class RelationView(Data):
    subject: str
    predicate: str
    object: str
    memory_id: str

    @classmethod
    def of(cls, edge: Edge, known: Mapping[str, Entity]) -> Self:
        return cls(
            subject=known[edge.subject].name,
            predicate=edge.predicate,
            object=known[edge.object].name,
            memory_id=edge.memory_id,
        )

    def line(self) -> str:
        return f"[{self.memory_id} relation] " + framing.quote(
            f"{self.subject} | {self.predicate} | {self.object}"
        )

    def cost(self) -> int:
        """With its share of the entities."""
        return tokens(self.model_dump_json() + self.subject + self.object) + 24


class Neighbourhood(Result):
    entities: list[EntityView]
    relations: list[RelationView]
    memories: list[ItemView]
    """The latest that mention the entity."""
    truncated: bool

    def lines(self) -> list[str]:
        if not self.entities:
            return ["Nothing is known of that entity; recall searches by meaning."]
        named = ", ".join(f"{framing.quote(one.name)} ({one.type})" for one in self.entities)
        entries = [r.line() for r in self.relations] + [memory.line() for memory in self.memories]
        return [framing.HEADER, f"{framing.NOTE}Entities: {named}", *entries]


def graph(service: Service, access: Access, request: Graph) -> Neighbourhood:
    zone = service.settings.zone
    filter = Filter(as_of=instant("as_of", request.as_of, zone, end=True))
    key = entity(request.entity).key
    with service.read(access) as store:
        keys = (
            [key]
            if store.graph.entities([key], filter)
            else store.graph.starting_with(key, filter, 3)
            or store.graph.containing(f" {key} ", filter, 3)
        )
        start = list(
            dict.fromkeys([*keys, *(other for _, other, _ in aliases(store, keys, filter))])
        )
        shared = any(is_shared_name(store, key, filter) for key in keys)
        edges, complete = walk(store, start, request.depth, filter)
        ends = [*start, *(end for edge in edges for end in (edge.subject, edge.object))]
        known = store.graph.entities(set(ends), filter)
        ids = [id for key in start for id in store.graph.mentioning(key, filter, MAX_MEMORIES)]
        memories = [glimpse(one, zone, 200) for one in store.items.get(ids[:MAX_MEMORIES]).values()]
    views = (RelationView.of(edge, known) for edge in edges)
    relations, cut = pack(views, BUDGET, RelationView.cost, lambda view: None)
    shown = dict.fromkeys(ends[: len(start) + 2 * len(relations)])
    service.audit_read(access, {*(r.memory_id for r in relations), *(m.id for m in memories)})
    return Neighbourhood(
        entities=[EntityView(name=known[key].name, type=known[key].type) for key in shown],
        relations=relations,
        memories=memories,
        truncated=cut or not complete,
        notice=notices(
            "Several people may have this name; ask for one by their role." if shared else None,
            None if complete and not cut else "There is more; ask about one of these entities.",
        ),
    )
