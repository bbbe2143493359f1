"""Forgetting a selection: its whole plan, then what happened, then what resembles it."""

from collections.abc import Mapping

from starlette.responses import Response

from keepwell.domain import InvalidInput, KeepwellError, Outdated
from keepwell.server.dashboard.visit import Visit
from keepwell.server.dashboard.wording import counted, listing
from keepwell.service.forgetting.reply import Forgotten
from keepwell.service.results import notices
from keepwell.service.views import forgetting
from keepwell.service.views.forgetting import Ticked, eraser_for

OUT_OF_DATE = "that preview was out of date, so nothing more was erased"
MOST_NAMED = 8


def ask(visit: Visit, selection: Ticked, error: KeepwellError | None = None) -> Response:
    plans = forgetting.preview(visit.viewer, selection)
    derived = forgetting.derived_in(visit.viewer, plans.values())
    return visit.render("forget.html", error, selection=selection, plans=plans, derived=derived)


def forget(visit: Visit) -> Response:
    """Applies the plans that the page showed, and then offers what resembles them."""
    viewer, ids = visit.viewer, visit.form.all("id")
    viewer.require_writer()
    tokens = dict(token.rpartition(":")[::2] for token in visit.form.all("confirm"))
    if tokens and not ids:
        return _forget_offered(visit, tokens)
    selection = forgetting.select(viewer, ids)
    try:
        results = {group: eraser_for(viewer, group).confirm(t) for group, t in tokens.items()}
    except InvalidInput:
        results = {}
    if not results:
        return ask(visit, selection, Outdated(f"{OUT_OF_DATE}; check this one"))
    left, back, noun = forgetting.surviving(viewer, selection), visit.back, selection.noun
    if not left and any(id in back for id in ids):  # its own page is gone with it
        back = {"memory": "/", "block": "/briefing"}.get(noun, "/threads")
    gone = len(selection.ids) - left
    message = notices(
        f"Forgot {counted(gone, noun)}." if gone else None,
        f"Kept what changed after the preview, in {counted(left, noun)}." if left else None,
        *(aftermath(visit, result) for result in results.values()),
    )
    if offers := {group: result for group, result in results.items() if result.confirm}:
        return visit.render("resembling.html", message=message, plans=offers, back=back)
    return visit.redirect(back, message)


def _forget_offered(visit: Visit, tokens: Mapping[str, str]) -> Response:
    ticked = [part.rpartition(":") for part in visit.form.all("part")]
    notes = []
    for group, token in tokens.items():
        if only := [id for its_group, _, id in ticked if its_group == group]:
            try:
                result = eraser_for(visit.viewer, group).confirm(token, only)
            except InvalidInput:
                raise Outdated(f"{OUT_OF_DATE}; search for what is left, and forget it") from None
            forgot = f"Forgot {counted(len(result.forgotten), 'item')}." if result.forgotten else ""
            notes += [forgot, aftermath(visit, result)]
    return visit.redirect(visit.back, notices(*notes) or "Nothing more was removed.")


def aftermath(visit: Visit, result: Forgotten) -> str | None:
    """What else went with it. Ids become links."""
    labels, scrubbed = forgetting.block_labels(visit.viewer), result.scrubbed or []
    named = [f"the {labels[id]} block" if id in labels else id for id in scrubbed[:MOST_NAMED]]
    named += [f"{len(scrubbed) - len(named)} more"] if len(scrubbed) > len(named) else []
    return notices(
        f"Also erased {counted(len(result.derived), 'memory')} drawn from it."
        if result.derived
        else None,
        f"Removed it from {listing(named)}." if named else None,
        "The store's files are still being cleared." if result.erasure == "pending" else None,
    )
