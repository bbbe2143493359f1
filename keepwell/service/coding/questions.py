"""Recognising the questions that are about the work itself, which no search by subject answers."""

from dataclasses import dataclass

from keepwell.language.coding import About, about, asking_terms
from keepwell.service.coding.embedding import has_default_encoder
from keepwell.service.runtime import Service
from keepwell.service.search.preparation import Question
from keepwell.text.terms import STOP_WORDS, index_terms

LIKELY, SURE = 0.45, 0.6
LONGEST = 200
OF_THE_WORK = ("progress", "files", "commands", "attempts", "to do")


@dataclass(frozen=True, slots=True)
class Asked:
    about: About
    subject: frozenset[str] = frozenset()
    """The terms that are not just a way of asking."""
    sure: bool = False


def asked_in(service: Service, question: Question) -> Asked:
    text = question.reading.text
    if len(text) > LONGEST or question.reading.speaker:
        return Asked("other")
    probes = next(filter(None, question.probes.values()), None)
    chances = about(text, probes[0].vectors[0] if probes and has_default_encoder(service) else None)
    best = max(chances, key=chances.__getitem__)
    if chances[best] < LIKELY or (best == "this" and question.reading.identifiers):
        return Asked("other")
    subject = frozenset(index_terms(text)) - STOP_WORDS - asking_terms()
    return Asked(best, subject, chances[best] >= SURE)
