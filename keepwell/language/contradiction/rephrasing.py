"""Brings the many ways to tell of a change to one form: a thing, its value and its old value."""

from dataclasses import dataclass, field, replace

from keepwell.language.contradiction import verbs
from keepwell.language.contradiction.classes import CALENDAR, UNITS
from keepwell.language.contradiction.clause import Party
from keepwell.language.contradiction.lexer import Lexeme, plain
from keepwell.language.contradiction.phrases import Phrase, content
from keepwell.language.contradiction.predicates import VerbChain
from keepwell.language.contradiction.stems import stem, stems, words
from keepwell.language.contradiction.subjects import Subject, is_name, read_subject
from keepwell.language.contradiction.vocabulary import (
    ARTICLES,
    SEASONS,
    UNIQUE_MODIFIERS,
    Cue,
)

_REMAKING = stems("rewrite rebuild")
_APPOINTING = stems("become appoint elect")
_TOWARDS = words("for at through under")
_OWNED = words("my our the")
_TIMING = frozenset({"weekday", "month", "date"})


@dataclass
class ClauseDraft:
    """A clause while it is being read. `setting` is what came before its subject."""

    subject: Subject
    predicate: VerbChain
    phrases: list[Phrase]
    cues: set[Cue]
    setting: list[Phrase]
    former: list[Phrase] = field(default_factory=list)

    def take(self, *links: str) -> list[Phrase]:
        """Removes and returns the phrases with these links."""
        taken = [phrase for phrase in self.phrases if phrase.link in links]
        self.phrases = [phrase for phrase in self.phrases if phrase.link not in links]
        return taken


def rephrase(draft: ClauseDraft) -> None:
    """Rewrites the draft in place."""
    for step in (_read_times, _read_replacement, _read_change, _put_the_role_first):
        step(draft)


def _read_times(draft: ClauseDraft) -> None:
    """Takes out what only says when a change happened, or how long it lasts."""
    is_event = draft.predicate.event
    for place in (draft.setting, draft.phrases):
        for phrase in list(place):
            tokens = content(phrase.tokens)
            is_year = len(tokens[-1].key) == 4 and tokens[-1].key[:2] in ("19", "20")
            is_date = all(token.classes & _TIMING or token.key in SEASONS for token in tokens)
            is_hour = phrase.has(frozenset({"time", "number"}))
            is_span = phrase.link == "for" and any(map(_is_span, tokens))
            if phrase.link == "until" or (is_span and is_event):
                draft.cues.add("passing")
            elif phrase.link == "since" or (phrase.link == "after" and is_event and not is_hour):
                draft.cues.add("onset")
                place.remove(phrase)
            elif is_event and phrase.link in ("in", "on") and (is_year or is_date):
                draft.cues |= {"dated"} if is_year else set()
                place.remove(phrase)
    if is_event:
        draft.phrases = [kept for phrase in draft.phrases if (kept := _undated(phrase)).tokens]


def _is_span(token: Lexeme) -> bool:
    return "duration" in token.classes or UNITS.get(token.key) == "duration" or token.key in SEASONS


def _undated(phrase: Phrase) -> Phrase:
    """Drops the end of "to Berlin next month", but nothing of "to next month"."""
    for at, token in enumerate(phrase.tokens):
        if token.word in ("next", "this", "tomorrow", "soon") and (at or phrase.link == "-"):
            rest = phrase.tokens[at + 1 :]
            if all(_is_span(later) or later.classes & CALENDAR for later in rest):
                return Phrase(phrase.link, phrase.tokens[:at])
    return phrase


def _read_replacement(draft: ClauseDraft) -> None:
    """Finds the X of "Y instead of X", "prefers Y over X" and "replaced X with Y"."""
    predicate = draft.predicate
    if contrast := draft.take("instead-of"):
        draft.former += contrast
    if predicate.verb in (stem("prefer"), stem("choose"), stem("favor")):
        draft.former += draft.take("over", "than")
    links = [phrase.link for phrase in draft.phrases]
    successor = next((link for link in ("in-favor-of", "with", "by", "for") if link in links), None)
    replaces = predicate.verb in verbs.REPLACING and predicate.switches
    if predicate.ending and successor == "for" and predicate.ending in verbs.GIVING_UP:
        replaces = any(token.capital for token in draft.phrases[links.index("for")].tokens)
    if not replaces and not (predicate.ending and successor == "in-favor-of"):
        return
    draft.cues.add("change")
    draft.cues -= {"negation"} if predicate.ending else set()
    subject = Phrase("-", draft.subject.tokens)
    if successor and (predicate.passive or (successor == "by" and subject.tokens)):
        draft.former.append(subject)
        draft.subject = Subject("unstated")
    elif successor and not is_name(subject.tokens):
        draft.former += draft.take("-")
    elif predicate.verb == stem("succeed") and not {"from", "as"} & {*links} and "-" in links:
        # "Ben took over the team" says who has it, and not who had it.
        draft.predicate = replace(predicate, verb="own")
        return
    elif subject.tokens:
        # "Ben replaced Ana as lead" and "Ben took over the team from Ana".
        draft.former += draft.take("from") or draft.take("-")
        draft.subject = read_subject([t for p in draft.take("as", "-") for t in p.tokens])
        draft.phrases.insert(0, subject)
        successor = None
    if successor:
        at = next(at for at, phrase in enumerate(draft.phrases) if phrase.link == successor)
        draft.phrases.insert(0, Phrase("-", draft.phrases.pop(at).tokens))
    verb = "be" if draft.subject.tokens else "use"
    draft.predicate = replace(predicate, verb=verb, ending="", switches=True)


def _read_change(draft: ClauseDraft) -> None:
    """Makes the thing changed the subject: "we raised the limit to 5" is "the limit is now 5"."""
    predicate = draft.predicate
    if predicate.verb == "make" and predicate.switches and draft.phrases:
        *thing, state = draft.phrases.pop().tokens
        draft.phrases += [Phrase("-", tuple(thing)), Phrase("to", (state,))] if thing else []
    links = {phrase.link for phrase in draft.phrases}
    changes = predicate.switches and predicate.verb in verbs.CHANGING | {"make"}
    if not changes and not (predicate.verb == "set" and "to" in links):
        return
    draft.former += draft.take("from")
    if predicate.verb == stem("rename") and not draft.former and "to" in links:
        draft.former += [phrase for phrase in draft.phrases if phrase.link == "-"]
    if "-" in links and predicate.verb in verbs.RESETTING and "to" not in links:
        # "Rescheduled the call for Friday" is "moved the call to Friday".
        draft.phrases = [
            replace(phrase, link="to") if phrase.link in _TOWARDS else phrase
            for phrase in draft.phrases
        ]
        links = {phrase.link for phrase in draft.phrases}
    if "-" in links and (links & {"to"} or ("in" in links and predicate.verb in _REMAKING)):
        thing = [token for phrase in draft.take("-") for token in phrase.tokens]
        if thing[0].word in ("his", "her", "their", "its") and draft.subject.tokens:
            thing = [*draft.subject.tokens, plain("'s"), *thing[1:]]
        changed = read_subject([plain("the"), *thing])
        party: Party = draft.subject.party if changed.party == "unstated" else changed.party
        draft.subject = replace(changed, party=party)
        draft.predicate = replace(predicate, verb="be")
    draft.phrases.sort(key=lambda phrase: phrase.link != "to")


def _put_the_role_first(draft: ClauseDraft) -> None:
    """Reads "Ana is my manager" as "my manager is Ana", and so "Ana leads the team"."""
    name, verb = draft.subject.tokens, draft.predicate.verb
    if not is_name(name) or not draft.phrases or draft.phrases[0].link != "-":
        return
    role = draft.phrases[0]
    is_post = role.tokens[0].key in UNIQUE_MODIFIERS or role.tokens[0].word == "on-call"
    is_given = verb in _APPOINTING and (draft.predicate.passive or role.opens_with(_OWNED))
    if is_given or (verb == "be" and (role.opens_with(_OWNED) or is_post)):
        if is_given:
            draft.cues.add("change")
            draft.cues.discard("history")
        tokens = [t for phrase in draft.phrases for t in (plain(phrase.link), *phrase.tokens)][1:]
    elif verb in verbs.HOLDING_A_ROLE and not role.opens_with(ARTICLES):
        tokens = [*role.tokens, Lexeme(verb, verb)]
        draft.cues |= set() if "change" in draft.cues else {"shared"}
    else:
        return
    if any(token.word == "new" for token in tokens):
        draft.cues.add("change")
    draft.subject = read_subject(tokens)
    draft.predicate = replace(draft.predicate, verb="be")
    draft.phrases = [Phrase("-", name)]
