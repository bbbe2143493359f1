"""Walking the entity graph."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from keepwell.domain import Access, EntityType, Filter
from keepwell.policies import framing
from keepwell.retrieval.budget import pack, tokens
from keepwell.retrieval.entities import SAME_AS, asked_of_self, entity, query_keys
from keepwell.service.arguments import Name, Request, When, instant
from keepwell.service.core import Service
from keepwell.service.results import Data, ItemView, Result, glimpse
from keepwell.storage.database import Store
from keepwell.storage.graph import Edge

USER = "user"
MAX_EDGES = 60
# Everyone who works at one firm is two steps from everyone else there, and that says nothing.
HUB_EDGES = 12
MAX_MEMORIES = 8
MAX_ALIASES = 4
BUDGET = 3_000


@dataclass(frozen=True, slots=True)
class Leads:
    memories: Mapping[str, float]
    """How close each is to what the query names, up to 1."""
    rewrites: Sequence[str]


NO_LEADS = Leads({}, ())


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
        )
        start = list(
            dict.fromkeys([*keys, *(other for _, other, _ in aliases(store, keys, filter))])
        )
        edges, complete = _walk(store, start, request.depth, filter)
        ends = [*start, *(end for edge in edges for end in (edge.subject, edge.object))]
        known = store.graph.entities(set(ends), filter)
        ids = [id for key in start for id in store.graph.mentioning(key, filter, MAX_MEMORIES)]
        memories = [glimpse(one, zone, 200) for one in store.items.get(ids[:MAX_MEMORIES]).values()]
    views = (
        RelationView(
            subject=known[edge.subject].name,
            predicate=edge.predicate,
            object=known[edge.object].name,
            memory_id=edge.memory_id,
        )
        for edge in edges
    )
    relations, cut = pack(views, BUDGET, RelationView.cost, lambda view: None)
    shown = dict.fromkeys(ends[: len(start) + 2 * len(relations)])
    service.audit_read(access, {*(r.memory_id for r in relations), *(m.id for m in memories)})
    return Neighbourhood(
        entities=[EntityView(name=known[key].name, type=known[key].type) for key in shown],
        relations=relations,
        memories=memories,
        truncated=cut or not complete,
        notice=None if complete and not cut else "There is more; ask about one of these entities.",
    )


def leads(store: Store, query: str, filter: Filter) -> Leads:
    """What the graph adds to a search: other names for what the query names, and what is near."""
    filter = replace(filter, types=("memory",))
    if predicate := asked_of_self(query):
        own = store.graph.edges([USER], filter, HUB_EDGES, predicate)
        return Leads({edge.memory_id: 1.0 for edge in own if edge.subject == USER}, ())
    keys = query_keys(query)
    direct = store.graph.edges(keys, filter, MAX_EDGES)
    if not direct:
        return NO_LEADS
    memories: dict[str, float] = {}
    rewrites = []
    has_alias = len(direct) == MAX_EDGES or any(edge.predicate == SAME_AS for edge in direct)
    for key, other, id in aliases(store, keys, filter)[:MAX_ALIASES] if has_alias else ():
        if other != USER and other not in keys:
            memories |= dict.fromkeys([id, *store.graph.mentioning(other, filter, HUB_EDGES)], 1.0)
            named = set(key.replace("'s", "").split())
            rest = [word for word in re.findall(r"\w+", query) if word.lower() not in named]
            rewrites.append(" ".join([other.removeprefix("user's "), *rest]))
            direct += store.graph.edges([other], filter, HUB_EDGES)
    if len(direct) <= HUB_EDGES:
        ends = {end for edge in direct for end in (edge.subject, edge.object)} - {USER, *keys}
        further = store.graph.edges(ends, filter, HUB_EDGES + 1)
        for edge in further if len(further) <= HUB_EDGES else ():
            memories.setdefault(edge.memory_id, 0.25)
    return Leads(memories, rewrites)


def aliases(store: Store, keys: Collection[str], filter: Filter) -> list[tuple[str, str, str]]:
    """Each key with another that means the same, and the memory that says so."""
    found = []
    for edge in store.graph.edges(keys, filter, MAX_EDGES, SAME_AS):
        if edge.object in keys:
            found.append((edge.object, edge.subject, edge.memory_id))
        if edge.subject in keys:
            # What is said of "my friend" need not be about this one of several friends.
            sharing = store.graph.edges([edge.object], filter, MAX_EDGES, SAME_AS)
            if {other.subject for other in sharing if other.object == edge.object} == {
                edge.subject
            }:
                found.append((edge.subject, edge.object, edge.memory_id))
    return found


def _walk(store: Store, start: list[str], depth: int, filter: Filter) -> tuple[list[Edge], bool]:
    """Edges, nearest first, and whether they are all there are."""
    edges = dict.fromkeys(store.graph.edges(start, filter, MAX_EDGES + 1))
    seen, complete = {USER, *start}, True
    for _ in range(depth - 1):
        for key in [end for edge in edges for end in (edge.subject, edge.object)]:
            if key not in seen and len(edges) <= MAX_EDGES:
                seen.add(key)
                further = store.graph.edges([key], filter, HUB_EDGES + 1)
                complete &= len(further) <= HUB_EDGES
                edges |= dict.fromkeys(further[:HUB_EDGES])
    return list(edges)[:MAX_EDGES], complete and len(edges) <= MAX_EDGES
