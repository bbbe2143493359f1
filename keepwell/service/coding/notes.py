"""Which of a project's memories are conventions, which are news, and which are still to do."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keepwell.domain import Filter, Kind, Memory
from keepwell.language.coding import stage
from keepwell.language.purposes import LONGEST, Note, purpose
from keepwell.service.coding.embedding import has_default_encoder
from keepwell.service.coding.todos import is_task
from keepwell.service.runtime import Service
from keepwell.storage.database import Store
from keepwell.storage.sqlite.vector_cache import Vectors

AT_EACH_END = 150
"""So many of the oldest memories are read, and so many of the newest."""
LASTING, SURELY, NEWS = 0.5, 0.8, 0.25
KINDS: tuple[Kind, ...] = ("preference", "fact", "state", "insight", "identity", "procedure")
# Its kind counts too, as does having been extracted rather than stored on purpose.
LEANING: dict[Kind, float] = {"procedure": 0.2, "preference": 0.2, "state": -0.2, "episode": -0.3}
EXTRACTED = -0.25
_NO_VECTOR = np.zeros(384, np.float32)


@dataclass(frozen=True, slots=True)
class ProjectNotes:
    conventions: list[Memory]
    """The surest first."""
    to_do: list[Memory]
    others: list[Memory]
    """News last."""


def project_notes(service: Service, store: Store) -> ProjectNotes:
    """Its current memories, less those that are limited to some paths."""
    memories = _memories(store) if store.access.project else []
    model = service.encoder.identity if has_default_encoder(service) else None
    vectors = _vectors(store, model, memories) if model and memories else {}
    to_do, lasts = [], {}
    for memory in memories:
        chances = stage(memory.content, vectors.get(memory.id))
        passing = (_passing(memory, vectors.get(memory.id)) + 1 - chances["lasting"]) / 2
        if is_task(memory, chances["to do"]):
            to_do.append(memory)
        else:
            guessed = 0 if memory.confidence is None else EXTRACTED
            lasts[memory] = 1 - passing + LEANING.get(memory.kind, 0) + guessed
    # In broad bands, within which the oldest comes first: it is what the rest was built on.
    conventions = [m for m in lasts if lasts[m] > LASTING or m.importance > 0.5]
    conventions.sort(key=lambda memory: (-memory.importance, lasts[memory] < SURELY))
    kept = {memory.id for memory in conventions}
    others = [m for m in reversed(lasts) if m.id not in kept]
    return ProjectNotes(conventions, to_do, sorted(others, key=lambda m: lasts[m] < NEWS))


def _memories(store: Store) -> list[Memory]:
    """Oldest first."""
    scopes = Filter(scopes=("project", "team", "agent"))
    lasting = store.items.ids(Filter(scopes=scopes.scopes, kinds=KINDS))[::-1]
    latest = store.items.newest(scopes, AT_EACH_END)
    items = store.items.get([*lasting[:AT_EACH_END], *lasting[-AT_EACH_END:], *latest]).values()
    found = (m for m in items if isinstance(m, Memory) and m.source != "external" and not m.paths)
    return sorted(found, key=lambda memory: memory.recorded_at)


def _vectors(store: Store, model: str, memories: Sequence[Memory]) -> dict[str, Vectors]:
    openings = store.search.openings([memory.id for memory in memories])
    vectors = store.search.vectors(model, list(openings.values()))
    return {id: vectors[passage] for id, passage in openings.items() if passage in vectors}


def _passing(memory: Memory, vector: Vectors | None) -> float:
    """A second opinion on whether it is news or a task. With no vector, it goes by the words."""
    known = _NO_VECTOR if vector is None else vector
    return purpose(Note(memory.content[:LONGEST]), known, _NO_VECTOR)["progress"]
