"""One round of the LLM's background tasks, a scope at a time."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from filelock import FileLock, Timeout

from keepwell.inference.llm import Unavailable
from keepwell.inference.llm_options import Task
from keepwell.service.assisted import conflicts, extraction, reflection, stale, summaries
from keepwell.service.assisted.asking import Asker
from keepwell.service.runtime import Service
from keepwell.settings import Settings

LOCK_POLL_SECONDS = 0.5

_TASKS: dict[Task, Callable[[Asker], None]] = {
    "extraction": extraction.extract,
    "summaries": summaries.summarise,
    "conflicts": conflicts.settle,
    "stale": stale.review,
    "reflection": reflection.reflect,
}
# Merely finding their work costs searches, and none of it is urgent.
_SWEEPS: tuple[Task, ...] = ("stale", "reflection")
# These change things in place, which can't be held for approval.
_UNHOLDABLE: tuple[Task, ...] = ("summaries", "conflicts", "stale")


@dataclass(frozen=True, slots=True)
class Assisted:
    changes: int = 0
    problem: str | None = None
    """Why some work is left for later."""


def assist(service: Service, *, sweep: bool = True) -> Assisted:
    """Ends early, and without raising, when the endpoint is unavailable or the service closes."""
    tasks = [t for t in tasks_on(service.settings) if t in _TASKS and (sweep or t not in _SWEEPS)]
    if not tasks:
        return Assisted()
    askers = [Asker(service, scope) for scope in service.database.scopes() if not scope.shared]
    problem = None
    try:
        with _alone(service):
            for task in tasks:
                for asker in askers:
                    service.llm.require_available()
                    if not _paused(asker):
                        _TASKS[task](asker)
    except Unavailable as error:
        problem = str(error)
    problem = problem or next((asker.problem for asker in askers if asker.problem), None)
    return Assisted(sum(asker.changes for asker in askers), problem)


def tasks_on(settings: Settings) -> list[Task]:
    off: list[Task] = [*_UNHOLDABLE] if settings.extraction.approve else []
    off += [] if settings.extraction.enabled else ["extraction"]
    every: list[Task] = [*_TASKS, "rewrites"]
    return [task for task in every if settings.llm.does(task) and task not in off]


def _paused(asker: Asker) -> bool:
    with asker.service.read(asker.access) as store:
        return store.controls.paused_since() is not None


@contextmanager
def _alone(service: Service) -> Iterator[None]:
    """Each client starts its own server, and they would all pay for the same questions."""
    lock = FileLock(service.settings.home / "llm.lock", mode=0o600)
    with ExitStack() as held:
        while not lock.is_locked:
            service.llm.require_available()
            try:
                with suppress(Timeout):
                    held.enter_context(lock.acquire(LOCK_POLL_SECONDS, poll_interval=0.1))
            except OSError:
                break  # without a writable home, an answer is still only acted on once
        yield
