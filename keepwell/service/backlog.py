"""Where background work waits, so that one user's write doesn't cost a visit to every scope."""

from keepwell.domain import ItemType, Scope
from keepwell.service.core import Service


def busy_scopes(service: Service) -> list[Scope]:
    """Those with turns to extract from, memories to compare, or text for a model that is ready."""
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
        return workload.busy(("compare", "extract"), owed)
