"""Which of a project's memories are conventions, which are news, and which are still to do."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np

from keepwell.domain import Filter, Kind, Memory, ModelError
from keepwell.service.coding.examples import Examples, by_terms
from keepwell.service.runtime import Service
from keepwell.storage.database import Store

AT_EACH_END = 150
"""So many of the oldest memories are read, and so many of the newest."""
CONVENTION, TO_DO = 0.5, 0.65
KINDS: tuple[Kind, ...] = ("preference", "fact", "state", "insight", "identity", "procedure")
# What the classifier took it for counts too.
LEANING: dict[Kind, float] = {"procedure": 0.5, "preference": 0.3, "state": -0.3, "episode": -0.4}

_MARKED = re.compile(
    r"\W*(?:TODO\b|FIXME\b|\[ \]|(?i:to[ -]?do|follow[ -]?up|next step)s?\s*[:(-])"
)
_TAGS = frozenset(("todo", "to-do", "todos", "fixme"))

Sort = Literal["convention", "news", "to do"]
_EXAMPLES: dict[Sort, str] = {
    "convention": """
        Dates are always stored as ISO strings in UTC|Primary keys are UUIDs, not serial integers
        We use tabs for indentation|File names are kebab-case|Every public function has a docstring
        Handlers never talk to the database directly|Prices are kept as decimals with two places
        The backend is Django with PostgreSQL|We chose gRPC over REST for internal services
        Tests live beside the code that they test|Commit messages follow Conventional Commits
        Dependencies are managed with Poetry|No default exports|Errors are returned, not thrown
        All API responses use snake_case keys|Migrations are forward-only and never edited
        Secrets come from environment variables|Logs are structured JSON with a request id
        The service listens on port 8080|Feature flags are defined in config/flags.yaml
        The frontend talks only to the gateway|Rows are soft-deleted with a deleted_at column
        Branches are squashed when they are merged|Pull requests need two approvals
        Releases are cut from main every other week|The minimum supported version is Java 17
        Background jobs must be idempotent|Distances are in metres everywhere in the code
        Integration tests run against a real database, without mocks|Styling is done with Tailwind
        Generated code under gen/ is not edited by hand|Authentication uses short-lived JWTs
        The domain layer has no framework imports|User-facing text goes through the i18n helper
        The billing module is owned by the payments team|Lists are paginated with cursors
    """,
    "news": """
        Pull request 87 got merged this morning|Merged the feature branch into main
        Version 1.4.2 was released|Deployed build 2291 to staging|Rolled back yesterday's deploy
        Upgraded lodash to 4.17.21|Dependabot bumped the SDK|The pipeline is broken at the moment
        Fixed the crash on the settings page|Closed issue 301 as a duplicate|Opened PR 55 for review
        Omar is working on the importer this week|Lena approved the design|Sam is out until Monday
        The outage lasted twenty minutes|Coverage went up to 84 percent|The demo went well
        Renamed the helper and cleaned up its imports|Added an index on the orders table
        Ticket ABC-120 was moved to done|Sprint 14 ended on Friday|Reverted commit 3fa9c1d
        The flaky test failed again last night|A customer reported a timeout on export
        We discussed caching at the standup|The hotfix shipped|Refactored the parser today
        The migration ran on production without errors|Bug 19 is caused by a race in the cache
        Updated the README and the changelog|The benchmark run finished in 41 seconds
        Review comments on the search PR were addressed|The staging certificate was renewed
        Removed some dead code from the worker|The branch is waiting for review
    """,
    "to do": """
        We still need to add retries to the uploader|Need to update the onboarding docs
        The export endpoint is not implemented yet|Remember to rotate the keys before launch
        Next we have to migrate the remaining callers|Still to do: error handling in the importer
        Someone should clean up the old feature flags later|Pagination is still missing from search
        Pending: write tests for the scheduler|The cache invalidation remains to be done
        We plan to replace the queue eventually|Don't forget to delete the temporary workaround
        Open task: document the deploy process|Have yet to port the admin pages
    """,
}
_SORTS = Examples({sort: re.split(r"\||\n\s*", text.strip()) for sort, text in _EXAMPLES.items()})


@dataclass(frozen=True, slots=True)
class ProjectNotes:
    conventions: list[Memory]
    """The surest first."""
    to_do: list[Memory]
    others: list[Memory]
    """News last."""


def project_notes(service: Service, store: Store) -> ProjectNotes:
    """Its current memories, less those that are limited to some paths."""
    if not store.access.project:
        return ProjectNotes([], [], [])
    scopes = Filter(scopes=("project", "team", "agent"))
    lasting = store.items.ids(Filter(scopes=scopes.scopes, kinds=KINDS))
    ids = [*lasting[::-1][:AT_EACH_END], *lasting[:AT_EACH_END][::-1]]
    items = store.items.get([*ids, *store.items.newest(scopes, AT_EACH_END)[::-1]]).values()
    memories = [
        m for m in items if isinstance(m, Memory) and m.source != "external" and not m.paths
    ]
    to_do, lean = [], {}
    for memory, shares in zip(memories, _shares(service, store, memories), strict=True):
        if _MARKED.match(memory.content) or _TAGS & {*memory.tags} or shares["to do"] > TO_DO:
            to_do.append(memory)
        else:
            lean[memory] = shares["convention"] - shares["news"] + LEANING.get(memory.kind, 0)
    # In broad bands, within which the oldest comes first: it is what the rest was built on.
    conventions = [memory for memory in lean if lean[memory] > 0 or memory.importance > 0.5]
    conventions.sort(key=lambda memory: (-memory.importance, lean[memory] < CONVENTION))
    others = [memory for memory in lean if memory not in conventions][::-1]
    return ProjectNotes(conventions, to_do, sorted(others, key=lambda m: lean[m] < -CONVENTION))


def _shares(service: Service, store: Store, memories: Sequence[Memory]) -> list[dict[Sort, float]]:
    """By words, for a memory that has no vector yet."""
    found = {}
    if memories and (encoder := service.encoder.get()):
        openings = store.search.openings([memory.id for memory in memories])
        vectors = store.search.vectors(encoder.identity, list(openings.values()))
        own = {id: vectors[passage] for id, passage in openings.items() if passage in vectors}
        with suppress(ModelError):
            shares = _SORTS.shares(encoder, np.stack(list(own.values()))) if own else []
            found = dict(zip(own, shares, strict=True))
    return [
        found.get(memory.id) or _SORTS.shares(None, by_terms([memory.content[:400]]))[0]
        for memory in memories
    ]
