"""The person's controls over all they have: pausing and erasing."""

from starlette.responses import Response

from keepwell.domain import InvalidInput
from keepwell.server.dashboard.pages.memories import aftermath
from keepwell.server.dashboard.visit import Visit
from keepwell.service.admin.erase_all import erase_all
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
    project, form = visit.project, visit.form
    word = project.name if project else "everything"
    if form["confirm"] and form["typed"].strip().casefold() == word:
        erased = erase_all(visit.service, visit.caller, project, form["confirm"])
        return visit.redirect("/data", f"Erased {word}. {aftermath(erased)}".strip())
    preview = erase_all(visit.service, visit.caller, project, None)
    if not preview.confirm:
        return visit.redirect("/data", "There is nothing to erase.")
    error = (
        InvalidInput(f"nothing was erased; type “{word}” to confirm") if form["confirm"] else None
    )
    return visit.render("erase.html", error, preview=preview, word=word)
