"""Entities and relations, and the keys that make two spellings one entity."""

import re
from dataclasses import dataclass

from keepwell.domain import MAX_NAME, Entity, EntityType, Relation, normalised
from keepwell.language.entities.lexicon import LEGAL_FORMS, TITLES

# The subject is a name for the object. Several people may be "user's friend", so two names that
# share an object need not be one person.
SAME_AS = "is"

_ACCENTS = re.compile(r"[\u0300-\u036f]")


@dataclass(frozen=True)
class Extracted:
    entities: tuple[Entity, ...]
    relations: tuple[Relation, ...]


USER = Entity("user", "user", "person")


def key_of(name: str) -> str:
    """The name without case, accents, article, title or legal form."""
    folded = name.casefold()
    if not folded.isascii():
        bare = _ACCENTS.sub("", normalised("NFKD", folded))
        folded = normalised("NFC", bare).replace("’", "'")
    words = folded.removeprefix("@").removeprefix("./").removesuffix("()").split()
    if len(words) > 1 and (words[0] == "the" or words[0].rstrip(".") in TITLES):
        del words[0]
    if len(words) > 1 and words[-1].rstrip(".") in LEGAL_FORMS:
        del words[-1]
    return " ".join(words).rstrip(",& ")[:MAX_NAME]


def named(name: str, kind: EntityType) -> Entity:
    return Entity(key_of(name), name[:MAX_NAME], kind)


def role_of(owner: Entity, role: str, kind: EntityType) -> Entity:
    """Whoever has that role in the owner's life, such as "user's sister"."""
    return Entity(f"{owner.key}'s {role}"[:MAX_NAME], f"{owner.name}'s {role}"[:MAX_NAME], kind)
