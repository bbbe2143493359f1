"""Selecting what a query such as "my therapist" is about, for a preview."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import regex

from keepwell.domain import Access, Memory, ScopeKind
from keepwell.language.classifier import topic_of
from keepwell.language.entities import extract
from keepwell.policies.erasure.facts import content_terms, stripped_sentences
from keepwell.policies.erasure.plan import ONE_THOUGHT, Cut, Text
from keepwell.policies.safety.sensitivity import SensitivityPolicy, sensitive_labels
from keepwell.service.forgetting.holdings import container_texts, item_texts, with_terms
from keepwell.service.forgetting.likeness import Likeness
from keepwell.service.runtime import Service
from keepwell.text.phrases import wording

NEAREST = 200
# Cosines on the reference encoder's scale, chosen on benchmarks/topics/tuning.json.
ABOUT = 0.3
NEAR = 0.22
OF_THE_BEST = 0.68
SAME_LABEL = 0.04

_FRAMING = regex.compile(
    r"(?i)^\W*(?:please\s+)?(?:(?:forget|erase|delete|remove)\s+)?"
    r"(?:(?:everything|anything|all|whatever|what|memories|notes|details|info\w*)\b.{0,30}?"
    r"\b(?:about|regarding|concerning|related\s+to|to\s+do\s+with)\s+|all\s+(?:of\s+)?|that\s+)?"
)
_SELF = regex.compile(r"(?i)\b(?:(?:the\s+)?user(?:['’]s)?|my|our|I(?:['’]m)?)\b\s*")
# What people call each sensitive label, and what falls under it.
_FIELDS = {
    "health": (
        "health medical",
        "takes a prescribed drug",
        "diagnosed with a disease",
        "pain and injury",
        "hospital test results",
        "doctor",
    ),
    "finance": ("finance finances financial money", "income", "debt", "savings", "investments"),
    "politics": ("politics political", "voting", "political party"),
    "religion": ("religion religious faith", "religion", "goes to church, mosque or temple"),
    "sexuality": ("sexuality sexual orientation", "sexual orientation"),
    "ethnicity": ("ethnicity ethnic", "ethnic origin"),
    "legal": ("legal", "court case", "police"),
    "immigration": ("immigration", "visa and residence"),
}
_LABEL_OF_TOPIC = {"health": "health", "money": "finance", "legal": "legal"}
_FILLER = "information data details history issues matters stuff status views beliefs records"
_KIN = (
    "mother father mum mom dad parents sister brother son daughter wife husband aunt uncle cousin"
)
_FAMILY = content_terms(f"{_KIN} grandmother grandfather grandma grandpa niece nephew")


@dataclass(frozen=True, slots=True)
class Topic:
    text: str
    """Without "everything about" and "my", which every memory is equally close to."""
    terms: frozenset[str]
    label: str | None
    """The sensitive label that it is a name for."""
    people: frozenset[str]
    members: frozenset[str]
    """Terms of which any one makes a text about it, as "sister" does for the family."""

    @property
    def wordings(self) -> list[str]:
        return list(_FIELDS[self.label][1:]) if self.label else [self.text]


@dataclass(frozen=True, slots=True)
class Found:
    about: list[Cut]
    near: list[Cut]
    """Too doubtful to put under the token."""
    by_meaning: bool


def read_topic(query: str) -> Topic:
    subject = _FRAMING.sub("", query, count=1) or query
    text = _SELF.sub("", subject).strip() or subject
    terms = content_terms(text) - content_terms(_FILLER) or content_terms(text)
    words = set(wording(text)) - set(_FILLER.split())
    named = (name for name, field in _FIELDS.items() if words and words <= set(field[0].split()))
    members = _FAMILY if words in ({"family"}, {"relatives"}) else frozenset()
    return Topic(text, terms, next(named, None), _people(subject), members)


def find(service: Service, access: Access, query: str, scope: ScopeKind | None) -> Found:
    topic = read_topic(query)
    likeness = Likeness(service, topic.wordings)
    near = likeness.nearest(access, NEAREST)
    with service.read(access) as store:
        counts = store.search.frequencies(topic.terms)
        rarest = sorted(topic.terms, key=lambda term: (counts.get(term, 0), term))[:1]
        wordings = store.erasure.earlier_wordings()
        labelled = store.erasure.labelled([topic.label] if topic.label else [])
        items = store.items.get(
            [*near, *with_terms(store, [*rarest, *topic.members]), *labelled, *wordings]
        )
        names = _names(topic, [item.content for item in items.values() if not item.held])
        names |= topic.members
        items |= store.items.get(with_terms(store, sorted(names)))
        shown = [item for item in items.values() if not item.held]
        texts = [*item_texts(shown, wordings), *container_texts(store)]
    texts = [text for text in texts if scope in (None, text.holder.scope.kind)]
    # Only so many are embedded, and a long conversation must not crowd out the rest.
    texts.sort(key=lambda text: (text.holder.id.startswith("t_"), text.version is not None))
    cosines = likeness.cosines(s for text in texts for _, s in stripped_sentences(text.content))
    return Found(*sort_out(topic, texts, names, cosines), likeness.works)


def sort_out(
    topic: Topic, texts: Sequence[Text], names: Collection[str], cosines: Mapping[str, float]
) -> tuple[list[Cut], list[Cut]]:
    """The parts of the texts that are about the topic, and the texts that are only near it."""
    floor = ABOUT if topic.label else max(ABOUT, OF_THE_BEST * max(cosines.values(), default=0))
    own_labels = _labels(topic.text)

    def is_about(sentence: str, text: Text) -> bool:
        terms, cosine, labels = content_terms(sentence), cosines.get(sentence, 0), _labels(sentence)
        close = cosine >= floor - (SAME_LABEL if labels & own_labels else 0)
        if (
            isinstance(short := text.holder, Memory)
            and text.version is None
            and len(short.content) <= ONE_THOUGHT
        ):
            labels |= {*short.sensitive}
            if topic.terms.isdisjoint(terms):  # or the word alone may have given it its topic
                labels |= {_LABEL_OF_TOPIC.get(topic_of(short.labels), "")} - {""}
        if topic.label:  # the word itself may be software's: "health check"
            return topic.label in labels or (close and topic.terms.isdisjoint(terms))
        if not terms.isdisjoint(names):
            return True
        if _is_anothers(topic, sentence):
            return False
        holder = text.holder
        if isinstance(holder, Memory):
            terms |= content_terms(" ".join([holder.key or "", *holder.tags]))
        # To share only some of its words is to be like it, but about something else.
        return bool(topic.terms and topic.terms <= terms) or (close and not _partly(topic, terms))

    about, near = [], []
    for text in texts:
        parts = dict(stripped_sentences(text.content))
        if spans := [span for span, sentence in parts.items() if is_about(sentence, text)]:
            about.append(Cut(text, spans))
        elif spans := [
            span for span, s in parts.items() if cosines.get(s, 0) >= max(NEAR, floor / 2)
        ]:
            near.append(Cut(text, spans))
    near.sort(key=lambda cut: -max(cosines[cut.text.content[a:b]] for a, b in cut.spans))
    return about, near


def _labels(text: str) -> set[str]:
    return set(sensitive_labels(text, SensitivityPolicy()))


def _partly(topic: Topic, terms: frozenset[str]) -> bool:
    return bool(topic.people) and len(topic.terms) > 1 and not topic.terms.isdisjoint(terms)


def _people(text: str) -> frozenset[str]:
    return frozenset(e.key for e in extract(text).entities if e.type == "person") - {"user"}


def _is_anothers(topic: Topic, sentence: str) -> bool:
    """ "My sister's address" is neither "my address" nor "my brother's address"."""
    owned = regex.findall(r"(\w+)['’]s (\w+)", sentence)
    if any(content_terms(o) - topic.terms and content_terms(t) & topic.terms for o, t in owned):
        return True
    if topic.terms <= content_terms(sentence):
        return False
    people = _people(sentence) if topic.people else ()
    return bool(people) and topic.people.isdisjoint(people)


def _names(topic: Topic, texts: Sequence[str]) -> set[str]:
    """What the topic is called: Clara, in "my sister Clara" and "my sister is called Clara"."""
    if topic.label or len(topic.terms) != 1 or not topic.text[:1].islower():
        return set()
    naming = regex.compile(
        r"(\w+)(?:['’]s name)?[,:]? (?:is |was )?(?:called |named )?"
        r"(?:\p{Lu}\w{1,3}\. )?(\p{Lu}\p{Ll}+(?: \p{Lu}\p{Ll}+)?)\b"
    )
    return {
        term
        for text in texts
        for found in naming.finditer(text, overlapped=True)
        if content_terms(found[1]) & (topic.terms | topic.members)
        for term in content_terms(found[2])
    }
