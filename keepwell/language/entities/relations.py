"""Reading the words between two mentions as a relation.

The words must match a known wording whole. That is what keeps "doesn't work at" and "wants to
work at" from making an edge.
"""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise

from keepwell.domain import Entity, EntityType, Relation
from keepwell.language.entities import lexicon
from keepwell.language.entities.lexicon import FUNCTION_WORDS, words
from keepwell.language.entities.mentions import Mention, role_named, word_at
from keepwell.language.entities.predicates import (
    ALIAS,
    REPORTS_TO,
    WORKS_AT,
    Predicate,
    predicate_for,
)
from keepwell.language.entities.values import SAME_AS, named, role_of
from keepwell.language.entities.words import Token

_SUPPOSES = words("? if unless whether suppose supposing imagine assuming hypothetically")
# These put in doubt whatever follows them.
_DOUBTS = words(
    """maybe perhaps possibly probably hopefully wish wishes hope hopes doubt doubts wonder wonders
    neither nor false untrue denied denies pretend dreamt dreamed rumour rumor unsure"""
)
_NEGATES = words("not never don't doesn't didn't isn't wasn't nobody")
_UNREAL = _NEGATES | words("will won't would might may could should wants want plans plan")
_OPENS_CLAUSE = words(", : - and but so that because when since as after before said think") | {""}
_ASKS = words("do does did is are was can could would should")
_LONGEST_WORDING = 10

_JOB = re.compile(
    r"works? as (?:[\w-]+ ){1,4}(?:at|for)(?: the)?|"
    r"(?:(?:is|am) (?:an?|the)|, (?:an?|the)) (?:[\w-]+ ){0,3}?"
    r"(?:\w+(?:er|or|ist|ian|ant|yst|ect)|nurse|chef|intern|lead|head|vp|c[etfo]o)"
    r"(?: of \w+)? at(?: the)?|(?:is|am|,) (?:the )?(?:c[etfo]o|president|director) (?:of|at)"
)
_NOT_A_JOB = words("former ex retired customer visitor member speaker regular user volunteer")
_ROLE_OF = re.compile(r"(?:is|am|,) (?:the |an? )?(?:\w+ )?([\w-]+) of")
_HAS_ROLE = re.compile(
    r"ha(?:ve|s)(?: got)? (?:an?|one) (?:[\w-]+ ){0,2}?([\w-]+)(?: ,)? ?(?:named|called|,)"
)
_NAME_IS = re.compile(r"(?:'s )?(?:full |first )?name is|(?:is |am )?(?:called|named)")
_FROM_TO = words("moved relocated switched migrated")
# "Sara from Acme lives in Oslo" is still about Sara.
_ADJUNCT = re.compile(rf"in|at|(?:(?:ha(?:s|ve) )?(?:{'|'.join(sorted(_FROM_TO))}) )?from(?: the)?")
# "writes its logs to", "teaches maths at"
_WITH_OWN_OBJECT = re.compile(r"(\w+) (?:\w+ ){1,2}(to|from|in|at)(?: the)?")
_TAKE_OWN_OBJECT = ("reads from", "writes to", "studies at", "studied at", "teaches at")


def relate(subject: Entity, predicate: Predicate, target: Entity) -> Relation:
    """The edge, with each end's type filled in from the predicate where it was unknown."""
    if predicate is ALIAS:
        return _alias(subject, target)
    if predicate.name == "lives in" and (subject.type != "person" or target.type != "place"):
        if target.type in ("file", "identifier"):
            return Relation(subject, "is defined in", target)
        if "service" in (subject.type, target.type):
            return Relation(subject, "uses", target)
    return Relation(
        _typed(subject, predicate.subject), predicate.name, _typed(target, predicate.object)
    )


def find_relations(tokens: list[Token], mentions: list[Mention]) -> list[Relation]:
    """The relations that one sentence asserts."""
    if not mentions:
        return []
    reader = _Reader(tokens, _asserted_until(tokens))
    reader.start_clause(mentions[0])
    for left, right in pairwise(mentions):
        reader.read(left, right)
    return reader.relations


@dataclass
class _Reader:
    """Walks a sentence from mention to mention, remembering whom the clause is about."""

    tokens: list[Token]
    asserted: int
    relations: list[Relation] = field(default_factory=list)
    subjects: list[Mention] = field(default_factory=list)
    # The last subjects that opened a clause: Wei, in "Wei left Acme and joined Initech".
    openers: list[Mention] = field(default_factory=list)
    # The predicate whose list of objects may go on.
    listing: tuple[Predicate, bool] | None = None

    def start_clause(self, subject: Mention) -> None:
        self.listing = None
        self.subjects = [] if _follows_preposition(self.tokens, subject) else [subject]
        previous = _word_before(self.tokens, subject)
        if previous in _OPENS_CLAUSE or subject.form in ("self", "pronoun"):
            self.openers = self.subjects

    def read(self, left: Mention, right: Mention) -> None:
        gap = [token.lower for token in self.tokens[left.end : right.start]]
        if _UNREAL.intersection(gap):
            # A denial or a wish reaches over "and": "doesn't live in Rome and work at Acme".
            self.openers = []
        if alias := _apposition(left, gap, right, self.tokens):
            self.relations.append(alias)
            if self.subjects[-1:] == [left] and left.form == "role":
                self.subjects[-1] = right
        elif len(gap) > _LONGEST_WORDING or not self._carries_on(left, gap, right):
            self.start_clause(right)

    def _carries_on(self, left: Mention, gap: list[str], right: Mention) -> bool:
        """Whether `right` belongs to the clause so far, as another subject or as an object."""
        if right.end > self.asserted or _owns_next(self.tokens, right):
            return False
        if " ".join(gap).removesuffix(" the") in (",", "and", ", and"):
            if self.listing:
                return not _starts_clause(self.tokens, right) and self._link(self.listing, right)
            together = "and" in gap and self.subjects[-1:] == [left]
            self.subjects += [right] if together else []
            return together
        if self.subjects and _ADJUNCT.fullmatch(_plain(gap)):
            self.listing = None
            return True
        self.subjects, gap = self._said_of(left, gap)
        if not self.subjects:
            return False
        if alias := _stated_alias(self.subjects[-1], gap, right):
            self.relations.append(alias)
            self.listing = None
            self.subjects = self.openers = [right] if right.form == "name" else self.subjects
            return True
        found = _predicate(gap, left, self.tokens)
        return found is not None and self._link(found, right)

    def _said_of(self, left: Mention, gap: list[str]) -> tuple[list[Mention], list[str]]:
        """Whom the words after `left` are said of, and those words without their lead-in."""
        if gap[:1] == [","] and _JOB.fullmatch(_plain(gap)):
            return [left], gap
        bare = [word for word in gap if word not in (",", "(", ")", '"')]
        if bare[:1] in (["who"], ["which"], ["that"]):
            return [left], bare[1:]
        for joint in ("and", "but"):
            if joint in bare:
                return self.openers, bare[bare.index(joint) + 1 :]
        if gap[:1] == [","] and bare[:1] in (["is"], ["has"], ["works"], ["lives"]):
            return self.openers, bare
        after_object = self.listing and gap[:1] != [","] and bare != ["to"]
        return [] if after_object else self.subjects, bare

    def _link(self, found: tuple[Predicate, bool], target: Mention) -> bool:
        predicate, inverse = found
        if predicate is ALIAS and target.form != "name":
            return False
        following = word_at(self.tokens, target.end)
        # In "manages the Dublin office" the object is not Dublin.
        if (predicate.subject, predicate.object) == ("person", "thing") and _is_noun(following):
            return False
        self.listing = found
        for subject in self.subjects:
            one, other = (target, subject) if inverse else (subject, target)
            self.relations.append(relate(one.entity, predicate, other.entity))
            if predicate is REPORTS_TO:
                self.relations.append(
                    _alias(other.entity, role_of(one.entity, "manager", "person"))
                )
        return True


def _plain(gap: list[str]) -> str:
    return " ".join(word for word in gap if word not in lexicon.ADVERBS)


def noun_objects(tokens: list[Token], mentions: list[Mention]) -> list[Mention]:
    """The mentions, with the plain nouns that predicates such as "allergic to" lead to."""
    taken = {index for mention in mentions for index in range(mention.start, mention.end)}
    nouns = []
    for index in range(2, len(tokens)):
        if tokens[index - 1].lower not in ("to", "on"):
            continue
        found = predicate_for([tokens[index - 2].lower, tokens[index - 1].lower])
        while found and found[0].takes_nouns:
            end = index
            while end not in taken and _is_noun(word_at(tokens, end)):
                end += 1
            if not 0 < end - index <= 2 or end in taken:
                break
            name = " ".join(token.text for token in tokens[index:end])
            nouns.append(Mention(index, end, named(name, "thing"), "name"))
            if word_at(tokens, end) not in (",", "and"):
                break
            index = end + (2 if word_at(tokens, end + 1) == "and" else 1)
    return sorted(mentions + nouns, key=lambda mention: mention.start)


def _is_noun(word: str) -> bool:
    return word[:1].isalpha() and word not in FUNCTION_WORDS and not predicate_for([word])


def _asserted_until(tokens: list[Token]) -> int:
    """How many of the tokens are stated as true."""
    lowered = [token.lower for token in tokens]
    inverted = lowered[0] in _ASKS and (
        word_at(tokens, 1) in ("my", "the") or (tokens[1:2] and tokens[1].text.istitle())
    )
    if inverted or _SUPPOSES.intersection(lowered):
        return 0
    for index, word in enumerate(lowered):
        reported = word_at(tokens, index + 1) in ("think", "believe", "true", "sure", "say", "know")
        if word in _DOUBTS or (word in _NEGATES and reported):
            return index
    return len(tokens)


def _apposition(
    left: Mention, gap: list[str], right: Mention, tokens: list[Token]
) -> Relation | None:
    """The alias in "my sister Sara", which holds even in a question or a denial."""
    if gap in ([","], ["("]):
        # "Sara, my sister and Tom" is a list, and "Thanks Sara, my sister agrees" two clauses.
        closed = not word_at(tokens, right.end)[:1].isalpha()
        if (
            not closed
            or word_at(tokens, right.end + 1) == "and"
            or word_at(tokens, left.start - 1) == ","
        ):
            return None
    elif gap or left.form != "role":
        return None
    if {left.form, right.form} != {"role", "name"} or (word_at(tokens, right.end) == "'s" and gap):
        return None
    name, role = (left, right) if left.form == "name" else (right, left)
    if name.entity.type not in ("thing", "person", role.entity.type):
        return None
    return _alias(replace(name.entity, type=role.entity.type), role.entity)


def _stated_alias(subject: Mention, gap: list[str], right: Mention) -> Relation | None:
    wording = _plain(gap)
    forms = {subject.form, right.form}
    if wording in ("is", "am") and "role" in forms and forms != {"role"}:
        return _alias(subject.entity, right.entity)
    if right.form == "name" and subject.form != "name" and _NAME_IS.fullmatch(wording):
        return _alias(right.entity, subject.entity)
    if (match := _HAS_ROLE.fullmatch(wording)) and (role := role_named(match[1])):
        return (
            _alias(right.entity, role_of(subject.entity, *role)) if right.form == "name" else None
        )
    if _NOT_A_JOB.intersection(gap) or _NEGATES.intersection(gap) or _JOB.fullmatch(wording):
        return None
    if (match := _ROLE_OF.fullmatch(wording)) and (role := role_named(match[1])):
        return _alias(subject.entity, role_of(right.entity, *role))
    return None


def _alias(one: Entity, other: Entity) -> Relation:
    """An alias points from the name to the role or the user, however it was worded."""
    if one.key == "user" or "'s " in one.key:
        one, other = (one, other) if "'s " in other.key else (other, one)
    return Relation(_typed(one, other.type), SAME_AS, _typed(other, one.type))


def _predicate(gap: list[str], left: Mention, tokens: list[Token]) -> tuple[Predicate, bool] | None:
    wording = _plain(gap)
    if _JOB.fullmatch(wording):
        return None if _NOT_A_JOB.intersection(gap) else (WORKS_AT, False)
    if gap == ["to"] and word_at(tokens, left.start - 1) == "from":
        verb = word_at(tokens, left.start - 2)
        return predicate_for([verb, "to"]) if verb in _FROM_TO else None
    if gap == ["called"]:
        return None  # "Sara called Tom"
    if found := predicate_for(gap):
        return found
    if (match := _WITH_OWN_OBJECT.fullmatch(wording)) and not {"no", "not"}.intersection(gap):
        found = predicate_for([match[1], match[2]])
        return found if found and found[0].name in _TAKE_OWN_OBJECT else None
    return None


def _starts_clause(tokens: list[Token], mention: Mention) -> bool:
    word = word_at(tokens, mention.end)
    if mention.form in ("self", "pronoun") or word in lexicon.SINGULAR_VERBS or word == "'s":
        return True
    return (word.isalpha() and word not in FUNCTION_WORDS) or word in (
        "now",
        "also",
        "still",
        "are",
    )


def _owns_next(tokens: list[Token], mention: Mention) -> bool:
    """In "uses Sara's laptop" the object is not Sara."""
    return word_at(tokens, mention.end) == "'s" or tokens[mention.end - 1].lower == "my"


def _follows_preposition(tokens: list[Token], mention: Mention) -> bool:
    """In "a friend of Sara works at Acme" the subject is not Sara."""
    return _word_before(tokens, mention) in lexicon.PREPOSITIONS - _OPENS_CLAUSE


def _word_before(tokens: list[Token], mention: Mention) -> str:
    article = word_at(tokens, mention.start - 1) in ("the", "our")
    return word_at(tokens, mention.start - (2 if article else 1))


def _typed(entity: Entity, kind: EntityType) -> Entity:
    # A pet is a thing, and stays one when it "lives in" somewhere.
    guessed = entity.type == "thing" and "'s " not in entity.key
    return replace(entity, type=kind) if guessed else entity
