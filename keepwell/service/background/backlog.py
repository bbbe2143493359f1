"""Where background work waits, so that one user's write doesn't cost a visit to every scope."""

from dataclasses import dataclass

from keepwell.domain import Access, ItemType, Scope
from keepwell.policies.access import own
from keepwell.service.runtime import Service
from keepwell.storage.database import Database


def busy_scopes(service: Service) -> list[Scope]:
    """Those with a job to do, or with text for a model that is ready."""
    with service.database.workload() as workload:
        # Asking for the turns' encoder loads it, and many stores never need it.
        types: tuple[ItemType, ...] = ("memory", "turn") if workload.has_turns() else ("memory",)
    owed = [
        (encoder.identity, type)
        for model, of in service.encoders_for(types)
        if (encoder := model.get())
        for type in of
    ]
    with service.database.workload() as workload:
        return workload.busy(("compare", "extract", "judge", "rebuild"), owed)


AGENT = "keepwell"


@dataclass(frozen=True, slots=True)
class Step:
    """One small piece of finished work."""

    embedded: int = 0
    compared: int = 0
    extracted: int = 0
    erased: int = 0


def each_scope(database: Database) -> list[Access]:
    return [own_scope(scope) for scope in database.scopes()]


def own_scope(scope: Scope) -> Access:
    return own(scope.user, AGENT, [scope])
