"""Who the person is, as a view over their active memories. Nothing here is a second copy."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple, Self

import regex
from pydantic import Field, StringConstraints, model_validator

from keepwell.domain import OTHERS_WORDS, Memory, Section
from keepwell.language.classifier import FOREIGN, LONGEST_STATEMENT, OF_OTHERS, profile_label

_LONGEST_VALUE = 80
_WORTH_ASKING = 2
_LABELLED = regex.compile(r"[^:=]{1,60}?(?: is| are|:| =) (.+)")
_CAPITALS = r"(?!(?:I|User|The|My)\b)\p{Lu}[\w'’-]*(?:,? (?!I\b)\p{Lu}[\w'’-]*)*"
_VALUES = {
    "name": regex.compile(rf"(?<=\S )({_CAPITALS})"),
    "location": regex.compile(rf"\b(?:in|to) (?:the )?({_CAPITALS})"),
}
_PLAIN_VALUE = regex.compile(
    r"(?i)^(?:I|(?:the )?user)?(?:'m| am| is| works? as| ?prefers?| ?loves?| ?likes?"
    r"| ?enjoys?| ?plays?)"
    r"(?: an?)? (?!not\b)([^.;]{1,80})\.?$"
)


class BuiltIn(NamedTuple):
    many: bool
    question: str
    keys: str


BUILT_IN = {
    "name": BuiltIn(False, "their name", "first_name full_name preferred_name nickname"),
    "location": BuiltIn(False, "where they live", "city town residence home home_city"),
    "occupation": BuiltIn(False, "what they do", "job job_title title profession role"),
    "diet": BuiltIn(True, "any diet or allergies", "dietary_restrictions"),
    "communication_style": BuiltIn(True, "how they like answers", "style tone response_style"),
    "interests": BuiltIn(True, "what they enjoy", "interest hobbies hobby"),
    "current_projects": BuiltIn(
        True, "what they are working on", "current_project projects project"
    ),
}
# In the order in which they most change an answer.
_LEARNING_ORDER = (
    "name",
    "occupation",
    "communication_style",
    "current_projects",
    "location",
    "interests",
    "diet",
)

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
    found: dict[str, dict[str, ProfileValue]] = {name: {} for name in (*BUILT_IN, *policy.fields)}
    trusted = (m for m in memories if m.status == "active" and not m.held and _is_readable(m))
    for memory in sorted(trusted, key=lambda m: (m.valid_from, m.recorded_at, m.id)):
        for name, value in (*_built_in(memory), *_configured(memory, policy)):
            found[name].pop(value.casefold(), None)
            found[name][value.casefold()] = ProfileValue(name, value, memory)
    shown: list[ProfileValue] = []
    for name, values in found.items():
        many = (BUILT_IN.get(name) or policy.fields[name]).many
        shown += list(values.values())[-(policy.max_values if many else 1) :]
    return shown


def keyed_fields(memory: Memory) -> list[str]:
    """Without "user.", a key such as "name" inside a project may be the project's."""
    key = (memory.key or "").lower().replace("-", "_")
    if not (key.startswith("user.") or memory.scope.kind == "user"):
        return []
    key = key.removeprefix("user.")
    return [name for name, field in BUILT_IN.items() if key in (name, *field.keys.split())]


def worth_learning(values: Sequence[ProfileValue]) -> list[str]:
    """Up to two empty fields, the most useful first, as phrases such as "their name"."""
    known = {value.field for value in values}
    missing = [BUILT_IN[name].question for name in _LEARNING_ORDER if name not in known]
    return missing[:_WORTH_ASKING]


def _is_readable(memory: Memory) -> bool:
    return memory.source not in OTHERS_WORDS and len(memory.content) <= LONGEST_STATEMENT


def _built_in(memory: Memory) -> Iterator[tuple[str, str]]:
    """A value is the statement itself, unless that plainly has just one."""
    fields = [name for name in BUILT_IN if profile_label(name) in memory.labels]
    for name in fields:
        named = _VALUES.get(name, _PLAIN_VALUE).findall(memory.content)
        plain = (
            len(named) == 1
            and FOREIGN not in memory.labels
            and (name in _VALUES or len(fields) == 1)
        )
        yield name, named[0] if plain else _value(memory, bare=name in keyed_fields(memory))


def _configured(memory: Memory, policy: ProfilePolicy) -> Iterator[tuple[str, str]]:
    tags = {tag.lower() for tag in memory.tags}
    for name, field in policy.fields.items():
        mention = rf"(?i)(?<!\w)(?:{'|'.join(map(regex.escape, field.words))})(?!\w)"
        chosen = (memory.key or "").lower() in field.keys or tags.intersection(field.tags)
        if chosen or (
            field.words and OF_OTHERS not in memory.labels and regex.search(mention, memory.content)
        ):
            yield name, _value(memory, bare=True)


def _value(memory: Memory, *, bare: bool) -> str:
    """With `bare`, the Y of a short "my X is Y"."""
    written = " ".join(memory.content.split()).rstrip(".")
    found = _LABELLED.match(written) if bare else None
    return found[1] if found and len(found[1]) <= _LONGEST_VALUE else written
