"""Making items findable: passages and terms at once, vectors as soon as a model is ready."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from keepwell.domain import (
    Access,
    Item,
    ItemType,
    Memory,
    ModelError,
    ModelNotReady,
    Passage,
    Relation,
    Turn,
    spelt_out,
)
from keepwell.inference.models import Encoder, Model
from keepwell.language.classifier import READ
from keepwell.language.entities import Extracted, extract
from keepwell.retrieval import calibration
from keepwell.retrieval.calibration import Calibration
from keepwell.service.runtime import Service
from keepwell.settings import MEMORY_ENCODER
from keepwell.storage.database import Store
from keepwell.storage.sqlite.vector_cache import Vectors
from keepwell.text.passages import PASSAGE_CHARACTERS, split
from keepwell.text.terms import index_terms

INLINE_PASSAGES = 64
NO_ENTITIES = Extracted((), ())

_calibrations: dict[str, Calibration] = {}


@dataclass(frozen=True, slots=True)
class Embedding:
    model: str
    vectors: Vectors
    """For the leading passages; the rest of a very long text is left to the background."""
    calibration: Calibration


@dataclass(frozen=True, slots=True)
class Features:
    passages: list[Passage]
    found: Extracted = NO_ENTITIES
    given: Sequence[Relation] = ()
    embedding: Embedding | None = None
    second: Embedding | None = None
    """From the memory encoder, which only recall uses."""

    @property
    def embedded(self) -> bool:
        return self.embedding is not None and len(self.embedding.vectors) == len(self.passages)


def describe(
    service: Service, memory: Memory, given: Sequence[Relation] = (), *, embed: bool = True
) -> Features:
    """Embedding is slow, so it belongs outside the write lock."""
    content = memory.content
    passages = split(content)
    texts = [spelt_out(content[one.start : one.end], memory.dates) for one in passages]
    if memory.dates:  # so that it is found by the days that it means
        passages = [
            replace(one, terms=index_terms(text)) for one, text in zip(passages, texts, strict=True)
        ]
    encoders = service.encoders_for(("memory",)) if embed else []
    embeddings = [_embedding(model, texts[:INLINE_PASSAGES]) for model, _ in encoders]
    return Features(passages, extract(content), given, *embeddings)


def embed_ahead(service: Service, text: str) -> None:
    """Begins the slow part of `describe`, for a memory whose dates are spelt out in `text`."""
    if len(text) <= PASSAGE_CHARACTERS:
        models = [model for model, _ in reversed(service.encoders_for(("memory",)))]
        service.models.ahead([partial(_embedding, model, [text]) for model in models])


def _embedding(model: Model[Encoder], texts: Sequence[str]) -> Embedding | None:
    with suppress(ModelError):  # the write matters more, and the background will try again
        if encoder := model.get():
            vectors = encoder.encode_passages(texts)
            return Embedding(encoder.identity, vectors, calibrated(model, encoder))
    return None


def describe_stored(service: Service, store: Store, memory: Memory) -> Features:
    """Enough to find its neighbours: its passages, and any vector that the store already has."""
    features = Features(split(memory.content))
    if encoder := service.encoder.get():
        opening = list(store.search.openings([memory.id]).values())
        for vector in store.search.vectors(encoder.identity, opening).values():
            return replace(
                features,
                embedding=Embedding(
                    encoder.identity, vector[None], calibrated(service.encoder, encoder)
                ),
            )
    return features


def describe_turn(turn: Turn) -> Features:
    """Turns arrive in bulk, so their vectors are left to the background."""
    return Features(split(turn.content))


def index(store: Store, item: Item, features: Features, *, new: bool = False) -> None:
    """A `new` item has no labels or edges to be dropped first."""
    embeddings = filter(None, (features.embedding, features.second))
    store.passages.add(item, features.passages, {one.model: one.vectors for one in embeddings})
    if isinstance(item, Memory):
        store.item_writes.save_labels(item, new=new)
        if READ not in item.labels:
            store.jobs.add("rebuild", item)
        found = features.found
        store.graph.set(item, found.entities, found.relations, features.given, new=new)


def relate(store: Store, memory: Memory, features: Features, kept: Sequence[Relation] = ()) -> None:
    found = features.found
    store.graph.set(memory, found.entities, found.relations, [*kept, *features.given])


def still_stated(given: Sequence[Relation], old: str, new: str) -> list[Relation]:
    """A relation that the caller gave outlives an edit, unless the edit removed one of its ends."""
    old, new = old.casefold(), new.casefold()
    return [
        relation
        for relation in given
        for names in [(relation.subject.name.casefold(), relation.object.name.casefold())]
        if all(name in new or name not in old for name in names)
    ]


def embed_backlog(
    service: Service, access: Access, encoder: Encoder, types: Collection[ItemType], limit: int
) -> int:
    """Embeds up to `limit` passages that lack this model's vector, and returns how many."""
    with service.read(access) as store:
        texts = backlog_texts(store, encoder.identity, types, limit)
    if texts:
        vectors = _encoded(encoder, list(texts.values()))
        with service.write(access) as store:
            store.passages.add_vectors(encoder.identity, list(texts), vectors)
        service.database.pack_vectors()
    return len(texts)


def backlog_texts(
    store: Store, model: str, types: Collection[ItemType], limit: int
) -> dict[int, str]:
    """By passage, as the encoder is to read them."""
    backlog = store.passages.backlog(model, types, limit)
    passages = store.candidates.by_id([one.id for one in backlog]) if "memory" in types else []
    dated = {one.id: spelt_out(one.text, one.dates) for one in passages}
    return {
        one.id: f"{one.speaker}: {one.text}" if one.speaker else dated.get(one.id, one.text)
        for one in backlog
    }


def _encoded(encoder: Encoder, texts: Sequence[str]) -> Vectors:
    """A text on which a working model fails is close to nothing, and is found by keyword."""
    try:
        return encoder.encode_passages(texts)
    except ModelNotReady:
        raise
    except ModelError:
        if len(texts) == 1:
            return 0 * encoder.encode_passages(["The model works."])
        return np.concatenate([_encoded(encoder, [text]) for text in texts])


def model_notice(service: Service, model: Model[object]) -> str:
    """Why search falls short without this model."""
    effect = "Only keywords are searched" if model is service.encoder else "Ranking is weaker"
    if model.problem:
        return f"{effect}, since a model is unavailable: {model.problem}."
    return (
        f"{effect} until the models are ready. A running server prepares them, and so does "
        "`keepwell maintain`."
    )


def calibrated(model: Model[Encoder], encoder: Encoder) -> Calibration:
    if model.name == MEMORY_ENCODER:
        return calibration.TRAINED
    if known := calibration.KNOWN.get(model.name) or _calibrations.get(encoder.identity):
        return known
    questions = encoder.encode_queries(calibration.QUESTIONS)
    measured = calibration.from_probe(questions, encoder.encode_passages(calibration.STATEMENTS))
    return _calibrations.setdefault(encoder.identity, measured)
