"""Core blocks as the person sees them: all of them, whatever the budget, and their history."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from keepwell.domain import Access, Block, NotFound, ScopeKind
from keepwell.policies.blocks import BUILT_IN, briefing_order
from keepwell.service.runtime import Service
from keepwell.service.tools.core import core
from keepwell.service.views.viewer import Viewer
from keepwell.service.write.blocks import Core, find_block


@dataclass(frozen=True, slots=True)
class Version:
    number: int
    text: str
    agent: str
    until: datetime | None


def every_block(service: Service, access: Access) -> list[Block]:
    """With the built-in ones that are still empty, if the caller could fill them."""
    with service.read(access) as store:
        blocks = store.blocks.all()
        missing = set(BUILT_IN if access.writable else ()) - {block.label for block in blocks}
        blocks += [find_block(store, label, None) for label in missing]
    return sorted(blocks, key=lambda block: (briefing_order(block), block.scope.agent))


def block_called(service: Service, access: Access, label: str, kind: ScopeKind | None) -> Block:
    """An empty one, if there is none yet."""
    with service.read(access) as store:
        return find_block(store, label, kind)


def versions(viewer: Viewer, id: str) -> tuple[Block, Sequence[Version]]:
    """Latest first, starting with the present one."""
    with viewer.service.read(viewer.everything) as store:
        block = next((one for one in store.blocks.all() if one.id == id), None)
        if block is None:
            raise NotFound("that block doesn't exist; it may have been forgotten")
        history = store.blocks.history(block)
    viewer.service.audit_read(viewer.everything, [id])
    earlier = [Version(n, old.content, old.agent, old.replaced_at) for n, old in history.items()]
    return block, [Version(block.version, block.text, block.agent, None), *earlier[::-1]]


def write_block(viewer: Viewer, block: Block, text: str) -> list[str]:
    """Returns what was redacted. Raises `Outdated` if the block has changed since it was read."""
    viewer.require_writer()
    which = {"label": block.label, "scope": block.scope.kind, "version": block.version}
    request = Core.parse({**which, "action": "set", "text": text})
    return core(viewer.service, viewer.home_of(block.scope), request, by_person=True).redacted or []
