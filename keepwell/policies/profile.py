"""Who the person is, as a view over their active memories. Nothing here is a second copy."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from keepwell.domain import Memory, Section
from keepwell.language import profile_cues as cues
from keepwell.language.contradiction.classes import PLACES, classes_of
from keepwell.language.extraction.clauses import clauses
from keepwell.language.extraction.prose import sentences
from keepwell.language.extraction.wording import any_of, either, opens, pattern, plain, says
from keepwell.language.kind_cues import CONSTRAINT, JOB_TITLE, VOICE, WORK_WORDS
from keepwell.language.kinds import infer_kind

# Beyond this a memory is a note, which may quote or describe anybody.
_LONGEST_MEMORY = 1_000
_LONGEST_VALUE = 80
_WORTH_ASKING = 2
_BUILT_IN = {field.name: field for field in cues.BUILT_IN}
_SCENE = r"^(?:now|lately|these days|nowadays|currently|from now on|going forward|recently),? "
_OWN_VERB = any_of("am is has have lives? works? loves? likes? enjoys? prefers? plays? takes?")
# "... and works as a nurse" has the subject of the clause that it follows.
_SECOND_VERB = rf"(?:,? and|,) (?={_OWN_VERB} )"
_OF_SELF = r"(?:I|my name|lives|works|is|has|likes|loves|enjoys|prefers|vegan|vegetarian)\b"
_OF_OTHERS = r"(?:s?he|they|his|her|their|(?:my|our) (?!name)\w+(?:'s| \w+s\b))"
_LABELLED = r"[^:=]{1,60}?(?: is| are|:| =) (.+)"

Word = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1)]


class ProfileField(Section):
    """A `[profile.fields.NAME]` table. Any one key, tag or word selects a memory."""

    keys: tuple[Word, ...] = ()
    tags: tuple[Word, ...] = ()
    words: tuple[Word, ...] = ()
    many: bool = False
    """Whether it holds several values at once. A built-in field keeps its own setting."""

    @model_validator(mode="after")
    def _selects_something(self) -> Self:
        if not (self.keys or self.tags or self.words):
            raise ValueError("a profile field selects nothing; give it keys, tags or words")
        return self


class ProfilePolicy(Section):
    """The `[profile]` table of config.toml."""

    fields: dict[str, ProfileField] = Field(default_factory=dict)
    """Further fields. The name of a built-in one adds ways to fill it."""
    max_values: int = Field(default=8, ge=1)
    """How many values, the latest, a field with many shows."""


@dataclass(frozen=True)
class ProfileValue:
    field: str
    value: str
    memory: Memory


def profile(memories: Iterable[Memory], policy: ProfilePolicy) -> list[ProfileValue]:
    """Built-in fields first, then the policy's. Within a field, the oldest value comes first."""
    found: dict[str, dict[str, ProfileValue]] = {name: {} for name in (*_BUILT_IN, *policy.fields)}
    trusted = (m for m in memories if m.status == "active" and not m.held and _is_readable(m))
    for memory in sorted(trusted, key=lambda m: (m.valid_from, m.recorded_at, m.id)):
        for name, value in (*_built_in(memory), *_configured(memory, policy)):
            found[name].pop(value.casefold(), None)
            found[name][value.casefold()] = ProfileValue(name, value, memory)
    shown: list[ProfileValue] = []
    for name, values in found.items():
        many = (_BUILT_IN.get(name) or policy.fields[name]).many
        shown += list(values.values())[-(policy.max_values if many else 1) :]
    return shown


def profile_fields(memory: Memory) -> frozenset[str]:
    """The built-in fields to which the memory gives a value whenever it is active."""
    return frozenset(name for name, _ in _built_in(memory)) if _is_readable(memory) else frozenset()


def worth_learning(values: Sequence[ProfileValue]) -> list[str]:
    """Up to two empty fields, the most useful first, as phrases such as "their name"."""
    known = {value.field for value in values}
    missing = [_BUILT_IN[name].question for name in cues.LEARNING_ORDER if name not in known]
    return missing[:_WORTH_ASKING]


def is_constraint(text: str) -> bool:
    """Whether the text states an allergy, condition, medication, strict diet or access need.

    It must be the person's own, except for the allergies of a partner or child.
    """
    return any(_constrains(clause) for clause in _statements(text[:_LONGEST_MEMORY]))


def _constrains(clause: str) -> bool:
    if says(cues.LIFTED, clause):
        return False
    if opens(cues.HOUSEHOLD_ALLERGY, clause):
        return True
    if opens(cues.SOMEONE_ELSE, clause):
        return False
    voiced = clause
    for wording, replacement in VOICE:
        voiced = pattern(wording).sub(replacement, voiced)
    # `infer_kind` rules out the same words in talk about software: "we avoid sugar syntax".
    return opens(cues.CONSTRAINT, clause) or (
        says(CONSTRAINT, voiced) and infer_kind(clause) == "identity"
    )


def _is_readable(memory: Memory) -> bool:
    return memory.source != "external" and len(memory.content) <= _LONGEST_MEMORY


def _statements(text: str) -> Iterator[str]:
    """The plain clauses that assert something. One with no subject inherits only the person's."""
    of_others = False
    for sentence in sentences(text):
        for clause in clauses(sentence):
            worded = pattern(_SCENE).sub("", clause.plain)
            if opens(_OF_OTHERS, worded) or opens(cues.SOMEONE_ELSE, worded):
                of_others = True
            asks = clause.asks and not opens("please ", worded)
            if asks or (of_others and not opens(r"(?:I|my|our|we)\b", worded)):
                continue
            first, *rest = pattern(_SECOND_VERB).split(worded)
            yield first
            if opens(_OF_SELF, first):
                yield from (plain(f"I {part}") for part in rest)


def _built_in(memory: Memory) -> Iterator[tuple[str, str]]:
    stated = _stated(memory.content)
    yield from stated
    key = (memory.key or "").lower().replace("-", "_")
    for field in cues.BUILT_IN:
        # Without "user.", a key such as "name" inside a project may be the project's.
        names = key.startswith("user.") or memory.scope.kind == "user"
        keyed = names and key.removeprefix("user.") in field.keys.split()
        if keyed and field.name not in dict(stated) and (value := _bare_value(memory.content)):
            yield field.name, value


@lru_cache(maxsize=2048)
def _stated(text: str) -> tuple[tuple[str, str], ...]:
    return tuple(pair for clause in _statements(text) for pair in _values(clause))


def _values(clause: str) -> Iterator[tuple[str, str]]:
    if (job := pattern(cues.JOB).match(clause)) and _is_job(title := _cut(job[1], cues.JOB_END)):
        yield "occupation", title
    for field in cues.BUILT_IN:
        for wording in field.wordings:
            found = pattern(wording).match(clause)
            if found and found.lastindex and not _is_past(clause, field.name):
                for value in _shortened(field.name, found[found.lastindex], clause):
                    yield field.name, value
                break


def _is_past(clause: str, field: str) -> bool:
    if field == "location":
        return says(r"\buntil\b|\bas a (?:child|kid)\b|\bwhen I was\b", clause)
    return says(r"\bany ?more\b", clause)


def _shortened(field: str, value: str, clause: str) -> list[str]:
    value = _cut(value, cues.JOB_END if field == "occupation" else cues.VALUE_END)
    if field == "diet":
        return [diet.lower() for diet in pattern(cues.DIET).findall(value)]
    if field == "interests" and says(cues.NOT_AN_INTEREST, value):
        return []
    if field == "name" and not _is_name(value, clause):
        return []
    if field == "location" and not _is_place(value, clause):
        return []
    return [value] if 0 < len(value) <= _LONGEST_VALUE and not opens(cues.NOT_NOW, value) else []


def _cut(value: str, end: str) -> str:
    return pattern(either(end, cues.VALUE_END)).split(value)[0].strip(" ,.")


def _is_job(title: str) -> bool:
    if not title or says(either(cues.NOT_NOW, cues.NOT_A_JOB), title):
        return False
    noun = title.split()[-1]
    return "occupation" in classes_of(noun) or bool(pattern(JOB_TITLE).fullmatch(f"a {noun}"))


def _is_name(value: str, clause: str) -> bool:
    """After a bare "I am", a capital may also start a nationality, a faith or a diet."""
    if not opens(r"I am (?!called|named)", clause):
        return True
    return not (value.isupper() or classes_of(value) or says(cues.NOT_A_NAME, value))


def _is_place(value: str, clause: str) -> bool:
    """A listed place, or a name that is no tool: "I moved to Linux" changes no address."""
    classes = classes_of(value.split(",")[0].replace(" ", "-"))
    if classes & PLACES:
        return True
    named = value.removeprefix("the ")[:1].isupper()
    of_work = any(word in WORK_WORDS for word in clause.lower().split())
    return named and not classes and not (of_work and says(r"\bmoved\b", clause))


def _configured(memory: Memory, policy: ProfilePolicy) -> Iterator[tuple[str, str]]:
    tags = {tag.lower() for tag in memory.tags}
    for name, field in policy.fields.items():
        if (memory.key or "").lower() in field.keys or tags.intersection(field.tags):
            value = _bare_value(memory.content)
        elif field.words:
            mention = rf"(?<!\w)(?:{'|'.join(map(re.escape, field.words))})(?!\w)"
            mentions = (each for each in _statements(memory.content) if says(mention, each))
            value = next(filter(None, map(_bare_value, mentions)), None)
        else:
            continue
        if value:
            yield name, value


def _bare_value(text: str) -> str | None:
    """The Y of "my X is Y", else the whole of a short text; None unless it is the person's now."""
    written = " ".join(text.split()).rstrip(".")
    worded = plain(written)
    if says(cues.NOT_NOW, worded) or opens(cues.SOMEONE_ELSE, worded):
        return None
    labelled = None if opens(r"I\b", worded) else pattern(_LABELLED).match(written)
    value = labelled[1] if labelled else written
    return value if len(value) <= _LONGEST_VALUE else None
