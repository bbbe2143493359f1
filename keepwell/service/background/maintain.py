"""Background work. All of it can be cut short at any point and resumed by any process."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from keepwell.domain import Access, Item, KeepwellError
from keepwell.service.assisted import assist
from keepwell.service.background.backlog import Step, busy_scopes, each_scope, own_scope
from keepwell.service.background.extraction import extract_from
from keepwell.service.background.jobs import BATCH, work_through
from keepwell.service.background.rebuild import rebuild
from keepwell.service.background.retention import apply_policies
from keepwell.service.results import Result, notices, optional
from keepwell.service.runtime import Service
from keepwell.service.write.indexing import embed_backlog
from keepwell.service.write.judging import judge_in_order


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
    for model in service.models_in_use:
        if not model.prepared or model.problem:
            model.prepare(progress)

    embedded = 0
    for step in catch_up(service):
        steps.append(step)
        embedded += step.embedded
        progress(f"Embedded {embedded:,} passages")
    if service.settings.llm.enabled:
        progress("Asking the LLM")
    assisted = assist(service)
    for access in each_scope(service.database):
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
    """Extraction, and what had to wait for a model. A scope that fails holds up no other."""
    failure = None
    while service.database.pack_vectors():
        yield Step()
    for access in map(own_scope, busy_scopes(service)):
        try:
            yield from _catch_up(service, access)
        except KeepwellError as error:
            failure = error
    if failure:
        raise failure


def _catch_up(service: Service, access: Access) -> Iterator[Step]:
    with service.read(access) as store:
        has_turns, paused = store.candidates.has_turns(), store.controls.paused_since()
        wanted = store.jobs.any_due()
    # Asking loads the reader, which a store with nothing but text to embed has no need of.
    understood = wanted and (service.understanding.ready or not service.understanding.enabled)
    if understood:
        yield from work_through(service, access, "rebuild", rebuild)
    for model, of in service.encoders_for(("memory", "turn") if has_turns else ("memory",)):
        encoder = model.get()
        while encoder and (embedded := embed_backlog(service, access, encoder, of, BATCH)):
            yield Step(embedded=embedded)
    if paused or not understood:
        return
    yield from work_through(service, access, "extract", extract_from)
    if service.encoder.get():
        yield from work_through(service, access, "judge", partial(_judge, may_retire=True))
        yield from work_through(service, access, "compare", partial(_judge, may_retire=False))


def _judge(service: Service, access: Access, items: Sequence[Item], *, may_retire: bool) -> Step:
    judge_in_order(service, access, [item.id for item in items], may_retire=may_retire)
    return Step(compared=len(items))
