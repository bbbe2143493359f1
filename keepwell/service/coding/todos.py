"""Which memories are tasks, and whether a later one says that a task is done."""

import re

from keepwell.domain import Memory
from keepwell.language.classifier import FOREIGN
from keepwell.language.coding import deed, stage
from keepwell.language.judge import Statement, Verdict
from keepwell.service.runtime import Service
from keepwell.text.terms import STOP_WORDS, index_terms

UNMARKED, SURELY, UNFINISHED = 0.6, 0.8, 0.5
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
    """The judge takes any news of a task's subject for its end, and doubts an end that says how.

    So for a memory that is a task, this asks again whether it is done.
    """
    mark, labels = _MARK.match(earlier.text), later.labels | earlier.labels
    if _MARK.match(later.text) or FOREIGN in labels or later.source == "external":
        return verdict
    # By the words alone, since a vector has little of the tense.
    if not mark and (verdict == "compatible" or stage(earlier.text, None)["to do"] < SURELY):
        return verdict
    task, chances = earlier.text[mark.end() if mark else 0 :].rstrip("."), stage(later.text, None)
    if chances["to do"] + chances["under way"] > UNFINISHED:
        return "compatible" if mark and verdict != "repeats" else verdict
    if chances["done"] > UNFINISHED and _is_other_work(task, later.text):
        return "compatible"
    undone = [(f"We have not managed to {task} yet", later.text)]
    undone += [(f"We still need to {task}", later.text)]
    read = service.understanding.relate(undone, foreign=False) if mark and cosine >= CLOSE else None
    if any(one["relation:replaces"] >= OUTDATED for one in read or ()):
        return "supersedes" if service.settings.contradictions.automatic else "conflicts"
    return verdict


def _is_other_work(task: str, news: str) -> bool:
    """Building a thing isn't documenting it, and one half of a task isn't the whole."""
    said = set(index_terms(news))
    parts = [set(index_terms(part)) - STOP_WORDS for part in task.split(" and ")]
    if all(part <= said for part in parts):
        return False
    lacking = any(len(part) > 1 and part.isdisjoint(said) for part in parts)
    return lacking or (deed(news) not in (deed(task), "finish") and deed(task) != "finish")
