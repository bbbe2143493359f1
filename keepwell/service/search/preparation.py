"""Getting a query ready for search: reading it, and embedding it with each encoder."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from keepwell.domain import Access, Filter, ItemType, ModelError, StoreError
from keepwell.inference.models import Encoder
from keepwell.language import dates
from keepwell.retrieval.calibration import Calibration
from keepwell.retrieval.query import Reading, read
from keepwell.service.runtime import Service
from keepwell.service.timing import stage
from keepwell.service.write.indexing import calibrated, embed_backlog, model_notice
from keepwell.storage.sqlite.vector_cache import Vectors

CATCH_UP = 32
"""A backlog of up to this many passages is embedded before the search, not after it."""
COUNTED = 500


@dataclass(frozen=True, slots=True)
class Probe:
    """One encoder's vectors for the query and its rewrites."""

    model: str
    vectors: Vectors
    calibration: Calibration


@dataclass(frozen=True, slots=True)
class Question:
    reading: Reading
    texts: dict[ItemType, list[str]]
    """The wordings to search each type of item with."""
    probes: dict[ItemType, list[Probe]]
    """The main encoder's comes first."""
    filter: Filter
    shortfall: str | None
    """Why the search can't be wholly by meaning."""

    @property
    def narrowed(self) -> bool:
        filter = self.filter
        return bool(filter.kinds or filter.tags or filter.since or filter.until)


def prepare(service: Service, access: Access, texts: Sequence[str], filter: Filter) -> Question:
    """Slow, so it belongs outside a transaction. The query comes first, then its rewrites."""
    policy = service.settings.recall
    with stage("read query"), service.read(access) as store:
        only_memories = filter.kinds or filter.tags or "turn" not in filter.types
        turns = not only_memories and store.candidates.has_turns()
        types = [type for type in filter.types if type == "memory" or turns]
        speakers = store.candidates.speakers() if turns and policy.weights["speaker"] else ()
        periods = [found.period for found in dates.find_dates(texts[0], service.local_now())]
        reading = read(texts[0], speakers, periods[:3])
        wanted = service.encoders_for(types) if "vector" in policy.retrievers else []
        encoders = [(model, model.get(), of) for model, of in wanted]
        backlog_size = store.passages.backlog_size
        waiting = [backlog_size(e.identity, of, COUNTED) if e else 0 for _, e, of in encoders]

    wordings = {t: [reading.topic if t == "turn" else texts[0], *texts[1:]] for t in types}
    probes: dict[ItemType, list[Probe]] = {type: [] for type in types}
    shortfall = None
    with stage("embed query"):
        for (model, encoder, of), backlog in zip(encoders, waiting, strict=True):
            if encoder is None:
                shortfall = model_notice(service, model)
                break
            try:
                shortfall = _catch_up(service, access, encoder, of, backlog) or shortfall
                distinct = list(dict.fromkeys(text for type in of for text in wordings[type]))
                vectors, scale = encoder.encode_queries(distinct), calibrated(model, encoder)
            except ModelError as error:
                shortfall = f"Search by meaning failed: {error}."
                break
            for type in of:
                rows = [distinct.index(text) for text in wordings[type]]
                probes[type].append(Probe(encoder.identity, vectors[rows], scale))
    return Question(reading, wordings, probes, filter, shortfall)


def _catch_up(
    service: Service, access: Access, encoder: Encoder, types: Sequence[ItemType], waiting: int
) -> str | None:
    if 0 < waiting <= CATCH_UP:
        with suppress(StoreError):
            embed_backlog(service, access, encoder, types, CATCH_UP)
            return None
    if waiting:
        service.work_due.set()
        count = f"{waiting} or more" if waiting == COUNTED else waiting
        return f"{count} passages are not embedded yet, and are found mainly by keyword."
    return None
