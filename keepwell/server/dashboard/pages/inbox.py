"""The inbox: held memories, conflicts, stale facts and supersessions."""

from starlette.responses import Response

from keepwell.domain import InvalidInput
from keepwell.server.dashboard.pages.memories import aftermath
from keepwell.server.dashboard.visit import Visit
from keepwell.server.dashboard.wording import counted
from keepwell.service import controls, curation
from keepwell.service.browse import story
from keepwell.service.inbox import SHOWN, inbox


def show(visit: Visit) -> Response:
    return visit.render("inbox.html", inbox=inbox(visit.vantage), most=SHOWN)


def decide(visit: Visit) -> Response:
    visit.vantage.require_writer()
    ids, action = visit.form.all("id"), visit.form["action"]
    if not ids or action not in ("release", "erase"):
        raise InvalidInput("nothing was chosen; reload the inbox")
    if action == "erase":
        erased = controls.erase_held(visit.service, visit.caller, ids)
        return visit.redirect("/inbox", f"Erased. {aftermath(erased)}".strip())
    superseded = controls.release(visit.service, visit.caller, ids).superseded
    note = f" It supersedes {counted(len(superseded), 'memory')}." if superseded else ""
    return visit.redirect("/inbox", f"Released. Assistants can recall it now.{note}")


def settle(visit: Visit) -> Response:
    """Keeps `id` in place of `other`, or beside it."""
    vantage, form = visit.vantage, visit.form
    if form["action"] not in ("replace", "both"):
        raise InvalidInput("nothing was chosen; reload the inbox")
    kept = story(vantage, form["id"]).item
    if form["action"] == "both":
        curation.change(vantage, kept, compatible_with=[form["other"]])
        return visit.redirect(visit.back, "Kept both.")
    curation.change(vantage, kept, replaces=[form["other"]])
    return visit.redirect(visit.back, "Settled. The other is kept as history.")
