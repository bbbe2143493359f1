"""Entities and relations in English text, found by shape and wording, with no model."""

from keepwell.domain import Entity, EntityType, Relation
from keepwell.language.entities.extraction import extract
from keepwell.language.entities.lookup import asked_of_self, entity, parse_relation, query_keys
from keepwell.language.entities.values import SAME_AS, Extracted

__all__ = [
    "SAME_AS",
    "Entity",
    "EntityType",
    "Extracted",
    "Relation",
    "asked_of_self",
    "entity",
    "extract",
    "parse_relation",
    "query_keys",
]
