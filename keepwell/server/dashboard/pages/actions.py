"""What is done to a selection of memories, from any page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from starlette.responses import Response

from keepwell.domain import InvalidInput, KeepwellError, Memory, StoreError
from keepwell.server.dashboard.pages import forgetting
from keepwell.server.dashboard.visit import Visit
from keepwell.server.dashboard.wording import counted, sentence, supersedes
from keepwell.service.views import editing
from keepwell.service.views.forgetting import select
from keepwell.service.views.memories import memories_among


@dataclass(frozen=True, slots=True)
class Change:
    report: str
    fields: Mapping[str, object] = field(default_factory=dict)
    """Those of `update`."""
    is_so: Callable[[Memory], bool] = lambda memory: False


CHANGES = {
    "pin": Change("Pinned {}.", {"pinned": True}, lambda m: m.pinned),
    "unpin": Change("Unpinned {}.", {"pinned": False}, lambda m: not m.pinned),
    "constrain": Change(
        "Made {} a hard constraint.", {"constraint": True}, lambda m: m.is_constraint
    ),
    "unconstrain": Change(
        "Took {} out of the hard constraints.", {"constraint": False}, lambda m: not m.is_constraint
    ),
    "confirm": Change("Confirmed {}.", {"action": "confirm"}),
    "retire": Change("Retired {}.", {"action": "retire"}, lambda m: m.status == "superseded"),
    "restore": Change(
        "Restored {}.", is_so=lambda m: not m.valid_to and m.status in ("active", "scheduled")
    ),
    "accept": Change("Left {} superseded.", is_so=lambda m: not m.superseded_by),
    "move": Change("Moved {}."),
}


def act(visit: Visit) -> Response:
    """Each memory is changed by itself, so one refusal doesn't hold up the rest."""
    viewer, action = visit.viewer, visit.form["action"]
    viewer.require_writer()
    selection = select(viewer, visit.form.all("id"))
    if action == "forget":
        return forgetting.ask(visit, selection)
    memories = memories_among(selection.items)
    if action not in CHANGES or not memories:
        raise InvalidInput("that can't be done to what was chosen; reload the page")
    if action == "restore":
        ending = [one for memory in memories for one in editing.ended_by_restoring(viewer, memory)]
        if any(one.id not in visit.form.all("ending") for one in ending):
            return visit.render("restore.html", memories=memories, ending=ending)
    outcomes: list[Sequence[str] | None] = []
    refusals: list[KeepwellError] = []
    for memory in memories:
        try:
            outcomes.append(_apply(visit, action, memory))
        except StoreError:
            raise
        except KeepwellError as error:
            refusals.append(error)
    if refusals and not outcomes:
        raise refusals[0]
    done = [superseded for superseded in outcomes if superseded is not None]
    notes = [
        CHANGES[action].report.format(counted(len(done), "memory")) if done else None,
        supersedes([id for superseded in done for id in superseded]),
        f"{counted(outcomes.count(None), 'memory')} needed no change."
        if None in outcomes
        else None,
        f"Left {len(refusals)} unchanged. {sentence(str(refusals[0]))}" if refusals else None,
    ]
    return visit.redirect(visit.back, *notes)


def _apply(visit: Visit, action: str, memory: Memory) -> Sequence[str] | None:
    """The ids that it supersedes by the change, or None if there was nothing to change."""
    viewer, change = visit.viewer, CHANGES[action]
    if change.is_so(memory):
        return None
    if action == "accept":
        editing.accept(viewer, memory)
        return ()
    if action == "move":
        updated = editing.move(viewer, memory, *visit.destination())
    elif action == "restore":
        updated = editing.restore(viewer, memory, visit.form.all("ending"))
    else:
        updated = editing.change(viewer, memory, change.fields)
    return (updated.superseded or ()) if updated else None
