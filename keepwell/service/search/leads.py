"""Where the entity graph leads from the names in a query."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from keepwell.domain import Filter
from keepwell.language.entities import SAME_AS, asked_of_self, query_keys
from keepwell.storage.database import Store
from keepwell.storage.stores.graph import Edge

USER = "user"
MAX_EDGES = 60
# Everyone who works at one firm is two steps from everyone else there, and that says nothing.
HUB_EDGES = 12
MAX_MEMORIES = 8
MAX_ALIASES = 4


@dataclass(frozen=True, slots=True)
class Leads:
    memories: Mapping[str, float]
    """How close each is to what the query names, up to 1."""
    rewrites: Sequence[str]


NO_LEADS = Leads({}, ())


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
        ends = {end for end in ends if not is_shared_name(store, end, filter)}
        further = store.graph.edges(ends, filter, HUB_EDGES + 1)
        for edge in further if len(further) <= HUB_EDGES else ():
            memories.setdefault(edge.memory_id, 0.25)
    return Leads(memories, rewrites)


def aliases(store: Store, keys: Collection[str], filter: Filter) -> list[tuple[str, str, str]]:
    """Each key with another that means the same, and the memory that says so."""
    found = []
    for edge in store.graph.edges(keys, filter, MAX_EDGES, SAME_AS):
        if edge.object in keys and not is_shared_name(store, edge.subject, filter):
            found.append((edge.object, edge.subject, edge.memory_id))
        if edge.subject in keys:
            # What is said of "my friend" need not be about this one of several friends.
            sharing = store.graph.edges([edge.object], filter, MAX_EDGES, SAME_AS)
            if {other.subject for other in sharing if other.object == edge.object} == {
                edge.subject
            }:
                found.append((edge.subject, edge.object, edge.memory_id))
    return found


def is_shared_name(store: Store, key: str, filter: Filter) -> bool:
    """A first name with two roles, as in "my dentist Omar" and "my brother Omar", may be two."""
    edges = store.graph.edges([key], filter, MAX_EDGES, SAME_AS) if " " not in key else ()
    roles = {edge.object.partition("'s ") for edge in edges if edge.subject == key}
    owners = [owner for owner, mark, _ in roles if mark]
    return len(set(owners)) < len(owners)


def walk(store: Store, start: list[str], depth: int, filter: Filter) -> tuple[list[Edge], bool]:
    """Edges, nearest first, and whether they are all there are."""
    edges = dict.fromkeys(store.graph.edges(start, filter, MAX_EDGES + 1))
    seen, complete = {USER, *start}, True
    for _ in range(depth - 1):
        for key in [end for edge in edges for end in (edge.subject, edge.object)]:
            if (
                key not in seen
                and len(edges) <= MAX_EDGES
                and not is_shared_name(store, key, filter)
            ):
                seen.add(key)
                further = store.graph.edges([key], filter, HUB_EDGES + 1)
                complete &= len(further) <= HUB_EDGES
                edges |= dict.fromkeys(further[:HUB_EDGES])
    return list(edges)[:MAX_EDGES], complete and len(edges) <= MAX_EDGES
