"""Finding the spans of a sentence that refer to an entity."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from keepwell.domain import Entity, EntityType
from keepwell.language.entities import lexicon
from keepwell.language.entities.common_words import is_common
from keepwell.language.entities.lexicon import FUNCTION_WORDS, words
from keepwell.language.entities.values import USER, named, role_of
from keepwell.language.entities.words import Token

Form = Literal["name", "role", "self", "pronoun"]


@dataclass(frozen=True, slots=True)
class Mention:
    """`tokens[start:end]` refers to `entity`."""

    start: int
    end: int
    entity: Entity
    form: Form
    # The named people that a role hangs from: Sara, in "Sara's manager".
    owners: tuple[Entity, ...] = ()


_IDENTIFIER = re.compile(
    r"[^\W_]_+[^\W_]|^_\w|\(\)$|::|^[a-z]{2,}[A-Z][a-z]|^[A-Z]{2,}-\d|^#\d|\w@\w|://|^/\w"
    r"|^[a-z]\w+(?:\.[a-z]\w+)+$|^[a-z][a-z-]+-[a-z]?\d[\w-]*$|^(?=.*\d)(?=.*[a-f])[\da-f-]{7,}$"
)
_PATH = re.compile(r"^[~.]{1,2}/\w|^\.[a-z]{3,}|^[a-z_][\w.-]*/(?:[\w.-]+/|$)")
_OPENS = frozenset(":\"“'([-–—*•>#")
_NEVER_IN_A_NAME = FUNCTION_WORDS - {"will", "may", "us", "one"}
_TYPE_AFTER: dict[str, EntityType] = {
    **dict.fromkeys(words("in near visited visiting around"), "place"),
    **dict.fromkeys(words("at"), "organisation"),
    **dict.fromkeys(words("met with ask asked told tell called thanks hi hey"), "person"),
}
_SAID_OF_PEOPLE = words("said says told asked thinks wants likes loves prefers hates met")
_ADDRESSED_AS = words("mum mom dad grandma grandpa granny nana aunt auntie uncle")
_LONGEST_NAME = 6


def find_mentions(tokens: list[Token], me: Entity, other: Entity | None = None) -> list[Mention]:
    """The mentions in order. "I" is `me`, and "she" is `other` until the sentence names someone."""
    found: list[Mention] = []
    index = 0
    while index < len(tokens):
        mention = _person(tokens, index, me, other) or _thing(tokens, index)
        if not mention:
            index += 1
            continue
        mention = _with_roles(tokens, mention)
        index = mention.end
        if tokens[index - 1].lower in ("our", "his", "her") and mention.form != "role":
            continue
        found.append(mention)
        if mention.start == 0 and mention.form in ("name", "role"):
            other = mention.entity if mention.entity.type in ("person", "thing") else other
    return found


def role_named(word: str) -> tuple[str, EntityType] | None:
    """The role that a word such as "mum" or "sisters" names, and what fills it."""
    for form in (word, word.removesuffix("s")):
        role = lexicon.ROLE_SYNONYMS.get(form, form)
        if role in lexicon.PEOPLE_ROLES:
            return role, "person"
        if role in lexicon.GROUP_ROLES:
            return role, "organisation"
        if role in lexicon.PET_ROLES:
            return role, "thing"
    return None


def shape_of(word: str) -> EntityType | None:
    """The type that one token has by its spelling alone."""
    lower = word.lower()
    if lower in lexicon.TECHNOLOGIES:
        return "service"
    if lower in lexicon.FILE_NAMES:
        return "file"
    if lower in lexicon.NOT_NAMES or (
        word.isalpha() and word[1:].islower() and word == word.title()
    ):
        return None
    stem, _, extension = lower.rpartition(".")
    if "://" not in word and (
        (len(stem) > 1 and extension in lexicon.EXTENSIONS) or _PATH.match(word)
    ):
        return "file"
    stem, _, head = lower.rpartition("-")
    if stem and head in lexicon.SERVICE_WORDS and stem not in FUNCTION_WORDS:
        return "service"
    return "identifier" if _IDENTIFIER.search(word) else None


def word_at(tokens: list[Token], index: int) -> str:
    return tokens[index].lower if 0 <= index < len(tokens) else ""


def _person(tokens: list[Token], index: int, me: Entity, other: Entity | None) -> Mention | None:
    word = tokens[index].lower
    if word in ("i", "me", "myself", "my", "our"):
        return Mention(index, index + 1, me, "self")
    if word in _ADDRESSED_AS and tokens[index].text.istitle() and (role := role_named(word)):
        return Mention(index, index + 1, role_of(me, *role), "role")
    if word in ("she", "he", "her", "his") and other:
        return Mention(index, index + 1, replace(other, type="person"), "pronoun")
    end = index + (2 if word == "the" else 1)
    if word_at(tokens, end - 1) == "user" and (
        word == "the" or index == 0 or word_at(tokens, end) == "'s"
    ):
        following = word_at(tokens, end)
        # "the user table" is about someone else.
        if not following.isalpha() or following in FUNCTION_WORDS or _is_verb(following):
            return Mention(index, end, USER, "self")
    return None


def _with_roles(tokens: list[Token], mention: Mention) -> Mention:
    """The mention grown over what it owns: "my", "my sister", "my sister's husband"."""
    owns = tokens[mention.start].lower in ("my", "our", "his", "her")
    for _ in range(3):
        index = mention.end
        if not owns:
            if word_at(tokens, index) != "'s":
                break
            index += 1
        owns = False
        while _modifies_role(tokens, index):
            index += 1
        role = role_named(word_at(tokens, index))
        if not role or word_at(tokens, index + 1) in _NOT_AFTER_A_ROLE:
            break
        owners = (mention.entity,) if mention.form == "name" else mention.owners
        mention = Mention(mention.start, index + 1, role_of(mention.entity, *role), "role", owners)
    return mention


_NOT_AFTER_A_ROLE = lexicon.SERVICE_WORDS | words(
    "process class component node company team branch code account appointment meeting food id"
)


def _modifies_role(tokens: list[Token], index: int) -> bool:
    word, following = word_at(tokens, index), word_at(tokens, index + 1)
    modifier = word in lexicon.ROLE_MODIFIERS or word.endswith("-year-old")
    return modifier and (following in lexicon.ROLE_MODIFIERS or role_named(following) is not None)


def _thing(tokens: list[Token], index: int) -> Mention | None:
    text = tokens[index].text
    if text.startswith("`"):
        code = text.strip("` ")
        if not code or " " in code:
            return None
        return Mention(index, index + 1, named(code, shape_of(code) or "identifier"), "name")
    if described := _described(tokens, index):
        return described
    if text.startswith("@") and len(text) > 1:
        return Mention(index, index + 1, named(text, "person"), "name")
    if shape := shape_of(text):
        return Mention(index, index + 1, named(text, shape), "name")
    return _proper_name(tokens, index)


def _described(tokens: list[Token], index: int) -> Mention | None:
    """A service or team named by what it does: "the billing service"."""
    if index and word_at(tokens, index - 1) not in ("the", "our", "my"):
        return None
    for end in range(index + 1, min(index + 3, len(tokens))):
        modifier, head = tokens[end - 1].lower, tokens[end].lower
        if modifier in FUNCTION_WORDS or modifier in _VAGUE or not modifier[0].isalpha():
            return None
        if (head in lexicon.SERVICE_WORDS or head == "team") and not _is_verb(modifier, "ed"):
            if not index and not _is_verb(word_at(tokens, end + 1)):
                return None
            name = " ".join(token.text for token in tokens[index : end + 1])
            kind: EntityType = "organisation" if head == "team" else "service"
            return Mention(index, end + 1, named(name, kind), "name")
    return None


_VAGUE = words("new old same whole entire current previous right wrong best dream day")


def _is_verb(word: str, *endings: str) -> bool:
    """Whether the word may be a verb that has one person or thing as its subject."""
    if word in FUNCTION_WORDS:
        return word in lexicon.SINGULAR_VERBS or word in lexicon.ADVERBS
    return word.endswith(endings or ("s", "ed")) and not word.endswith(("ss", "us"))


def _proper_name(tokens: list[Token], index: int) -> Mention | None:
    if not _is_capitalised(tokens, index):
        return None
    end = index + 1
    while end - index < _LONGEST_NAME:
        link = word_at(tokens, end)
        joins = link in lexicon.PARTICLES or (
            link == "of" and tokens[end - 1].lower in lexicon.ORGANISATION_WORDS
        )
        following = end + (2 if joins and word_at(tokens, end + 1) in lexicon.PARTICLES else joins)
        if link == "," and word_at(tokens, end + 1) in lexicon.LEGAL_FORMS:
            following += 1
        if not _is_capitalised(tokens, following) or word_at(tokens, following) in lexicon.CALENDAR:
            break
        end = following + 1
    opens = index == 0 or tokens[index - 1].text in _OPENS
    if opens and not _opens_with_name(tokens, index, end):
        return None
    parts = [token.lower for token in tokens[index:end]]
    if len(parts) == 1 and not _stands_alone(tokens, index):
        return None
    name = " ".join(token.text for token in tokens[index:end]).replace(" ,", ",")
    kind = _type_of(parts, word_at(tokens, index - 1), word_at(tokens, end))
    return Mention(index, end, named(name, kind), "name")


def _is_capitalised(tokens: list[Token], index: int) -> bool:
    if index >= len(tokens) or tokens[index].lower in _NEVER_IN_A_NAME:
        return False
    text = tokens[index].text
    if not text[0].isalpha():
        return False
    if text != text.lower():
        return shape_of(text) in (None, "service")
    # A script without capitals stands out as a name only among English words.
    return text == text.upper() and any(
        word_at(tokens, index + step) in FUNCTION_WORDS
        or (word_at(tokens, index + step).isascii() and word_at(tokens, index + step).isalpha())
        for step in (-2, -1, 1, 2)
    )


def _opens_with_name(tokens: list[Token], index: int, end: int) -> bool:
    """Whether a capital that opens a sentence is also a name's."""
    text, word = tokens[index]
    following = word_at(tokens, end)
    subject = following == "'s" or (_is_verb(following) and following not in lexicon.ADVERBS)
    if word in lexicon.TITLES or word in ("will", "may"):
        return (end - index > 1) == (word in lexicon.TITLES) and (end - index > 1 or subject)
    if is_common(word) or role_named(word):
        # "Visited Paris" opens with a verb, and "New York is" with a name.
        if end - index > 1:
            return subject and not word.endswith(("ed", "ing", "s", "ly"))
        return not text[1:].islower() and not text.isupper()
    if end - index > 1 or not text[1:].islower() or not word.isascii():
        return True
    if following in lexicon.ADVERBS:
        return _is_verb(word_at(tokens, end + 1))
    if following in ("and", ",", "(", "from", "at", "&"):
        ahead = word_at(tokens, end + 1)
        return _is_capitalised(tokens, end + 1) or ahead in (
            "i",
            "my",
            "our",
            "the",
            "who",
            "known",
            "aka",
            "also",
        )
    return subject


def _stands_alone(tokens: list[Token], index: int) -> bool:
    word = tokens[index].lower
    if word in lexicon.CALENDAR_NAMES:
        previous = word_at(tokens, index - 1)
        return role_named(previous) is not None or (
            index == 0 and word_at(tokens, 1) in ("works", "lives")
        )
    if word.removesuffix("s") in lexicon.CALENDAR or word in lexicon.NOT_NAMES:
        return False
    shouted = tokens[index].text.isupper() and is_common(word) and word != "us"
    return not shouted and word not in lexicon.TITLES and (len(word) > 1 or not word.isascii())


def _type_of(parts: list[str], previous: str, following: str) -> EntityType:
    if parts[0] in lexicon.TITLES:
        return "person"
    if len(parts) > 1:
        if lexicon.ORGANISATION_WORDS.intersection(parts):
            return "organisation"
        if lexicon.PLACE_WORDS.intersection(parts):
            return "place"
        if parts[-1] in lexicon.SERVICE_WORDS:
            return "service"
    return "person" if following in _SAID_OF_PEOPLE else _TYPE_AFTER.get(previous, "thing")
