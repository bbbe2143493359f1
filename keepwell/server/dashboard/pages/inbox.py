"""The inbox: held memories, conflicts, stale facts and supersessions."""

from starlette.responses import Response

from keepwell.domain import InvalidInput, NotFound
from keepwell.server.dashboard.pages.forgetting import aftermath
from keepwell.server.dashboard.visit import Visit
from keepwell.server.dashboard.wording import supersedes
from keepwell.service.admin import held
from keepwell.service.views import editing
from keepwell.service.views.inbox import SHOWN, inbox
from keepwell.service.views.memories import story


def show(visit: Visit) -> Response:
    return visit.render("inbox.html", inbox=inbox(visit.viewer), most=SHOWN)


def decide(visit: Visit) -> Response:
    visit.viewer.require_writer()
    ids, action = visit.form.all("id"), visit.form["action"]
    if not ids or action not in ("release", "erase"):
        raise InvalidInput("nothing was chosen; reload the inbox")
    try:
        if action == "erase":
            erased = held.erase_held(visit.service, visit.caller, ids)
            return visit.redirect("/inbox", "Erased.", aftermath(visit, erased))
        superseded = held.release(visit.service, visit.caller, ids).superseded
    except NotFound:
        raise NotFound("that was released or erased in the meantime, so nothing changed") from None
    return visit.redirect(
        "/inbox", "Released. Assistants can recall it now.", supersedes(superseded)
    )


def settle(visit: Visit) -> Response:
    """Keeps `id` in place of `other`, or beside it."""
    viewer, form = visit.viewer, visit.form
    if form["action"] not in ("replace", "both"):
        raise InvalidInput("nothing was chosen; reload the inbox")
    both = form["action"] == "both"
    editing.settle(viewer, story(viewer, form["id"]).item, form["other"], both=both)
    done = "Kept both." if both else "Settled. The other is kept as history."
    return visit.redirect(visit.back, done)
