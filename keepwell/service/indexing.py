"""Making items findable: passages and terms at once, vectors as soon as a model is ready."""

from collections.abc import Collection
from dataclasses import dataclass

from keepwell.domain import Access, Item, ItemType, Memory, Passage, Turn
from keepwell.inference.models import Encoder
from keepwell.policies.contradiction import slots
from keepwell.retrieval.passages import split
from keepwell.service.core import Service
from keepwell.storage.database import Store
from keepwell.storage.vector_cache import Vectors

INLINE_PASSAGES = 64


@dataclass(frozen=True, slots=True)
class Embedding:
    model: str
    vectors: Vectors
    """For the leading passages; the rest of a very long text is left to the background."""


@dataclass(frozen=True, slots=True)
class Features:
    passages: list[Passage]
    slots: frozenset[str] = frozenset()
    embedding: Embedding | None = None


def describe(service: Service, content: str) -> Features:
    """A memory's features. This is slow, so it belongs outside the write lock."""
    passages = split(content)
    embedding = None
    if encoder := service.encoder.get():
        texts = [content[passage.start : passage.end] for passage in passages[:INLINE_PASSAGES]]
        embedding = Embedding(encoder.identity, encoder.encode_passages(texts))
    return Features(passages, slots(content, service.settings.contradictions), embedding)


def describe_turn(turn: Turn) -> Features:
    """Turns arrive in bulk, so their vectors are left to the background."""
    return Features(split(turn.content))


def index(store: Store, item: Item, features: Features) -> None:
    ids = store.passages.add(item, features.passages)
    embedded = 0
    if embedding := features.embedding:
        embedded = len(embedding.vectors)
        store.passages.add_vectors(embedding.model, ids[:embedded], embedding.vectors)
    if isinstance(item, Memory):
        store.items.set_slots(item, features.slots)
        if not embedded:
            store.chores.add("compare", item)


def embed_backlog(
    service: Service, access: Access, encoder: Encoder, types: Collection[ItemType], limit: int
) -> int:
    """Embeds up to `limit` passages that lack this model's vector, and returns how many."""
    with service.read(access) as store:
        backlog = store.passages.backlog(encoder.identity, types, limit)
    if backlog:
        texts = [f"{one.speaker}: {one.text}" if one.speaker else one.text for one in backlog]
        vectors = encoder.encode_passages(texts)
        with service.write(access) as store:
            store.passages.add_vectors(encoder.identity, [one.id for one in backlog], vectors)
    return len(backlog)


def model_notice(service: Service) -> str:
    """Why search by meaning is off."""
    if problem := service.encoder.problem:
        return f"Only keywords are searched, since the model is unavailable: {problem}."
    return (
        "Only keywords are searched until the model is ready. A running server prepares it, and "
        "so does `keepwell maintain`."
    )
