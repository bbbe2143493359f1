"""From a snapshot of the store to the lines of an export."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain
from typing import Any

from keepwell import __version__
from keepwell.domain import Block, Item, Memory, Revision, Scope, Thread
from keepwell.policies.access import policy_of
from keepwell.service.transfer import lines
from keepwell.service.transfer.snapshot import Snapshot


def written_lines(snapshot: Snapshot) -> Iterator[str]:
    store = snapshot.store
    header = lines.Header(keepwell=__version__, user=store.access.user, exported_at=store.now)
    yield header.written()
    count = 0
    for line in _lines(snapshot):
        count += 1
        yield line.written()
    yield lines.Closing(lines=count).written()


def _lines(snapshot: Snapshot) -> Iterator[lines.Line]:
    """Each line comes after those that it needs."""
    store = snapshot.store
    locators = store.projects.locators()
    for project in snapshot.projects:
        yield lines.ProjectLine(
            id=project.id,
            name=project.name,
            locations=sorted(locator for locator, id in locators.items() if id == project.id),
            isolated=policy_of(project, snapshot.settings.projects).isolated,
        )
    for block in snapshot.blocks():
        yield _block(snapshot, block)
    links = list(store.transfer.links())
    unwritten = {id for one, _, other in links for id in (one, other)}
    for line in chain(
        *(_memories(snapshot, scope) for scope in snapshot.scopes),
        *(_thread(snapshot, thread) for thread in snapshot.threads()),
    ):
        unwritten.discard(line.id)
        yield line
    for one, kind, other in links:
        if unwritten.isdisjoint((one, other)):
            yield lines.LinkLine(memory=one, kind=kind, other=other)


def _block(snapshot: Snapshot, block: Block) -> lines.BlockLine:
    history = [
        lines.BlockVersion(
            version=version, text=old.content, replaced_at=old.replaced_at, agent=old.agent
        )
        for version, old in snapshot.store.blocks.history(block).items()
    ]
    return lines.BlockLine.model_validate(
        asdict(block) | {"scope": _place(snapshot, block.scope), "history": history}
    )


def _memories(snapshot: Snapshot, scope: Scope) -> Iterator[lines.MemoryLine]:
    store, place = snapshot.store, _place(snapshot, scope)
    for page in snapshot.memories(scope):
        ids = [memory.id for memory in page]
        revised, related = store.transfer.revised(ids), store.transfer.with_given_relations(ids)
        records = store.transfer.receipts("record", ids)
        documents = store.transfer.receipts("document", ids)
        files = store.transfer.receipts("file", ids)
        for memory in page:
            history = store.items.history(memory) if memory.id in revised else []
            more = {
                "scope": place,
                "dates": _dates(memory),
                "paths": memory.paths or None,
                "replaces": (memory.held and store.links.deferred(memory)) or None,
                "history": [asdict(old) | {"dates": _dates(old)} for old in history],
                "relations": _relations(snapshot, memory) if memory.id in related else [],
                "records": records[memory.id],
                "documents": documents[memory.id],
                "files": files[memory.id] or None,
            }
            yield lines.MemoryLine.model_validate(_fields(memory) | more)


def _dates(wording: Memory | Revision) -> list[dict[str, str]] | None:
    return [date._asdict() for date in wording.dates] or None


def _relations(snapshot: Snapshot, memory: Memory) -> list[dict[str, Any]]:
    """Only those that were given: the others are found again in the text."""
    given = snapshot.store.graph.given(memory)
    return [
        asdict(one)
        for one in sorted(given, key=lambda r: (r.subject.key, r.predicate, r.object.key))
    ]


def _thread(snapshot: Snapshot, thread: Thread) -> Iterator[lines.ThreadLine | lines.TurnLine]:
    pages = snapshot.turns(thread)
    first = next(pages, [])
    if thread.scope.shared and not first:
        return
    yield lines.ThreadLine.model_validate(
        asdict(thread) | {"scope": _place(snapshot, thread.scope)}
    )
    for page in chain([first], pages):
        waiting = snapshot.store.transfer.awaiting_extraction([turn.id for turn in page])
        for turn in page:
            more = {"thread": thread.id, "extracted": turn.id not in waiting}
            yield lines.TurnLine.model_validate(_fields(turn) | more)


def _fields(item: Item) -> dict[str, Any]:
    return {name: getattr(item, name) for name in item.__dataclass_fields__ if name != "type"}


def _place(snapshot: Snapshot, scope: Scope) -> lines.Place:
    project = snapshot.project_of(scope)
    return lines.Place(
        kind=scope.kind, project=project.id if project else None, agent=scope.agent or None
    )
