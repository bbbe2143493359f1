"""Reads a chain of verbs, such as "has stopped using", as one verb and its cues."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from keepwell.language.contradiction import verbs
from keepwell.language.contradiction.classes import CALENDAR, EXCLUSIVE
from keepwell.language.contradiction.lexer import Lexeme
from keepwell.language.contradiction.sentences import form, is_verb
from keepwell.language.contradiction.stems import stem, stems, words
from keepwell.language.contradiction.vocabulary import Cue

# These lead to the verb that matters: "decided to use", "keeps running".
_LEADING = stems("""
    start begin resume decide choose agree keep continue go switch have need like prefer love hate
    enjoy avoid refuse remember ask
""")
# After "be", words of these classes are values and not verbs: "is married", "was fixed".
_STATES = words("attachment progress support workload level length automation need")
_AMOUNTS = CALENDAR | {"number", "measure"}
_OBJECTS = words("me him her it them user")
_PAST_AUXILIARIES = words("was were had did")
_BARE_PARTICIPLES = words("set reset run put forbidden become read")
# "Based in Rome" and "hosted on AWS" look like the past tense, but aren't.
_TIMELESS = words("based hosted located written built employed licensed assigned named called")


@dataclass(frozen=True, slots=True)
class VerbChain:
    """The verb of a clause."""

    verb: str
    ending: str = ""
    """The verb that ends it, as "quit" in "quit smoking"."""
    switches: bool = False
    """Whether the verb gives something another value."""
    event: bool = False
    """Whether it tells of something beginning, changing or ending."""
    passive: bool = False
    plural: bool = False
    """Whether its subject must be plural, and so is nobody's name."""
    fragment: bool = False


@dataclass(frozen=True, slots=True)
class _Chain:
    """A verb, the auxiliaries before it, and all that follows it."""

    helpers: frozenset[str]
    head: Lexeme
    verb: str
    rest: list[Lexeme]

    @property
    def passive(self) -> bool:
        return form(self.head) == "past" and any(stem(word) == "be" for word in self.helpers)

    @property
    def happened(self) -> bool:
        """Whether it has happened or is about to. "Logs are moved" is only a habit."""
        habitual = self.passive and self.helpers & {"are", "be"} and "will" not in self.helpers
        return (form(self.head) in ("past", "ing") or "will" in self.helpers) and not habitual

    @property
    def past(self) -> bool:
        if _PAST_AUXILIARIES & {*self.helpers, self.head.word}:
            return True
        return form(self.head) == "past" and not self.helpers and self.head.word not in _TIMELESS


def read_predicate(
    tokens: Sequence[Lexeme], cues: set[Cue], *, fragment: bool
) -> tuple[VerbChain, list[Lexeme]]:
    """The predicate that starts `tokens`, and what follows it. Adds to `cues`."""
    if fragment:
        return VerbChain("be", fragment=True), list(tokens)
    first = chain = _chain(list(tokens))
    if _is_unreal(first):
        cues.add("unreal")
    if "can" in first.helpers and first.verb != "be":
        cues.add("ability")
    ending = first.verb if _ends(first) else ""
    switches, begins = _switches(first), _begins(first)
    while (inner := _led_by(chain)) is not None:
        cues ^= {"negation"} if chain.verb in verbs.OPPOSITES else set()
        chain = inner
        if first.verb in verbs.CARRYING_OUT and chain.verb in verbs.SWITCHING | verbs.REPLACING:
            switches, ending = True, ""
        if first.verb in verbs.DECIDING and chain.verb in verbs.ENDING:
            ending = chain.verb

    event = switches or begins or bool(ending) or first.verb in verbs.DYING
    if event and "negation" in cues and chain is first:
        # "I didn't quit" and "we're not moving" leave things as they were.
        cues.add("unreal")
    if switches or ending or _reaches_a_state(first):
        cues.add("change")
    elif begins:
        cues.add("onset")
    elif first.past and not event and "change" not in cues:
        cues.add("history")
    if ending or chain.verb in verbs.OPPOSITES:
        cues ^= {"negation"}
    verb = verbs.OPPOSITES.get(chain.verb) or verbs.SYNONYMS.get(chain.verb, chain.verb)
    if first.passive and verb in verbs.SCHEDULING:
        verb = "be"
    plural = bool({"are", "were", "have"} & {*first.helpers, first.head.word}) or (
        form(first.head) == "base"
        and not first.helpers
        and first.head.word not in verbs.AUXILIARIES
    )
    return VerbChain(verb, ending, switches, event, first.passive, plural), chain.rest


def _chain(tokens: list[Lexeme]) -> _Chain:
    at = 0
    while at + 1 < len(tokens) and _helps(tokens[at], tokens[at + 1], last=at + 2 == len(tokens)):
        at += 1
    helpers = frozenset(token.word for token in tokens[:at])
    head, rest = tokens[at], tokens[at + 1 :]
    if head.word == "been":
        head = Lexeme("is", "be")
    # "Finished" and "closed" are one state, but two verbs.
    head = Lexeme(head.word, stem(head.word))
    if rest and (meaning := verbs.PHRASAL.get((head.key, rest[0].word))):
        return _Chain(helpers, head, meaning, rest[1:])
    if head.key == "call" and form(head) != "past" and not (rest and rest[0].word in _OBJECTS):
        # Only "is called X" and "call me X" give a name.
        return _Chain(helpers, head, "contact", rest)
    if head.key == "lift" and any(a.word == "to" and b.classes for a, b in pairwise(rest)):
        return _Chain(helpers, head, stem("raise"), rest)
    if head.key == "drop" and len(rest) > 1 and rest[0].word == "to":
        return _Chain(helpers, head, "fall", rest)
    return _Chain(helpers, head, head.key, rest)


def _helps(helper: Lexeme, after: Lexeme, *, last: bool) -> bool:
    if after.capital or helper.word not in verbs.AUXILIARIES | {"got", "being"}:
        return False
    if helper.key not in ("be", "get", "have"):
        return helper.key != "do" or is_verb(after)
    if after.classes & _STATES and helper.key != "have":
        return False
    is_participle = (
        form(after) == "past" and after.word.isalpha()
    ) or after.word in _BARE_PARTICIPLES
    return is_participle or (
        form(after) == "ing" and helper.key == "be" and (is_verb(after) or not last)
    )


def _led_by(chain: _Chain) -> _Chain | None:
    """The verb that this one leads to, as "stopped" leads to "using"."""
    verb, rest = chain.verb, chain.rest
    if verb not in _LEADING and verb not in verbs.ENDING:
        return None
    at = int(bool(rest) and rest[0].word == "to")
    if at >= len(rest) or rest[at].capital or rest[at].classes:
        return None
    if form(rest[at]) == "ing":
        # In "I like running" the liking is the point.
        feeling = verbs.SYNONYMS.get(verb, verbs.OPPOSITES.get(verb, verb)) in ("like", "prefer")
        leads = not feeling and (is_verb(rest[at]) or verb in ("stop", "quit"))
    else:
        is_infinitive = at == 1 and form(rest[at]) == "base" and is_verb(rest[at])
        leads = is_infinitive and len(rest) > 2 and verb not in ("switch", "hate")
    return _chain(rest[at:]) if leads else None


def _is_unreal(chain: _Chain) -> bool:
    """Tells the wish "I want to move" from the preference "I want short answers"."""
    if chain.verb in verbs.WISHING:
        is_wish = len(chain.rest) > 1 and chain.rest[0].word in ("to", "into", "for")
        return is_wish and not any(form(token) == "past" for token in chain.rest[2:3])
    return chain.verb in verbs.UNREAL and not (chain.passive and chain.verb in verbs.SCHEDULING)


def _ends(chain: _Chain) -> bool:
    """The order "remove unused imports" ends nothing; "stop using X" does."""
    return chain.verb in verbs.ENDING and (chain.happened or chain.verb in ("stop", "quit"))


def _switches(chain: _Chain) -> bool:
    if chain.verb in verbs.ORDERING_A_CHANGE:
        return form(chain.head) != "s"
    if chain.verb in verbs.REPLACING or chain.verb in verbs.SWITCHING:
        return chain.happened
    if chain.verb == "make":
        return chain.happened and len(chain.rest) > 1 and bool(chain.rest[-1].classes & EXCLUSIVE)
    # "Pushed the launch to May" gives a value; "pushed a fix" doesn't.
    has_target = any(token.word in ("to", "from", "in") for token in chain.rest)
    has_target = has_target or any(
        link.word in ("through", "at", "for") and value.classes & _AMOUNTS
        for link, value in pairwise(chain.rest)
        if chain.verb in verbs.ADJUSTING
    )
    return chain.verb in verbs.CHANGING and chain.happened and has_target


def _begins(chain: _Chain) -> bool:
    if chain.verb == "give" and chain.rest and chain.rest[0].word == "birth":
        return chain.happened
    turns = chain.verb == "go" and bool(chain.rest) and bool(chain.rest[0].classes)
    return (turns or chain.verb in verbs.STARTING) and chain.happened


def _reaches_a_state(chain: _Chain) -> bool:
    """Finds the change in "was fixed", "got married" and "is back on"."""
    if not chain.rest or chain.verb not in ("be", "get"):
        return False
    first = chain.rest[0]
    reached = first.classes & _STATES and form(first) == "past" and first.word != "blocked"
    if reached and (chain.verb == "get" or "attachment" not in first.classes):
        return chain.past or bool(chain.helpers & {"has", "have"})
    return len(chain.rest) > 2 and first.word in ("back", "down", "up") and not chain.past
