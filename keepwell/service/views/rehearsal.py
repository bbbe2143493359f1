"""What a write would do, and what the models make of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from keepwell.domain import Access, Memory, Relation
from keepwell.language.classifier import FOREIGN
from keepwell.language.judge import LONGEST, Verdict
from keepwell.language.outputs import Chances
from keepwell.policies.supersession import Neighbour, Placement, pairs_to_judge
from keepwell.service.runtime import Service
from keepwell.service.write.admission import Consulted, consult, plan
from keepwell.service.write.drafting import Remember, draft


@dataclass(frozen=True, slots=True)
class Comparison:
    memory: Memory
    cosine: float | None
    chances: Chances | None
    """The model's own, before the guards."""
    verdict: Verdict | None
    """None until the model is ready."""


@dataclass(frozen=True, slots=True)
class Rehearsal:
    placement: Placement
    redacted: Sequence[str]
    relations: Sequence[Relation]
    opinion: Chances | None
    """The classifier's."""
    comparisons: Sequence[Comparison]


def rehearse(service: Service, access: Access, request: Remember) -> Rehearsal:
    """`remember`'s plan, not applied. A caller who may only read can see it too."""
    drafted = draft(service, replace(access, writable=access.readable), request)
    consulted = consult(service, access, drafted)
    with service.read(access) as store:
        placement = plan(store, service.settings.decay, drafted, consulted)
    compared = [_compared(service, consulted, one) for one in consulted.related.near]
    repeated = [placement.memory] if placement.outcome == "reinforced" else []
    shown = (*repeated, *placement.closed, *placement.conflicts, *(c.memory for c in compared))
    service.audit_read(access, dict.fromkeys(memory.id for memory in shown))
    opinion = service.understanding.opinion(drafted.memory.content)
    return Rehearsal(
        placement, drafted.redacted, drafted.features.found.relations, opinion, compared
    )


def _compared(service: Service, consulted: Consulted, other: Neighbour) -> Comparison:
    ((later, earlier),) = pairs_to_judge(consulted.memory, [other])
    chances = None
    if max(len(later.text), len(earlier.text)) <= LONGEST:
        foreign = FOREIGN in later.labels | earlier.labels
        chances = service.understanding.relate([(earlier.text, later.text)], foreign=foreign)
    verdict = consulted.verdicts.get((later, earlier))
    return Comparison(other.memory, other.cosine, chances[0] if chances else None, verdict)
