"""One memory: adding it, reading its story and editing it."""

from collections.abc import Mapping, Sized
from typing import get_args

from starlette.responses import Response

from keepwell.domain import InvalidInput, KeepwellError, Kind, Memory, NotFound, Outdated
from keepwell.server.dashboard.edits import Edit
from keepwell.server.dashboard.visit import Visit
from keepwell.server.dashboard.wording import counted, redactions, supersedes
from keepwell.service.tools.remember import Remember, Remembered, remember
from keepwell.service.views import editing
from keepwell.service.views.memories import Story, story
from keepwell.text.differences import merged

KINDS = get_args(Kind)
DATES = ("valid_from", "happens_at", "expires_at")
NEW = ("content", "kind", "tags", "importance", "constraint", *DATES)

Edits = Mapping[str, Edit]


def blank(visit: Visit, error: KeepwellError | None = None) -> Response:
    return visit.render("new.html", error, kinds=KINDS)


def add(visit: Visit) -> Response:
    visit.viewer.require_writer()
    try:
        project, scope = visit.destination()
        given = {name: visit.form[name] for name in NEW}
        request = Remember.parse({**given, "scope": scope, "source": "user"})
        return _stored(visit, remember(visit.service, visit.viewer.assistant(project), request))
    except KeepwellError as error:
        return blank(visit, error)


def show(visit: Visit) -> Response:
    known = story(visit.viewer, visit.request.path_params["id"])
    fields = _fields(visit, known.item) if isinstance(known.item, Memory) else {}
    return _page(visit, known, {name: Edit.none(now) for name, now in fields.items()})


def save(visit: Visit) -> Response:
    """Only what the person changed is sent, so what an assistant set meanwhile stays."""
    visit.viewer.require_writer()
    try:
        known = story(visit.viewer, visit.request.path_params["id"])
    except NotFound:
        gone = "that memory was forgotten meanwhile, so nothing was saved; what you typed is below"
        return blank(visit, NotFound(gone))
    memory, as_change = known.item, visit.form["action"] == "supersede"
    if not isinstance(memory, Memory):
        raise NotFound("a turn is kept word for word, so it can be forgotten but not edited")
    edits = _edits(visit, memory)
    changes = {name: edit.typed for name, edit in edits.items() if edit.changes}
    if as_change and known.heir:
        return _offer_heir(visit, known.heir, changes)
    try:
        if any(edit.clashes for edit in edits.values()):
            raise Outdated("this memory was changed while you were editing, so nothing was saved")
        if not changes.get("content", memory.content).strip():
            raise InvalidInput("the text is empty; to remove the memory, forget it")
        if as_change and "content" not in changes:
            raise InvalidInput("the text is the same; write what is true now")
        if as_change:
            return _stored(visit, editing.supersede(visit.viewer, memory, changes))
        if not changes:
            return visit.redirect(f"/memories/{memory.id}", "Nothing was changed.")
        cleared: dict[str, object] = {"tags": [], "expires_at": "never"}
        fields = {name: value or cleared.get(name) for name, value in changes.items()}
        updated = editing.correct(visit.viewer, memory, fields)
    except KeepwellError as error:
        return _page(visit, known, edits, error)
    ended = updated.status in ("superseded", "expired")
    return visit.redirect(
        f"/memories/{memory.id}",
        "Saved.",
        f"It is {updated.status}, so assistants don't take it to be true now." if ended else None,
        _conflicts(updated.conflicts),
        redactions(updated.redacted),
    )


def _offer_heir(visit: Visit, heir: Memory, changes: Mapping[str, str]) -> Response:
    """A change belongs to what holds now, which the person has yet to see."""
    fields = _fields(visit, heir)
    edits = {name: Edit(now, changes.get(name, now), now) for name, now in fields.items()}
    error = Outdated(
        "nothing was saved, since the memory below has taken that one's place; to replace it with "
        "your text, save as a change again"
    )
    return _page(visit, story(visit.viewer, heir.id), edits, error)


def _page(visit: Visit, known: Story, edits: Edits, error: KeepwellError | None = None) -> Response:
    return visit.render("memory.html", error, story=known, edits=edits, kinds=KINDS)


def _fields(visit: Visit, memory: Memory) -> dict[str, str]:
    """As the form shows them."""
    return {
        "content": memory.content,
        "kind": memory.kind,
        "tags": ", ".join(memory.tags),
        "importance": f"{memory.importance:g}",
        "expires_at": f"{visit.local(memory.expires_at):%Y-%m-%d}" if memory.expires_at else "",
    }


def _edits(visit: Visit, memory: Memory) -> Edits:
    edits = {name: Edit.sent(visit.form, name, now) for name, now in _fields(visit, memory).items()}
    if (tags := edits["tags"]).clashes:  # each side's tags can simply be added and removed
        sides = (
            (tag.strip() for tag in side.split(",")) for side in (tags.was, tags.typed, tags.now)
        )
        both = merged(*("\n".join(side) for side in sides))
        edits["tags"] = Edit(tags.now, ", ".join(filter(None, both.splitlines())), tags.now)
    return edits


def _stored(visit: Visit, result: Remembered) -> Response:
    if result.status == "held":
        return visit.redirect("/inbox", "That reads like an instruction, so it is held.")
    return visit.redirect(
        f"/memories/{result.id}",
        "Remembered." if result.status == "stored" else "Already known, and now confirmed.",
        supersedes(result.superseded),
        _conflicts(result.conflicts),
        redactions(result.redacted),
    )


def _conflicts(others: Sized | None) -> str | None:
    return f"It may conflict with {counted(len(others), 'memory')}." if others else None
