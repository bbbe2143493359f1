"""Which memories are tasks, and whether a later one says that a task is done."""

import re

from keepwell.domain import Memory
from keepwell.language.classifier import FOREIGN
from keepwell.language.coding import stage
from keepwell.language.judge import Statement, Verdict
from keepwell.service.runtime import Service

UNMARKED, UNFINISHED = 0.6, 0.5
CLOSE, OUTDATED = 0.5, 0.5

_MARK = re.compile(
    r"\W*(?:(?:TODO|FIXME)\b(?:\(\w+\))?|\[ \]|(?i:to[ -]?do|follow[ -]?up|next step)\s*:)\W*"
)
_TAGS = frozenset(("todo", "to-do", "todos", "fixme"))


def is_task(memory: Memory, worded_so: float) -> bool:
    """`worded_so` is the chance that it reads as one."""
    return bool(_MARK.match(memory.content) or _TAGS & {*memory.tags}) or worded_so > UNMARKED


def on_task(
    service: Service, later: Statement, earlier: Statement, cosine: float, verdict: Verdict
) -> Verdict:
    """The judge takes any news of a task for its end, and doubts an end that says how.

    So for a memory that is marked as a task, this asks again whether it is done.
    """
    mark, labels = _MARK.match(earlier.text), later.labels | earlier.labels
    if not mark or _MARK.match(later.text) or FOREIGN in labels or later.source == "external":
        return verdict
    # By its words alone, since a vector has little of the tense.
    chances = stage(later.text, None)
    if chances["to do"] + chances["under way"] > UNFINISHED:
        return verdict if verdict == "repeats" else "compatible"
    undone = f"We have not managed to {earlier.text[mark.end() :].rstrip('.')} yet"
    if not (read := service.understanding.relate([(undone, later.text)], foreign=False)):
        return verdict
    if cosine >= CLOSE and read[0]["relation:replaces"] >= OUTDATED:
        return "supersedes" if service.settings.contradictions.automatic else "conflicts"
    return verdict
