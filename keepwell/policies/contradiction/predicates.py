"""Reads a chain of verbs, such as "has stopped using", as one verb and its cues."""

from collections.abc import Sequence
from dataclasses import dataclass

from keepwell.policies.contradiction import verbs
from keepwell.policies.contradiction.sentences import Form, form, is_verb
from keepwell.policies.contradiction.stems import stem, stems, words
from keepwell.policies.contradiction.tokens import Token
from keepwell.policies.contradiction.vocabulary import Cue

# These lead to the verb that matters: "decided to use", "keeps running".
_LEADING = stems("start begin resume decide choose agree keep continue go switch have need like")
_LEADING |= stems("prefer love hate enjoy avoid remember ask want")
# Their past forms after "be" describe a state, and are values: "is married".
_STATES = frozenset({"attachment", "progress", "health", "support", "workload", "level", "length"})
_ORDERS_A_CHANGE = stems("switch replace rename")
_ALWAYS_ENDING = stems("stop quit")
_PAST_AUXILIARIES = words("was were had did")


@dataclass(frozen=True, slots=True)
class Predicate:
    """The verb of a clause."""

    verb: str
    ending: str = ""
    """The verb that ends it, as "quit" in "quit smoking"."""
    changes: bool = False
    """Whether the verb gives something another value."""
    event: bool = False
    """Whether it tells of something beginning, changing or ending."""
    passive: bool = False
    order: bool = False
    """Whether it has the bare form of an order, or of a plural subject."""
    fragment: bool = False


def read_predicate(
    tokens: Sequence[Token], cues: set[Cue], *, fragment: bool
) -> tuple[Predicate, list[Token]]:
    """The predicate that starts `tokens`, and what follows it. Adds to `cues`."""
    if fragment:
        return Predicate("be", fragment=True), list(tokens)
    helpers, head, rest = _main_verb(list(tokens))
    verb, rest = _with_particle(head, rest)
    shape = form(head)
    passive = shape == "past" and any(stem(word) == "be" for word in helpers)
    happened = shape in ("past", "ing") or "will" in helpers
    past = bool(_PAST_AUXILIARIES & {*helpers, head.word}) or (shape == "past" and not helpers)
    ending, event = "", False
    if (verb in verbs.UNREAL and (shape != "base" or rest)) or _wishes(verb, rest):
        cues.add("unreal")
    while (inner := _led_verb(verb, rest)) is not None:
        ending = ending or (verb if verb in verbs.ENDING else "")
        event |= _note_lead(verb, cues, happened=happened)
        head, rest = rest[inner], rest[inner + 1 :]
        verb, rest = _with_particle(head, rest)
    if not ending and verb in verbs.ENDING and (happened or verb in _ALWAYS_ENDING):
        ending = verb
    changes = verb in verbs.CHANGING | verbs.REPLACING and _is_change(verb, shape, helpers, rest)
    begins = _begins(verb, shape, helpers, rest)
    event = event or changes or begins or bool(ending) or verb in verbs.DYING
    if event and "negation" in cues:
        # "I didn't quit" and "we're not moving" leave things as they were.
        cues.add("unreal")
    cues |= {"change"} if changes else {"onset"} if begins else set()
    cues |= {"change", "negation"} if ending else set()
    cues |= {"history"} if past and not event and not _is_participle(head, rest) else set()
    if verb in verbs.OPPOSITES and not ending:
        cues ^= {"negation"}
    verb = verbs.OPPOSITES.get(verb) or verbs.SYNONYMS.get(verb, verb)
    order = shape == "base" and not helpers
    return Predicate(verb, ending, changes, event, passive, order), rest


def _main_verb(tokens: list[Token]) -> tuple[list[str], Token, list[Token]]:
    """The auxiliaries, the verb that they lead to, and the rest."""
    at = 0
    while at + 1 < len(tokens) and _helps(tokens[at], tokens[at + 1]):
        at += 1
    helpers = [token.word for token in tokens[:at]]
    head, rest = tokens[at], tokens[at + 1 :]
    if head.word == "been":
        head = Token("is", "be")
    return helpers, head, rest


def _helps(helper: Token, after: Token) -> bool:
    if helper.word not in verbs.AUXILIARIES and helper.word not in ("got", "being"):
        return False
    if helper.key in ("be", "get", "have"):
        inflected = form(after) == "past" or (form(after) == "ing" and helper.key == "be")
        inflected |= after.word in ("set", "run", "cut", "put", "forbidden", "become", "shut")
        is_state = bool(after.classes & _STATES) and not (
            after.key in verbs.ENDING and helper.key == "have"
        )
        return (
            inflected
            and not after.capital
            and not is_state
            and (is_verb(after) or form(after) == "ing" or helper.key != "have")
        )
    return not after.capital and (helper.key != "do" or is_verb(after))


def _with_particle(head: Token, rest: list[Token]) -> tuple[str, list[Token]]:
    if rest and (meaning := verbs.PHRASAL.get((head.key, rest[0].word))):
        return meaning, rest[1:]
    return head.key, rest


def _wishes(verb: str, rest: Sequence[Token]) -> bool:
    """ "I want to move" is a wish, while "I want short answers" is a preference."""
    return (
        verb in ("want", "need", "look") and len(rest) > 1 and rest[0].word in ("to", "into", "for")
    )


def _led_verb(verb: str, rest: Sequence[Token]) -> int | None:
    if verb not in _LEADING and verb not in verbs.ENDING:
        return None
    at = int(bool(rest) and rest[0].word == "to")
    if at >= len(rest) or rest[at].capital or rest[at].classes:
        return None
    if form(rest[at]) == "ing":
        # In "I like running" the liking is the point.
        feeling = verbs.SYNONYMS.get(verb, verbs.OPPOSITES.get(verb, verb)) in ("like", "prefer")
        return at if not feeling and (is_verb(rest[at]) or verb in _ALWAYS_ENDING) else None
    leads = at == 1 and is_verb(rest[at]) and form(rest[at]) == "base" and len(rest) > 2
    return at if leads and verb not in verbs.OPPOSITES and verb != "switch" else None


def _note_lead(verb: str, cues: set[Cue], *, happened: bool) -> bool:
    """Adds the cue of a leading verb, and says whether it tells of an event."""
    if verb in verbs.OPPOSITES and verb not in verbs.ENDING:
        cues ^= {"negation"}
    if verb in verbs.CHANGING:
        cues.add("change")
    elif verb in verbs.STARTING and happened and "negation" not in cues:
        cues.add("onset")
    elif verb in verbs.STARTING:
        cues.add("change" if happened else "onset")
        return False
    else:
        return False
    return True


def _is_change(verb: str, shape: Form, helpers: Sequence[str], rest: Sequence[Token]) -> bool:
    """ "Push to main" and "logs are moved to S3" tell how things are done, not of a change."""
    if verb in _ORDERS_A_CHANGE:
        return shape != "s"
    if shape == "past":
        return not {"are", "be"} & set(helpers) and any(t.word != "up" for t in rest)
    return shape == "ing" or "will" in helpers


def _begins(verb: str, shape: Form, helpers: Sequence[str], rest: Sequence[Token]) -> bool:
    turns = verb == "go" and bool(rest) and bool(rest[0].classes)
    begins = (
        turns or verb in verbs.STARTING or verb in stems("divorce marry enroll enrol land settle")
    )
    return begins and (shape in ("past", "ing") or "will" in helpers)


def _is_participle(head: Token, rest: Sequence[Token]) -> bool:
    """ "Based in Rome" and "hosted on AWS" look like the past tense, but aren't."""
    return head.word in words(
        "based hosted located written built employed licensed assigned"
    ) and bool(rest)
