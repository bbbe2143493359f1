"""Reads a short text as clauses.

This is no full grammar. What it can't place ends up as terms that match nothing, and a statement
that matches nothing retires nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from keepwell.policies.contradiction import verbs
from keepwell.policies.contradiction.classes import CALENDAR, SHAPES, UNITS
from keepwell.policies.contradiction.clause import Clause, Party, Term
from keepwell.policies.contradiction.phrases import Phrase, content, phrases, role_of, terms
from keepwell.policies.contradiction.predicates import Predicate, read_predicate
from keepwell.policies.contradiction.sentences import (
    PRONOUNS,
    clause_runs,
    find_verb,
    is_verb,
    sentences,
)
from keepwell.policies.contradiction.stems import stem, stems, words
from keepwell.policies.contradiction.subjects import Subject, is_name, read_subject
from keepwell.policies.contradiction.tokens import Token, is_code, plain, tokenize
from keepwell.policies.contradiction.vocabulary import (
    ARTICLES,
    ATTRIBUTE_NOUNS,
    CHANGE_LABELS,
    CONJUNCTIONS,
    CUES,
    DEFINITES,
    FILLERS,
    PEOPLE,
    PLAIN_LABELS,
    PLURAL_NOUNS,
    SEASONS,
    PREPOSITIONS,
    SUBORDINATORS,
    UNIQUE_MODIFIERS,
    Cue,
)

# Longer texts are documents: they hold many facts, and neither retire nor are retired.
LONGEST = 500

_LONGEST_LABEL = 6
_LONGEST_VALUE = 5
_ORDERING = words("always never please")
_REMAKING = stems("rewrite rebuild")
_OWNED = words("my our the")
_TIMING = frozenset({"weekday", "month", "date"})


@dataclass
class _Draft:
    """A clause while it is being read."""

    subject: Subject
    predicate: Predicate
    phrases: list[Phrase]
    cues: set[Cue]
    setting: list[Phrase]
    former: list[Phrase] = field(default_factory=list)

    def take(self, *links: str) -> list[Phrase]:
        """Removes and returns the phrases with these links."""
        taken = [phrase for phrase in self.phrases if phrase.link in links]
        self.phrases = [phrase for phrase in self.phrases if phrase.link not in links]
        return taken


def parse(text: str) -> tuple[Clause, ...]:
    """The clauses of a text; none for a document."""
    return _parse(text) if len(text) <= LONGEST else ()


@lru_cache(maxsize=4096)
def _parse(text: str) -> tuple[Clause, ...]:
    clauses: list[Clause] = []
    subject: Subject | None = None
    heading: list[Token] = []
    carried: set[Cue] = set()
    tokens = [] if is_code(text) else tokenize(text)
    chatty = any(token.word in (".", "!", "?") for token in tokens[:-1]) or text.endswith(
        ("!", "?")
    )
    for sentence, asks in sentences(tokens):
        sentence = _unlabelled(sentence, heading, carried, chatty=chatty)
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
    return tuple(clauses)


def _unlabelled(
    sentence: list[Token], heading: list[Token], cues: set[Cue], *, chatty: bool
) -> list[Token]:
    """Reads "Key: value" as "key is value". Any other label goes into `heading` or `cues`."""
    marks = [at for at, t in enumerate(sentence[: _LONGEST_LABEL + 1]) if t.word in (":", "=")]
    if not marks:
        return sentence
    label, rest = sentence[: marks[0]], sentence[marks[0] + 1 :]
    keys = {token.key for token in content(label) if token.word not in CUES}
    if keys <= CHANGE_LABELS | PLAIN_LABELS | {"quick"}:
        if not keys or keys & CHANGE_LABELS:
            cues.add("change")
        return _unlabelled(rest, heading, cues, chatty=chatty)
    bare = [token for token in rest if token.word not in CUES and token.word not in FILLERS]
    is_value = len(content(rest)) <= _LONGEST_VALUE and not find_verb(bare)
    speaks = (chatty and is_name(label)) or any(token.word in PRONOUNS for token in rest)
    if is_value and not speaks:
        # "Editor: Zed" has one value. "Hobby: chess" and "Ana: Thanks" have any number.
        typed = any(token.classes - SHAPES for token in rest) and not keys & PLURAL_NOUNS
        compound = len(keys) > 1 and all(map(str.isalpha, keys)) and not keys & PLURAL_NOUNS
        if not typed and not compound and not keys & (ATTRIBUTE_NOUNS | UNIQUE_MODIFIERS | PEOPLE):
            cues.add("shared")
        return [*([] if label[0].word in DEFINITES else [plain("the")]), *label, plain("is"), *rest]
    if is_name(label):
        cues.add("quoted")
    heading.extend(label)
    return rest


def _draft(run: Sequence[Token], previous: Subject | None, inherited: set[Cue]) -> _Draft:
    cues = set(inherited)
    tokens = _without_cues(run, cues)
    setting, tokens = _fronted(tokens)
    is_order = bool(run and tokens) and run[0].word in _ORDERING and is_verb(tokens[0])
    at = 0 if is_order else find_verb(tokens)
    predicate, rest = read_predicate(tokens[at or 0 :], cues, fragment=at is None)
    subject = read_subject(tokens[: at or 0], previous, predicate)
    draft = _Draft(subject, predicate, phrases(rest), cues, setting)
    if subject.partner:
        draft.phrases.append(Phrase("with", subject.partner))
    if any(token.word == "new" for token in subject.tokens):
        cues.add("change" if predicate.verb == "be" else "onset")
    if any(token.word == "old" for token in subject.tokens) and not predicate.event:
        cues.add("history")
    if any(token.word == "new" for token in rest):
        cues.add("onset")
    for step in (_read_times, _read_replacement, _read_change, _put_the_role_first):
        step(draft)
    return draft


def _without_cues(run: Sequence[Token], cues: set[Cue]) -> list[Token]:
    kept: list[Token] = []
    subordinate = False
    for at, token in enumerate(run):
        word = token.word
        opens = word in SUBORDINATORS and (word != "that" or len(kept) > 1)
        subordinate = word != "," and (subordinate or opens)
        follows = run[at - 1].word if at else ""
        if word == "not" and follows in (",", "and", "(") and find_verb(kept) is not None:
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


def _fronted(tokens: list[Token]) -> tuple[list[Phrase], list[Token]]:
    """Splits "For Go, I use tabs" into its setting and the clause proper."""
    if not tokens or tokens[0].word not in PREPOSITIONS - {"using", "like", "every", "each"}:
        return [], tokens
    commas = [at for at, token in enumerate(tokens) if token.word == ","]
    starts = [at for at, t in enumerate(tokens) if at > 1 and t.word in PRONOUNS | {"use"}]
    if not commas and not starts:
        return [], tokens
    at = (commas or starts)[0]
    return phrases(tokens[:at]), tokens[at + bool(commas) :]


def _read_times(draft: _Draft) -> None:
    """Takes out what only says when a change happened, or how long it lasts."""
    is_event = draft.predicate.event
    for place in (draft.setting, draft.phrases):
        for phrase in list(place):
            tokens = content(phrase.tokens)
            is_year = len(tokens[-1].key) == 4 and tokens[-1].key[:2] in ("19", "20")
            is_date = all(token.classes & _TIMING or token.key in SEASONS for token in tokens)
            is_span = (
                any(
                    "duration" in token.classes or UNITS.get(token.key) == "duration"
                    for token in tokens
                )
                or tokens[-1].key in SEASONS
            )
            if phrase.link == "until" or (phrase.link == "for" and is_span and is_event):
                draft.cues.add("passing")
            elif phrase.link == "since" or (phrase.link == "after" and is_event):
                draft.cues.add("onset")
                place.remove(phrase)
            elif is_event and phrase.link in ("in", "on") and (is_year or is_date):
                draft.cues |= {"dated"} if is_year else set()
                place.remove(phrase)
    if is_event:
        draft.phrases = [kept for phrase in draft.phrases if (kept := _undated(phrase)).tokens]


def _undated(phrase: Phrase) -> Phrase:
    """Drops the end of "to Berlin next month", but nothing of "to next month"."""
    for at, token in enumerate(phrase.tokens):
        if token.word in ("next", "this", "tomorrow", "soon") and (at or phrase.link == "-"):
            rest = phrase.tokens[at + 1 :]
            if all(
                later.key in UNITS or later.key in SEASONS or later.classes & CALENDAR
                for later in rest
            ):
                return Phrase(phrase.link, phrase.tokens[:at])
    return phrase


def _read_replacement(draft: _Draft) -> None:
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


def _read_change(draft: _Draft) -> None:
    """Makes the thing changed the subject: "we raised the limit to 5" is "the limit is now 5"."""
    predicate = draft.predicate
    if predicate.verb == "make" and predicate.switches:
        *thing, state = draft.phrases.pop().tokens
        draft.phrases += [Phrase("-", tuple(thing)), Phrase("to", (state,))] if thing else []
    links = {phrase.link for phrase in draft.phrases}
    sets = (
        predicate.verb in ("set", "make")
        and "to" in links
        and (predicate.switches or predicate.verb == "set")
    )
    if not sets and not (predicate.switches and predicate.verb in verbs.CHANGING):
        return
    draft.former += draft.take("from")
    if predicate.verb == stem("rename") and not draft.former:
        draft.former += [phrase for phrase in draft.phrases if phrase.link == "-"]
    if "-" in links and (links & {"to"} or ("in" in links and predicate.verb in _REMAKING)):
        thing = [token for phrase in draft.take("-") for token in phrase.tokens]
        if thing[0].word in ("his", "her", "their", "its") and draft.subject.tokens:
            thing = [*draft.subject.tokens, plain("'s"), *thing[1:]]
        changed = read_subject([plain("the"), *thing])
        party: Party = draft.subject.party if changed.party == "unstated" else changed.party
        draft.subject = replace(changed, party=party)
        draft.predicate = replace(predicate, verb="be")
    draft.phrases.sort(key=lambda phrase: phrase.link != "to")


def _put_the_role_first(draft: _Draft) -> None:
    """Reads "Ana is my manager" as "my manager is Ana", and so "Ana leads the team"."""
    name, verb = draft.subject.tokens, draft.predicate.verb
    if not is_name(name) or not draft.phrases or draft.phrases[0].link != "-":
        return
    role = draft.phrases[0]
    is_post = role.tokens[0].key in UNIQUE_MODIFIERS or role.tokens[0].word == "on-call"
    if verb == "be" and (role.opens_with(_OWNED) or is_post):
        tokens = [t for phrase in draft.phrases for t in (plain(phrase.link), *phrase.tokens)][1:]
    elif verb in verbs.HOLDING_A_ROLE and not role.opens_with(ARTICLES):
        tokens = [*role.tokens, Token(verb, verb)]
        draft.cues |= set() if "change" in draft.cues else {"shared"}
    else:
        return
    if any(token.word == "new" for token in tokens):
        draft.cues.add("change")
    draft.subject = read_subject(tokens)
    draft.predicate = replace(draft.predicate, verb="be")
    draft.phrases = [Phrase("-", name)]


def _clause(draft: _Draft, heading: Sequence[Token]) -> Clause:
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


def _is_list(tokens: Sequence[Token]) -> bool:
    """Days count as one value: "on Mondays and Fridays" is one schedule."""
    joins = [at for at, token in enumerate(tokens[:-1]) if token.word in CONJUNCTIONS]
    return any(not tokens[at + 1].classes & CALENDAR and tokens[at + 1].word != "i" for at in joins)
