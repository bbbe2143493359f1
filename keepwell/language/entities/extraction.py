"""The entities and relations of a whole text."""

from dataclasses import replace

from keepwell.domain import Entity, InvalidInput, Relation
from keepwell.language.entities.common_words import is_common
from keepwell.language.entities.lookup import entity
from keepwell.language.entities.mentions import Mention, find_mentions, role_named, word_at
from keepwell.language.entities.predicates import predicate_for
from keepwell.language.entities.relations import find_relations, noun_objects
from keepwell.language.entities.values import USER, Extracted
from keepwell.language.entities.words import Token, tokenised

MAX_ENTITIES = 64
MAX_RELATIONS = 64

# Notes about a person often leave the person out: "Lives in Amman".
_SAID_OF_THE_WRITER = (
    "works at",
    "worked at",
    "lives in",
    "lived in",
    "is from",
    "was born in",
    "studies at",
    "studied at",
    "is married to",
    "is allergic to",
    "reports to",
    "likes",
    "dislikes",
)


def extract(text: str, speaker: str | None = None) -> Extracted:
    """The first 64 entities and relations, each once. "I" is the speaker, else the user.

    Both ends of every relation are among the entities. A relation that is denied, supposed or
    asked about gives no edge.
    """
    me = _speaker(speaker)
    entities: dict[str, Entity] = {}
    edges: dict[tuple[str, str, str], None] = {}
    topic: Entity | None = None
    for tokens in tokenised(text):
        tokens = _with_capitals(tokens)
        if _omits_subject(tokens):
            tokens = [Token("I", "i"), Token(tokens[0].lower, tokens[0].lower), *tokens[1:]]
        mentions = noun_objects(tokens, find_mentions(tokens, me, topic))
        relations = list(find_relations(tokens, mentions))
        for mention in mentions:
            for found in (*mention.owners, mention.entity):
                _keep(entities, found)
        for relation in relations:
            ends = _keep(entities, relation.subject), _keep(entities, relation.object)
            if all(ends) and relation.subject.key != relation.object.key:
                edges[relation.subject.key, relation.predicate, relation.object.key] = None
        topic = _topic(mentions, entities, me, topic)
        if len(entities) >= MAX_ENTITIES or len(edges) >= MAX_RELATIONS:
            break
    return Extracted(
        tuple(entities.values()),
        tuple(Relation(entities[s], p, entities[o]) for s, p, o in edges)[:MAX_RELATIONS],
    )


def _speaker(name: str | None) -> Entity:
    try:
        return replace(entity(name or ""), type="person")
    except InvalidInput:
        return USER


def _keep(entities: dict[str, Entity], found: Entity) -> bool:
    """Adds the entity if there is room, or gives a known one its type."""
    if known := entities.get(found.key):
        if known.type == "thing":
            entities[found.key] = replace(known, type=found.type)
    elif found.key and len(entities) < MAX_ENTITIES:
        entities[found.key] = found
    return found.key in entities


def _with_capitals(tokens: list[Token]) -> list[Token]:
    """Gives a sentence typed in lower case its likeliest names: "sara works at acme"."""
    if any(token.text not in (token.lower, "I") for token in tokens):
        return tokens
    restored = list(tokens)
    for index in range(2, len(tokens) - 1):
        if tokens[index].lower not in ("at", "in"):
            continue
        found = predicate_for([tokens[index - 1].lower, tokens[index].lower])
        if found and found[0].subject == "person":
            for end in (index - 2, index + 1):
                word = tokens[end].lower
                if word.isalpha() and not is_common(word) and not role_named(word):
                    restored[end] = Token(word.title(), word)
    return restored


def _omits_subject(tokens: list[Token]) -> bool:
    opening = [word_at(tokens, index) for index in range(4)]
    if opening[0] == "has" and opening[1] in ("a", "an"):
        return True
    readings = (predicate_for(opening[:length]) for length in (4, 3, 2, 1))
    found = next(filter(None, readings), None)
    ordered = opening[0] in ("work", "live", "like", "love", "prefer", "from", "report", "reports")
    return bool(found and not ordered and not found[1] and found[0].name in _SAID_OF_THE_WRITER)


def _topic(
    mentions: list[Mention], entities: dict[str, Entity], me: Entity, topic: Entity | None
) -> Entity | None:
    """Whom "she" or "he" means in the next sentence: the one other person in this one."""
    people = [
        mention
        for mention in mentions
        if mention.entity.key in entities
        and entities[mention.entity.key].type == "person"
        and mention.entity.key != me.key
    ]
    if not people:
        return topic
    forms = [mention.form for mention in people]
    if forms.count("name") > 1 or forms.count("role") > 1:
        return None
    return min(people, key=lambda mention: mention.form != "name").entity
