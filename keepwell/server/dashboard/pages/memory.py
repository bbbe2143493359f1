"""One memory: adding it, reading its story and editing it."""

from typing import get_args

from starlette.responses import Response

from keepwell.domain import InvalidInput, KeepwellError, Kind, Memory, NotFound
from keepwell.server.dashboard.visit import Visit
from keepwell.server.dashboard.wording import counted
from keepwell.service.tools.remember import Remember, Remembered, remember
from keepwell.service.views import editing
from keepwell.service.views.memories import Story, story

KINDS = get_args(Kind)
DETAILS = ("kind", "tags", "importance", "expires_at")


def blank(visit: Visit, error: KeepwellError | None = None) -> Response:
    return visit.render("new.html", error, kinds=KINDS)


def add(visit: Visit) -> Response:
    visit.viewer.require_writer()
    try:
        project, scope = visit.destination()
        given = {name: visit.form[name] for name in ("content", "valid_from", *DETAILS)}
        request = Remember.parse({**given, "scope": scope, "source": "user"})
        return _stored(visit, remember(visit.service, visit.viewer.assistant(project), request))
    except KeepwellError as error:
        return blank(visit, error)


def show(visit: Visit) -> Response:
    return _page(visit, story(visit.viewer, visit.request.path_params["id"]))


def save(visit: Visit) -> Response:
    viewer, form = visit.viewer, visit.form
    viewer.require_writer()
    known = story(viewer, visit.request.path_params["id"])
    memory = known.item
    if not isinstance(memory, Memory):
        raise NotFound("a turn is kept word for word, so it can be forgotten but not edited")
    try:
        if form["revision"] != str(len(known.history)):
            raise InvalidInput(
                "this memory was reworded while you were editing; check it, then save again"
            )
        if form["action"] == "supersede":
            return _stored(visit, _supersede(visit, memory))
        # Only what was touched is sent: wording that passes the gate again could change.
        edits = {n: form[n] for n, was in _fields(visit, memory).items() if form[n] != was}
        if not edits:
            return visit.redirect(f"/memories/{memory.id}", "Nothing was changed.")
        updated = editing.change(viewer, memory, **_as_arguments(edits))
    except KeepwellError as error:
        return _page(visit, known, error)
    return visit.redirect(f"/memories/{memory.id}", f"Saved. {_redacted(updated.redacted)}".strip())


def _supersede(visit: Visit, memory: Memory) -> Remembered:
    given = {name: visit.form[name] for name in ("content", *DETAILS)}
    if given["content"] == _fields(visit, memory)["content"]:
        raise InvalidInput("the text is the same; write what is true now")
    kept = {"scope": memory.scope.kind, "key": memory.key, "replaces": [memory.id]}
    request = Remember.parse({**given, **kept, "source": "user"})
    return remember(visit.service, visit.viewer.home_of(memory.scope), request)


def _page(visit: Visit, known: Story, error: KeepwellError | None = None) -> Response:
    fields = _fields(visit, known.item) if isinstance(known.item, Memory) else {}
    if error:
        fields = {name: visit.form[name] for name in fields}
    return visit.render("memory.html", error, story=known, fields=fields, kinds=KINDS)


def _fields(visit: Visit, memory: Memory) -> dict[str, str]:
    """As the form shows them, and as a browser sends them back untouched."""
    return {
        "content": memory.content.replace("\r\n", "\n").replace("\r", "\n"),
        "kind": memory.kind,
        "tags": ", ".join(memory.tags),
        "importance": f"{memory.importance:g}",
        "expires_at": f"{visit.local(memory.expires_at):%Y-%m-%d}" if memory.expires_at else "",
    }


def _as_arguments(edits: dict[str, str]) -> dict[str, object]:
    if edits.get("content") == "":
        raise InvalidInput("the text is empty; to remove the memory, forget it")
    cleared: dict[str, object] = {"tags": [], "expires_at": "never"}
    return {name: value or cleared.get(name) for name, value in edits.items()}


def _stored(visit: Visit, result: Remembered) -> Response:
    if result.status == "held":
        return visit.redirect("/inbox", "That reads like an instruction, so it is held.")
    notes = ["Remembered." if result.status == "stored" else "Already known, and now confirmed."]
    if result.superseded:
        notes.append(f"It supersedes {counted(len(result.superseded), 'memory')}.")
    notes.append(_redacted(result.redacted))
    return visit.redirect(f"/memories/{result.id}", " ".join(notes).strip())


def _redacted(types: list[str] | None) -> str:
    return f"Redacted: {', '.join(types)}." if types else ""
