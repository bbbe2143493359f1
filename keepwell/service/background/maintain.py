"""Background work. All of it can be cut short at any point and resumed by any process."""

from collections.abc import Callable, Iterator

from keepwell.domain import Access, ItemType, Memory
from keepwell.service.assisted import assist
from keepwell.service.background.backlog import Step, busy_scopes, each_scope, own_scope
from keepwell.service.background.extraction import extract_due
from keepwell.service.background.retention import apply_policies
from keepwell.service.results import Result, notices, optional
from keepwell.service.runtime import Service
from keepwell.service.write import supersession
from keepwell.service.write.indexing import describe_stored, embed_backlog

BATCH = 32


class Maintained(Result):
    embedded: int
    compared: int
    extracted: int
    erased: int
    erasure: str
    assisted: int | None = optional()
    """Changes that the LLM made, if there is one."""

    def lines(self) -> list[str]:
        return [
            f"Models are ready. Embedded {self.embedded} passages, extracted {self.extracted} "
            f"memories, compared {self.compared}, and erased {self.erased} items past retention. "
            f"Erasure: {self.erasure}."
            + ("" if self.assisted is None else f" The LLM made {self.assisted} changes.")
        ]


def maintain(service: Service, progress: Callable[[str], None]) -> Maintained:
    """Prepares the models and finishes all pending work."""
    steps = list(apply_policies(service))
    # Before the models, so that being offline can't hold up an erasure.
    service.database.finish_erasure()
    in_use = [
        model.prepare(progress).identity for model, _ in service.encoders_for(("memory", "turn"))
    ]
    if service.reranker:
        service.reranker.prepare(progress)
    embedded = 0
    for step in catch_up(service):
        steps.append(step)
        embedded += step.embedded
        progress(f"Embedded {embedded:,} passages")
    if service.settings.llm.enabled:
        progress("Asking the LLM")
    assisted = assist(service)
    for access in each_scope(service):
        with service.write(access) as store:
            store.passages.drop_vectors(keep=in_use)
    done = service.database.finish_erasure()
    return Maintained(
        embedded=embedded,
        compared=sum(step.compared for step in steps),
        extracted=sum(step.extracted for step in steps),
        erased=sum(step.erased for step in steps),
        erasure="done" if done else "pending",
        assisted=assisted.changes if service.settings.llm.enabled else None,
        notice=notices(
            None if done else "Another program is reading the store; close it and run this again.",
            assisted.problem and f"The LLM's work is left for later: {assisted.problem}.",
        ),
    )


def catch_up(service: Service) -> Iterator[Step]:
    """Extraction, and what had to wait for a model."""
    for access in map(own_scope, busy_scopes(service)):
        with service.read(access) as store:
            types: tuple[ItemType, ...] = (
                ("memory", "turn") if store.candidates.has_turns() else ("memory",)
            )
        for model, of in service.encoders_for(types):
            encoder = model.get()
            while encoder and (embedded := embed_backlog(service, access, encoder, of, BATCH)):
                yield Step(embedded=embedded)
        if service.encoder.get():
            yield from _compare(service, access)
        for extracted in extract_due(service, access):
            yield Step(extracted=extracted)


def _compare(service: Service, access: Access) -> Iterator[Step]:
    """Nobody is there to be told of a supersession, so this only raises doubts for `review`."""
    while True:
        with service.read(access) as store:
            due = store.jobs.due("compare", BATCH)
        if not due:
            return
        done = 0
        with service.write(access) as store:
            for memory in store.items.get(due).values():
                if done and not service.foreground.idle_seconds():
                    break  # a call is waiting, perhaps for this lock
                done += 1
                claimed = store.jobs.claim("compare", memory.id)
                if claimed and isinstance(memory, Memory) and memory.status == "active":
                    features = describe_stored(service, store, memory)
                    near = supersession.neighbours(store, service.settings, memory, features)
                    supersession.raise_doubts(
                        store, memory, [n for n in near if not n.memory.valid_to]
                    )
        yield Step(compared=done)
