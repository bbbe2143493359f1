"""What an export covers: the user's own scopes, and what they themselves gave to their teams."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from keepwell.domain import Block, Memory, Project, Scope, Thread, Turn
from keepwell.settings import Settings
from keepwell.storage.database import Store

PAGE = 200
ORDER = ("user", "project", "team", "agent")
T = TypeVar("T", Memory, Turn)


class Snapshot:
    def __init__(self, settings: Settings, store: Store, only: Project | None) -> None:
        self.settings = settings
        self.store = store
        self.projects = [one for one in store.projects.all() if not only or one.id == only.id]
        self._projects = {project.id: project for project in self.projects}
        self._projects |= {p.membership.team: p for p in self.projects if p.membership}
        self.scopes = sorted(
            (s for s in store.access.readable if not s.project or s.project in self._projects),
            key=self._order,
        )

    def project_of(self, scope: Scope) -> Project | None:
        return self._projects.get(scope.project)

    def memories(self, scope: Scope, *, teammates: bool = False) -> Iterator[list[Memory]]:
        """A page at a time."""
        return self._pages(Memory, self.store.transfer.memory_ids(scope), teammates)

    def turns(self, thread: Thread) -> Iterator[list[Turn]]:
        return self._pages(Turn, self.store.threads.turn_ids(thread), teammates=False)

    def threads(self) -> list[Thread]:
        threads = (thread for thread in self.store.threads.latest() if thread.scope in self.scopes)
        return sorted(threads, key=lambda thread: (self._order(thread.scope), thread.name))

    def blocks(self) -> list[Block]:
        blocks = (block for block in self.store.blocks.all() if block.scope in self.scopes)
        return sorted(blocks, key=lambda block: (self._order(block.scope), block.label))

    def _pages(self, type: type[T], ids: Sequence[str], teammates: bool) -> Iterator[list[T]]:
        user = self.store.access.user
        for start in range(0, len(ids), PAGE):
            page = [
                item
                for item in self.store.items.get(ids[start : start + PAGE]).values()
                if isinstance(item, type)
                and (teammates or not item.scope.shared or item.author == user)
            ]
            if page:
                yield page

    def _order(self, scope: Scope) -> tuple[str, int, str]:
        project = self.project_of(scope)
        return project.name if project else "", ORDER.index(scope.kind), scope.agent
