"""Giving a memory the classifier's labels, whichever way it came."""

from dataclasses import replace

from keepwell.domain import CONSTRAINT, MAX_TAGS, OTHERS_WORDS, Memory
from keepwell.language.classifier import KINDLESS, PERSONAL, READ, UNREAD, profile_label
from keepwell.policies.profile import keyed_fields
from keepwell.service.understanding import Understanding
from keepwell.service.write.screening import Screen

NOT_THE_USER = "someone-else"
"""The tag that keeps a memory out of the profile, whatever the classifier makes of it."""

_OF_THE_PERSON = (CONSTRAINT, PERSONAL, profile_label(""))


def labelled(understanding: Understanding, memory: Memory, screen: Screen | None = None) -> Memory:
    """Slow, so it belongs outside the write lock. A `screen` hears of what is sensitive in it.

    Its kind is set only if it is `KINDLESS`, which it stays until the models are ready.
    """
    found = understanding.classify(memory.content, constraint=memory.constraint)
    if found is None:
        waiting = memory.labels & {KINDLESS, CONSTRAINT} if understanding.enabled else {READ}
        found = replace(UNREAD, labels=frozenset(waiting))
    if screen:
        screen.label(found.sensitive)
    memory = replace(
        memory,
        kind=found.kind if KINDLESS in memory.labels else memory.kind,
        labels=found.labels | set(map(profile_label, keyed_fields(memory))),
        sensitive=tuple(dict.fromkeys(memory.sensitive + found.sensitive)),
    )
    if NOT_THE_USER in memory.tags:
        memory = of_someone_else(memory)
    return impersonal(memory) if memory.source in OTHERS_WORDS else as_told(memory)


def as_told(memory: Memory) -> Memory:
    """What the caller has said of it goes before the classifier's opinion."""
    if memory.constraint is None:
        return memory
    labels = memory.labels - {CONSTRAINT}
    return replace(memory, labels=labels | {CONSTRAINT} if memory.constraint else labels)


def of_someone_else(memory: Memory) -> Memory:
    """To the classifier, "Tom: Lives in Oslo" reads like "Home: Lives in Oslo"."""
    labels = frozenset(one for one in memory.labels if not one.startswith(profile_label("")))
    if labels == memory.labels:
        return memory
    tags = tuple(dict.fromkeys((NOT_THE_USER, *memory.tags)))[:MAX_TAGS]
    return replace(memory, labels=labels, tags=tags)


def impersonal(memory: Memory) -> Memory:
    """For someone else's words, in which "I" is not the user."""
    labels = frozenset(label for label in memory.labels if not label.startswith(_OF_THE_PERSON))
    return replace(memory, labels=labels)
