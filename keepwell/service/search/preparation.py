"""Getting a query ready for search: reading it, and embedding it with each encoder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from keepwell.domain import Access, Filter, ItemType, ModelError
from keepwell.inference.models import Encoder
from keepwell.language import dates
from keepwell.language.questions import LISTS, Intent, intent_of, subject_terms
from keepwell.retrieval.calibration import Calibration
from keepwell.retrieval.query import Reading, read
from keepwell.service.bilingual import Bilingual
from keepwell.service.runtime import Service
from keepwell.service.timing import stage
from keepwell.service.write.indexing import backlog_texts, calibrated, model_notice
from keepwell.settings import ENGLISH_ENCODER
from keepwell.storage.sqlite.vector_cache import Vectors
from keepwell.text.terms import STOP_WORDS, index_terms

CATCH_UP = 32
"""A backlog of up to this many passages is embedded before the search, not after it."""
COUNTED = 500
ASKING_TERMS = 3
"""With more than these beside its date, a question has a subject."""


@dataclass(frozen=True, slots=True)
class Probe:
    """One encoder's vectors for the query and its rewrites."""

    model: str
    vectors: Vectors
    calibration: Calibration
    unstored: Mapping[int, Vectors]
    """By passage: those that were embedded for this query, since they were still waiting."""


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
    intent: Intent = "plain"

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
        times = dates.find_dates(texts[0], service.local_now())
        reading = read(texts[0], speakers, [found.period for found in times[:3]])
        wanted = service.encoders_for(types) if "vector" in policy.retrievers else []
        encoders = [(model, model.get(), of) for model, of in wanted]
        backlog_size = store.passages.backlog_size
        waiting = [backlog_size(e.identity, of, COUNTED) if e else 0 for _, e, of in encoders]
        few = [
            backlog_texts(store, encoder.identity, of, count)
            if encoder and 0 < count <= CATCH_UP
            else {}
            for (_, encoder, of), count in zip(encoders, waiting, strict=True)
        ]
    wordings = {t: [reading.topic if t == "turn" else texts[0], *texts[1:]] for t in types}
    probes: dict[ItemType, list[Probe]] = {type: [] for type in types}
    shortfall, foreign = None, False
    intent: Intent = "plain"
    with stage("embed query"):
        seconds = [(e, wordings[type]) for _, e, of in encoders[:0:-1] if e for type in of]
        service.models.ahead([partial(encoder.encode_queries, some) for encoder, some in seconds])
        for (model, encoder, of), backlog, due in zip(encoders, waiting, few, strict=True):
            if not all(probes[type] for type in of) and model is not service.encoder:
                break  # a second opinion needs a first
            if encoder is None:
                shortfall = model_notice(service, model)
                continue
            if foreign and "turn" in of:  # the turns' own encoder reads only English
                continue
            try:
                unstored = _embedded(service, access, encoder, due)
                distinct = list(dict.fromkeys(text for type in of for text in wordings[type]))
                vectors, scale = encoder.encode_queries(distinct), calibrated(model, encoder)
            except ModelError as error:
                shortfall = f"Search by meaning failed: {error}."
                break
            if backlog > CATCH_UP:
                service.work_due.set()
                count = f"{backlog} or more" if backlog == COUNTED else backlog
                shortfall = (
                    f"{count} passages are not embedded yet, and are found mainly by keyword."
                )
            for type in of:
                own = vectors[[distinct.index(text) for text in wordings[type]]]
                probes[type].append(Probe(encoder.identity, own, scale, unstored))
            if model.name == ENGLISH_ENCODER and types:
                if not (reading.speaker or reading.identifiers):
                    intent = intent_of(probes[types[0]][-1].vectors[0])
                if (turns or reading.names or intent in LISTS) and isinstance(encoder, Bilingual):
                    foreign = encoder.foreign(texts[:1])[0]
    if foreign:  # a capital may be any noun's
        reading = replace(reading, names=frozenset())
    if intent in ("time", "upcoming") and times:
        rest = f"{texts[0][: times[0].start]} {texts[0][times[-1].end :]}"
        intent = intent if len(set(index_terms(rest)) - STOP_WORDS) <= ASKING_TERMS else "plain"
    # In another language every word is unusual, so there only a word by itself counts.
    if intent in LISTS and not times and not (foreign and " " in texts[0].strip()):
        with service.read(access) as store:
            held = store.search.holding([[term] for term in subject_terms(texts[0])], filter, 1)
        intent = "plain" if held else intent
    if intent == "past" and not filter.as_of:
        filter = replace(filter, statuses=("active", "superseded", "expired", "archived"))
    return Question(reading, wordings, probes, filter, shortfall, intent)


def _embedded(
    service: Service, access: Access, encoder: Encoder, texts: Mapping[int, str]
) -> dict[int, Vectors]:
    if not texts:
        return {}
    vectors = encoder.encode_passages(list(texts.values()))
    service.later(access, lambda s: s.passages.add_vectors(encoder.identity, list(texts), vectors))
    return dict(zip(texts, vectors, strict=True))
