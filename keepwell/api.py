"""Keepwell as a library, for agent frameworks."""

import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

from keepwell.domain import Access
from keepwell.service.arguments import Request
from keepwell.service.background.loops import Background
from keepwell.service.background.maintain import Maintained, maintain
from keepwell.service.caller import Caller, access_for
from keepwell.service.forgetting.reply import Forgotten
from keepwell.service.resources.profile import Profile, read_profile
from keepwell.service.runtime import Service
from keepwell.service.tools.context import Briefing, Context, context
from keepwell.service.tools.core import BlockList, core
from keepwell.service.tools.forget import Forget, forget
from keepwell.service.tools.graph import Graph, Neighbourhood, graph
from keepwell.service.tools.listing import List, Listed, list_memories
from keepwell.service.tools.recall import Recall, Recalled, recall
from keepwell.service.tools.record import Record, Recorded, record
from keepwell.service.tools.remember import Remember, Remembered, remember
from keepwell.service.tools.review import Review, Reviewed, review
from keepwell.service.tools.update import Update, Updated, update
from keepwell.service.write.blocks import Core
from keepwell.settings import load_settings

A = TypeVar("A", bound=Request)
R = TypeVar("R")


class Memory:
    """One user's memory. Each method takes the arguments of the tool of its name.

    It is safe to share between threads. Failures are raised as `keepwell.KeepwellError`.
    """

    def __init__(
        self,
        home: str | Path | None = None,
        *,
        user: str | None = None,
        project: str | None = None,
        agent: str | None = None,
        background: bool = True,
        **settings: Any,
    ) -> None:
        """`settings` are those of config.toml. Without `background`, call `maintain` yourself."""
        loaded = load_settings(home=home, user=user, project=project, agent=agent, **settings)
        self._service = Service(loaded)
        self._caller = Caller(loaded.user, loaded.agent or "python", loaded.project)
        self._background = Background(self._service)
        loops = self._background.loops if background else []
        self._threads = [threading.Thread(target=loop, daemon=True) for loop in loops]
        for thread in self._threads:
            thread.start()

    def remember(self, content: str, **options: Any) -> Remembered:
        return self._call(Remember, remember, content=content, **options)

    def recall(self, query: str, **options: Any) -> Recalled:
        return self._call(Recall, recall, query=query, **options)

    def forget(self, ids: str | Sequence[str] | None = None, **options: Any) -> Forgotten:
        return self._call(Forget, forget, ids=ids, **options)

    def list(self, ids: str | Sequence[str] | None = None, **options: Any) -> Listed:
        return self._call(List, list_memories, ids=ids, **options)

    def update(self, id: str, **options: Any) -> Updated:
        return self._call(Update, update, id=id, **options)

    def record(
        self, thread: str, turns: Sequence[Mapping[str, Any]] = (), **options: Any
    ) -> Recorded:
        return self._call(Record, record, thread=thread, turns=turns, **options)

    def context(self, query: str | None = None, **options: Any) -> Briefing:
        return self._call(Context, context, query=query, **options)

    def core(self, label: str | None = None, **options: Any) -> BlockList:
        return self._call(Core, core, label=label, **options)

    def graph(self, entity: str, **options: Any) -> Neighbourhood:
        return self._call(Graph, graph, entity=entity, **options)

    def review(self, **options: Any) -> Reviewed:
        return self._call(Review, review, **options)

    def profile(self, **options: Any) -> Profile:
        return self._call(
            Request, lambda service, access, _: read_profile(service, access), **options
        )

    def maintain(self) -> Maintained:
        """Prepares the models and finishes all background work."""
        return maintain(self._service, lambda step: None)

    def close(self) -> None:
        """Unfinished background work is kept, and resumed by the next process."""
        self._background.stop()
        for thread in self._threads:
            thread.join()
        self._service.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(
        self, arguments: type[A], run: Callable[[Service, Access, A], R], /, **given: Any
    ) -> R:
        request = arguments.parse(given)
        return run(self._service, access_for(self._service, self._caller, request.project), request)
