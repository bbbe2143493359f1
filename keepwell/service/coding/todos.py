"""Which memories are tasks, and whether a later one says that a task is done."""

import re
from typing import Literal

from keepwell.domain import Memory
from keepwell.language.classifier import FOREIGN
from keepwell.language.judge import Statement, Verdict
from keepwell.service.coding.examples import Examples
from keepwell.service.runtime import Service
from keepwell.text.terms import STOP_WORDS, index_terms

UNMARKED, PERHAPS, UNFINISHED = 0.55, 0.4, 0.25
CLOSE, OUTDATED = 0.5, 0.5

_MARK = re.compile(
    r"\W*(?:(?:TODO|FIXME)\b(?:\(\w+\))?|\[ \]|(?i:to[ -]?do|follow[ -]?up|next step)\s*:)\W*"
)
_TAGS = frozenset(("todo", "to-do", "todos", "fixme"))

Stage = Literal["to do", "under way", "done", "other"]
_STAGES: Examples[Stage] = Examples(
    {
        "to do": """
        We still need to add retries to the uploader|Need to update the onboarding docs
        The export endpoint is not implemented yet|Remember to rotate the keys before launch
        Next we have to migrate the remaining callers|Still to do: error handling in the importer
        Someone should clean up the old flags later|Sorting is still missing from the table
        Pending: write specs for the scheduler|The cache invalidation remains to be done
        We plan to replace the queue eventually|Don't forget to delete the temporary workaround
        Open task: document the deploy process|We have yet to port the admin pages
        We need to split the worker at some point|The parser still needs fuzzing
        """,
        "under way": """
        Started on the uploader retries|Began porting the admin pages|Started work on the cache
        Omar is working on the importer|The migration is in progress|The port is half done
        The queue change is blocked by the vendor|Tried to fix the crash, but it didn't work
        Attempted the upgrade without success|The cleanup is postponed|The job failed again
        The docs update is waiting for review|Opened a draft PR for the parser|Sorting is partly in
        Version 5 of the library was released|Lena is looking into the leak|It is still broken
        """,
        "done": """
        Added retries to the uploader|Updated the onboarding docs|Implemented the export endpoint
        Fixed the crash by checking for null|Removed the old flags|The admin pages are done
        The table now has sorting|Finished the migration|Upgraded to version 5|Wrote the specs
        The cache change was merged|The workaround is gone|The job no longer fails
        We are on the new queue now|Done: key rotation|The parser work is complete and shipped
        """,
        "other": """
        Dates are stored in UTC|Every public function needs a docstring|We use tabs
        Pull requests need two approvals|Jobs must be idempotent|The service listens on port 8080
        Always update the changelog|We chose gRPC over REST|Never edit generated code
        You need to run the migrations before the tests|New endpoints have to be documented
        The worker needs Redis to start|Remember that staging is shared|Errors should be logged
        """,
    }
)


def is_task(memory: Memory, passing: float) -> bool:
    """`passing` is the chance that it is news or a task. This loads no model."""
    if _MARK.match(memory.content) or _TAGS.intersection(memory.tags):
        return True
    return _STAGES.shares(memory.content)["to do"] > (PERHAPS if passing > PERHAPS else UNMARKED)


def on_task(
    service: Service, later: Statement, earlier: Statement, cosine: float, verdict: Verdict
) -> Verdict:
    """The judge takes any news of a task for its end, and doubts an end that says how.

    So for a memory that is marked as a task, this asks again whether it is done.
    """
    mark, labels = _MARK.match(earlier.text), later.labels | earlier.labels
    if not mark or _MARK.match(later.text) or FOREIGN in labels or later.source == "external":
        return verdict
    undone = f"We have not managed to {earlier.text[mark.end() :].rstrip('.')} yet"
    read = service.understanding.relate([(undone, later.text)], foreign=False)
    if not read:
        return verdict
    # Without the task's own words, what is left says how far it has got.
    task = set(index_terms(earlier.text)) - STOP_WORDS
    first, *rest = later.text.split()
    stage = " ".join([first, *(word for word in rest if task.isdisjoint(index_terms(word)))])
    shares = _STAGES.shares(stage, service.encoder.get())
    if max(shares["under way"], shares["to do"]) > max(shares["done"], UNFINISHED):
        return "compatible" if verdict == "supersedes" else verdict
    if cosine >= CLOSE and read[0]["relation:replaces"] >= OUTDATED:
        return "supersedes" if service.settings.contradictions.automatic else "conflicts"
    return verdict
