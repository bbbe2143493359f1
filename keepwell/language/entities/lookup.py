"""Turning what a caller typed (a name, a relation, a query) into the graph's own terms."""

import re

from keepwell.domain import MAX_NAME, MAX_QUERY, Entity, InvalidInput, Relation
from keepwell.language.entities import lexicon
from keepwell.language.entities.common_words import is_common
from keepwell.language.entities.lexicon import FUNCTION_WORDS
from keepwell.language.entities.mentions import find_mentions, role_named, shape_of, word_at
from keepwell.language.entities.predicates import ALIAS, predicate_for
from keepwell.language.entities.relations import relate
from keepwell.language.entities.values import USER, key_of, named, role_of
from keepwell.language.entities.words import Token, tokenised

MAX_QUERY_KEYS = 64

_EXAMPLE = '"Sara | works at | Acme"'
_SELF = ("i", "me", "my", "myself", "user")
_LONGEST_PHRASE = 4
_ASKS_OF_SELF = re.compile(
    r"(?i)\s*(?:where|who|(?:what|which)(?: \w+)?) (?:do i|does (?:the )?user) "
    r"(?:currently |now )?(\w+)(?: (in|at|for|to|on|with))?(?: now| these days)?\W*$"
)


def entity(name: str) -> Entity:
    """The entity that a name or a role phrase means, whatever its case. InvalidInput if blank."""
    name = " ".join(name[: MAX_NAME * 2].replace("’", "'").split()).strip("`\"' ")
    if not key_of(name):
        raise InvalidInput('an entity needs a name, such as "Sara" or "my sister"')
    if key_of(name) in _SELF:
        return USER
    owner, mark, rest = name.rpartition("'s ")
    if not mark and name.lower().startswith(("my ", "our ")):
        owner, rest = "user", name.partition(" ")[2]
    role = rest.lower().split()
    if key_of(owner) and role:
        modified = all(word in lexicon.ROLE_MODIFIERS for word in role[:-1])
        if modified and (known := role_named(role[-1])):
            return role_of(entity(owner), *known)
        if key_of(owner) in _SELF and role[-1] not in lexicon.SERVICE_WORDS:
            return role_of(USER, key_of(rest), "thing")
        name = name if mark else rest
    if name.lower().startswith("the ") and len(name) > 4:
        name = name[4:]
    *modifiers, head = name.lower().rstrip(".").split() or [""]
    if modifiers and head in lexicon.ORGANISATION_WORDS:
        return named(name, "organisation")
    if modifiers and head in lexicon.SERVICE_WORDS:
        return named(name, "service")
    return named(name, shape_of(name) or "thing")


def parse_relation(text: str) -> Relation:
    """Reads "subject | predicate | object". A predicate that isn't known is kept, in lower case."""
    parts = [part.strip() for part in text.split("|", 3)]
    shown = " ".join(text[:60].split())
    if len(parts) != 3 or not all(any(char.isalnum() for char in part) for part in parts):
        raise InvalidInput(f'relation "{shown}" needs three parts; write it as {_EXAMPLE}')
    if max(map(len, parts)) > MAX_NAME:
        raise InvalidInput(
            f'relation "{shown}" is too long; keep each part to {MAX_NAME} characters'
        )
    subject, target = entity(parts[0]), entity(parts[2])
    wording = parts[1].lower().replace("_", " ").split()
    core = [word for word in wording if word not in ("is", "am", "are", "a", "an", "the")]
    if found := predicate_for(wording):
        predicate, inverse = found
        return relate(target, predicate, subject) if inverse else relate(subject, predicate, target)
    if core in (["name"], ["has", "name"]) or (not core and len(wording) == 1):
        if core or any("'s " in end.key for end in (subject, target)):
            return relate(subject, ALIAS, target)
        # "Sara | is | engineer" must not make every engineer Sara.
        both_named = target is USER or not parts[2][0].islower()
        return relate(subject, ALIAS, target) if both_named else Relation(subject, "is a", target)
    if len(core) == 2 and core[1] == "of" and (role := role_named(core[0])):
        return relate(subject, ALIAS, role_of(target, *role))
    if core in (["mentors"], ["coaches"], ["teaches"], ["tutors"]):  # verbs, not plural roles
        return Relation(subject, core[0], target)
    if core and core[:-1] in ([], ["has"], ["have"]) and (role := role_named(core[-1])):
        # With no verb, "user | sister | Sara" and "Sara | sister | user" mean the same.
        owner, holder = (
            (target, subject) if target is USER and len(core) == 1 else (subject, target)
        )
        return relate(holder, ALIAS, role_of(owner, *role))
    return Relation(subject, " ".join(wording), target)


def query_keys(query: str) -> list[str]:
    """Up to 64 keys that the query may name, longest first. Most will be in no graph."""
    likely: list[str] = []
    possible: list[str] = []
    for tokens in tokenised(query[:MAX_QUERY]):
        for mention in find_mentions(tokens, USER):
            likely += [found.key for found in (mention.entity, *mention.owners)]
        for index, token in enumerate(tokens):
            likely += _role_keys(tokens, index)
            if token.lower.isalpha() and not is_common(token.lower):
                likely.append(key_of(token.text))
            possible += _phrase_keys(tokens, index)
    # When there are too many, the likely ones and then the short ones stay.
    ranked = dict.fromkeys(likely + sorted(possible, key=lambda key: key.count(" ")))
    keys = [key for key in ranked if key and key != USER.key][:MAX_QUERY_KEYS]
    return sorted(keys, key=len, reverse=True)


def asked_of_self(query: str) -> str | None:
    """The predicate in a question such as "where do I live?"."""
    if asked := _ASKS_OF_SELF.match(query[:MAX_NAME]):
        for link in [asked[2]] if asked[2] else ["at", "in"]:
            found = predicate_for([asked[1].lower(), link.lower()])
            if found and not found[1]:
                return found[0].name
    return None


def _role_keys(tokens: list[Token], index: int) -> list[str]:
    if not (found := role_named(tokens[index].lower)):
        return []
    start = index
    while word_at(tokens, start - 1) in lexicon.ROLE_MODIFIERS:
        start -= 1
    owners = [USER.key]
    if word_at(tokens, start - 1) == "'s":
        owners = [_joined(tokens[max(start - 1 - size, 0) : start - 1]) for size in (1, 2)]
    elif word_at(tokens, index + 1) == "of":
        owners = [_joined(tokens[index + 2 : index + 2 + size]) for size in (1, 2)]
    elif word_at(tokens, start - 1) in ("his", "her", "their", "your"):
        return []
    roles = [found[0], *lexicon.RELATED_ROLES.get(found[0], "").split()]
    return [f"{owner}'s {role}" for owner in owners if owner for role in roles]


def _phrase_keys(tokens: list[Token], index: int) -> list[str]:
    """Each run of words from `index` that could be a name."""
    if not _may_bound_a_name(tokens[index]):
        return []
    keys = []
    mine = word_at(tokens, index - 1) == "my"
    for end in range(index, min(index + _LONGEST_PHRASE, len(tokens))):
        word = tokens[end].lower
        if _may_bound_a_name(tokens[end]):
            key = _joined(tokens[index : end + 1])
            keys += [key, f"user's {key}"] if mine else [key]
            # People write "auth api" for auth-api, and the other way round.
            if key.replace("-", " ").rpartition(" ")[2] in lexicon.SERVICE_WORDS:
                keys += [key.replace(" ", "-"), key.replace("-", " ")]
        elif word != "of" and word not in lexicon.PARTICLES:
            break
    return keys


def _may_bound_a_name(token: Token) -> bool:
    ordinary = token.lower in FUNCTION_WORDS and token.text not in ("Will", "May", "US")
    return not ordinary and any(char.isalnum() for char in token.text)


def _joined(tokens: list[Token]) -> str:
    return key_of(" ".join(token.text.strip("`") for token in tokens))
