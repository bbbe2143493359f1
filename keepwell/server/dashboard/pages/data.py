"""The person's controls over all they have: pausing and erasing."""

from starlette.responses import Response

from keepwell.domain import InvalidInput, KeepwellError, Outdated
from keepwell.server.dashboard.pages.forgetting import OUT_OF_DATE, aftermath
from keepwell.server.dashboard.visit import Visit
from keepwell.server.dashboard.wording import counted
from keepwell.service.admin.api_tokens import list_tokens
from keepwell.service.admin.erase_all import Erased, erase_all
from keepwell.service.views.forgetting import derived_in
from keepwell.service.write.pause import set_paused


def show(visit: Visit) -> Response:
    return visit.render("data.html")


def pause(visit: Visit) -> Response:
    visit.viewer.require_writer()
    paused = visit.form["action"] == "pause"
    set_paused(visit.service, visit.caller, paused)
    return visit.redirect(visit.back, None if paused else "Resumed. Keepwell is remembering again.")


def erase(visit: Visit) -> Response:
    """A preview, and then the erasure of exactly what it counted."""
    visit.viewer.require_writer()
    service, project, form = visit.service, visit.project, visit.form
    word = project.name if project else "everything"
    error: KeepwellError | None = None
    if form["confirm"] and form["typed"].strip().casefold() != word:
        error = InvalidInput(f"nothing was erased; type “{word}” to confirm")
    elif form["confirm"]:
        try:
            return _erased(visit, word, erase_all(service, visit.caller, project, form["confirm"]))
        except InvalidInput:
            error = Outdated(f"{OUT_OF_DATE}; check this one")
    preview = erase_all(service, visit.caller, project, None)
    if not preview.confirm:
        return visit.redirect(
            "/data", "You have nothing of your own to erase there.", _shared(visit)
        )
    tokens = list_tokens(service, visit.caller.user).tokens
    return visit.render(
        "erase.html",
        error,
        preview=preview,
        derived=derived_in(visit.viewer, [preview]),
        word=word,
        tokens=[token for token in tokens if token.id in (preview.tokens or ())],
        shared=_shared(visit),
    )


def _erased(visit: Visit, word: str, result: Erased) -> Response:
    visit.uploads.drop(visit.caller.user)
    count, shared = counted(result.total or len(result.forgotten), "item"), _shared(visit)
    return visit.redirect(
        "/data",
        f"Erased {count}." if result.left or shared else f"Erased {word}.",
        f"Kept {counted(result.left, 'item')} stored or changed after the preview; erase again to "
        "remove what is left."
        if result.left
        else None,
        shared,
        f"{counted(len(result.tokens), 'token')} lost a project." if result.tokens else None,
        aftermath(visit, result),
    )


def _shared(visit: Visit) -> str | None:
    projects = [visit.project] if visit.project else visit.viewer.projects
    if any(project.membership for project in projects):
        return "What is shared with a team stays; forget it under Memories."
    return None
