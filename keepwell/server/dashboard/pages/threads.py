"""Recorded conversations: reading one, and correcting its summary."""

from starlette.responses import Response

from keepwell.domain import KeepwellError, Outdated
from keepwell.server.dashboard.edits import Edit
from keepwell.server.dashboard.visit import Visit
from keepwell.server.dashboard.wording import redactions
from keepwell.service.views.threads import Conversation, conversation, thread_page, write_summary


def index(visit: Visit) -> Response:
    page = thread_page(visit.viewer, visit.given("project"), visit.given("cursor"))
    return visit.render("threads.html", page=page)


def show(visit: Visit) -> Response:
    found = _conversation(visit)
    summary = Edit.none(found.record.summary or "")
    return visit.render("thread.html", conversation=found, summary=summary)


def save_summary(visit: Visit) -> Response:
    found, form = _conversation(visit), visit.form
    edit = Edit.sent(form, "summary", found.record.summary or "")
    if form["action"] == "remove":
        edit = Edit(edit.was, "", edit.now)
    if not edit.changes:
        return visit.redirect(visit.back, "Nothing was changed.")
    try:
        if edit.clashes:
            raise Outdated("the summary was changed while you were editing, so nothing was saved")
        redacted = write_summary(visit.viewer, found.record.thread, edit.typed)
    except KeepwellError as error:
        return visit.render("thread.html", error, conversation=found, summary=edit)
    done = "Saved the summary." if edit.typed.strip() else "Removed the summary."
    return visit.redirect(visit.back, done, redactions(redacted))


def _conversation(visit: Visit) -> Conversation:
    return conversation(visit.viewer, visit.request.path_params["id"], visit.given("from"))
