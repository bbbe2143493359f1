"""Reads a short text as clauses.

This is no full grammar. What it can't place ends up as terms that match nothing, and a statement
that matches nothing retires nothing.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from keepwell.language.contradiction.classes import CALENDAR
from keepwell.language.contradiction.clause import Clause, Term
from keepwell.language.contradiction.labels import unlabelled
from keepwell.language.contradiction.lexer import Lexeme, is_code, plain, tokenize
from keepwell.language.contradiction.phrases import Phrase, content, phrases, role_of, terms
from keepwell.language.contradiction.predicates import read_predicate
from keepwell.language.contradiction.rephrasing import ClauseDraft, rephrase
from keepwell.language.contradiction.sentences import (
    PRONOUNS,
    clause_runs,
    find_verb,
    is_verb,
    sentences,
)
from keepwell.language.contradiction.stems import words
from keepwell.language.contradiction.subjects import Subject, read_subject
from keepwell.language.contradiction.vocabulary import (
    ARTICLES,
    CONJUNCTIONS,
    CUES,
    FILLERS,
    PREPOSITIONS,
    SUBORDINATORS,
    Cue,
)

# Longer texts are documents: they hold many facts, and neither retire nor are retired.
_LONGEST = 500
_MOST_CLAUSES = 8

_OPENING = PRONOUNS | words("use my our")
_ORDERING = words("always never please")


def parse(text: str) -> tuple[Clause, ...]:
    """The clauses of a text; none for a document."""
    return _parse(text) if len(text) <= _LONGEST else ()


@lru_cache(maxsize=4096)
def _parse(text: str) -> tuple[Clause, ...]:
    clauses: list[Clause] = []
    subject: Subject | None = None
    heading: list[Lexeme] = []
    carried: set[Cue] = set()
    tokens = [] if is_code(text) else tokenize(text)
    chatty = any(t.word == "." for t in tokens[:-1]) or any(t.word in ("!", "?") for t in tokens)
    for sentence, asks in sentences(tokens):
        sentence = unlabelled(sentence, heading, carried, chatty=chatty)
        supposes = any(token.word == "if" for token in sentence[:2]) and any(
            token.word in ("will", "would") for token in sentence
        )
        mood: set[Cue] = {"unreal"} if asks or supposes else set()
        for run in clause_runs(sentence):
            if clauses and clauses[-1].negated:
                # In "avoid X; use Y instead", Y replaces X and nothing else.
                run = [token for token in run if token.word != "instead"]
            draft = _draft(run, subject, carried | mood)
            if draft.predicate.fragment and not draft.phrases:
                carried |= draft.cues & {"change"}
                continue
            # "I might quit and move to Rome" doesn't assert the move.
            mood |= draft.cues & {"unreal"}
            subject = draft.subject
            clauses.append(_clause(draft, heading))
    return tuple(clauses) if len(clauses) <= _MOST_CLAUSES else ()


def _draft(run: Sequence[Lexeme], previous: Subject | None, inherited: set[Cue]) -> ClauseDraft:
    cues = set(inherited)
    tokens = _without_cues(run, cues)
    setting, tokens = _fronted(tokens)
    is_order = bool(run and tokens) and run[0].word in _ORDERING and is_verb(tokens[0])
    at = 0 if is_order else find_verb(tokens)
    predicate, rest = read_predicate(tokens[at or 0 :], cues, fragment=at is None)
    subject = read_subject(tokens[: at or 0], previous, predicate)
    draft = ClauseDraft(subject, predicate, phrases(rest), cues, setting)
    if content(subject.partner):
        draft.phrases.append(Phrase("with", subject.partner))
    if any(token.word == "new" for token in subject.tokens):
        cues.add("change" if predicate.verb == "be" else "onset")
    if any(token.word == "old" for token in subject.tokens) and not predicate.event:
        cues.add("history")
    if any(token.word == "new" for token in rest):
        cues.add("onset")
    if any(one.word in ARTICLES and next_.word == "different" for one, next_ in pairwise(rest)):
        cues.add("change")
    rephrase(draft)
    return draft


def _without_cues(run: Sequence[Lexeme], cues: set[Cue]) -> list[Lexeme]:
    kept: list[Lexeme] = []
    subordinate = False
    for at, token in enumerate(run):
        word = token.word
        opens = word in SUBORDINATORS and (word != "that" or len(kept) > 1)
        subordinate = word != "," and (subordinate or opens)
        follows = run[at - 1].word if at else ""
        contrasts = word == "not" or (word == "never" and len(run) - at <= 3)
        if contrasts and follows in (",", "and", "(") and find_verb(kept) is not None:
            kept.append(plain("instead-of"))
        elif word == "no" and follows in PREPOSITIONS:
            kept.append(token)
        elif word == "long-ago":
            cues.add("dated")
        elif word == "may" and not token.classes:
            cues.add("unreal")
        elif word in CUES and not (subordinate and "negation" in CUES[word]):
            cues |= CUES[word]
        elif word not in FILLERS and (kept or word not in (",", "and", "-", "—")):
            kept.append(token)
    return kept


def _fronted(tokens: list[Lexeme]) -> tuple[list[Phrase], list[Lexeme]]:
    """Splits "For Go, I use tabs" into its setting and the clause proper."""
    if not tokens or tokens[0].word not in PREPOSITIONS - {"using", "like", "every", "each"}:
        return [], tokens
    commas = [at for at, token in enumerate(tokens) if token.word == ","]
    starts = [at for at, t in enumerate(tokens) if at > 1 and t.word in _OPENING]
    if not commas and not starts:
        return [], tokens
    at = (commas or starts)[0]
    return phrases(tokens[:at]), tokens[at + bool(commas) :]


def _clause(draft: ClauseDraft, heading: Sequence[Lexeme]) -> Clause:
    subject, predicate = draft.subject, draft.predicate
    found = terms(Phrase("-", tuple(heading)), "subject", 0) + subject.terms()
    for number, phrase in enumerate(draft.phrases, 2):
        found += terms(phrase, role_of(phrase, predicate.verb, first=number == 2), number)
    for number, phrase in enumerate(draft.setting, 2 + len(draft.phrases)):
        found += terms(phrase, "context", number)
    former: list[Term] = [term for phrase in draft.former for term in terms(phrase, "value", -1)]
    everything = [subject.tokens, *(phrase.tokens for phrase in draft.phrases)]
    return Clause(
        party=subject.party,
        others=subject.others,
        verb=predicate.verb,
        terms=tuple(found),
        cues=frozenset(draft.cues),
        former=tuple(former),
        ending=predicate.ending,
        switches=predicate.switches,
        indefinite=any(phrase.opens_with(ARTICLES) for phrase in draft.phrases[:1]),
        listing=any(_is_list(tokens) for tokens in everything),
        fragment=predicate.fragment,
    )


def _is_list(tokens: Sequence[Lexeme]) -> bool:
    """Days count as one value: "on Mondays and Fridays" is one schedule."""
    joins = [at for at, token in enumerate(tokens[:-1]) if token.word in CONJUNCTIONS]
    return any(not tokens[at + 1].classes & CALENDAR and tokens[at + 1].word != "i" for at in joins)
