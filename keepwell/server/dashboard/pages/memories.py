"""The list of memories, and what is done to a selection from any page."""

from collections.abc import Mapping
from typing import get_args

from starlette.responses import Response

from keepwell.domain import InvalidInput, KeepwellError, Kind, StoreError
from keepwell.server.dashboard.visit import Visit, address
from keepwell.server.dashboard.wording import counted, sentence
from keepwell.service.forgetting.reply import Forgotten
from keepwell.service.views import editing
from keepwell.service.views.memories import Browse, Browsed, browse

FILTERS = ("project", "scope", "kind", "status", "since", "until")
SEARCHED = {
    "/": FILTERS,
    "/inspector": ("project", "agent", "search", "as_of", "deep"),
    "/graph": ("project", "depth", "as_of"),
}
MAX_QUESTION = 1_000
"""Sealed, it must fit in an address."""
CHANGES: Mapping[str, tuple[str, Mapping[str, object]]] = {
    "pin": ("Pinned", {"pinned": True}),
    "unpin": ("Unpinned", {"pinned": False}),
    "confirm": ("Confirmed", {"action": "confirm"}),
    "retire": ("Retired", {"action": "retire"}),
    "restore": ("Restored", {"action": "restore"}),
    "move": ("Moved", {}),
}


def show(visit: Visit) -> Response:
    filters = {name: visit.given(name) for name in FILTERS}
    given = {**filters, "query": visit.question, "cursor": visit.given("cursor")}
    found, error = Browsed([]), None
    try:
        found = browse(visit.viewer, Browse.parse(given))
    except InvalidInput as problem:
        error = problem
    narrowed = any(
        value for name, value in filters.items() if (name, value) != ("status", "active")
    )
    return visit.render(
        "memories.html", error, found=found, narrowed=narrowed, kinds=get_args(Kind)
    )


def ask(visit: Visit) -> Response:
    """A search box posts here, so that its words reach an address only sealed."""
    path = visit.form["page"] if visit.form["page"] in SEARCHED else "/"
    question = visit.form["question"].strip()
    if len(question) > MAX_QUESTION:
        raise InvalidInput(f"a search takes at most {MAX_QUESTION:,} characters; shorten it")
    kept = {name: visit.form[name] for name in SEARCHED[path]}
    return visit.redirect(address(path, {**kept, "q": question and visit.session.seal(question)}))


def act(visit: Visit) -> Response:
    """Each memory is changed by itself, so one refusal doesn't hold up the rest."""
    viewer, action = visit.viewer, visit.form["action"]
    viewer.require_writer()
    selection = editing.select(viewer, visit.form.all("id"))
    if action == "forget":
        plans = editing.forget_selected(viewer, selection, preview=True)
        return visit.render("forget.html", selection=selection, plans=plans)
    if action not in CHANGES:
        raise InvalidInput("that action is unknown; reload the page")
    verb, fields = CHANGES[action]
    refusals: list[KeepwellError] = []
    for item in selection.items:
        try:
            if action == "move":
                editing.move(viewer, item, *visit.destination())
            else:
                editing.change(viewer, item, **fields)
        except StoreError:
            raise
        except KeepwellError as error:
            refusals.append(error)
    done = len(selection.items) - len(refusals)
    if refusals and not done:
        raise refusals[0]
    message = f"{verb} {counted(done, 'memory')}."
    if refusals:
        message += f" Left {len(refusals)} unchanged. {sentence(str(refusals[0]))}"
    return visit.redirect(visit.back, message)


def forget(visit: Visit) -> Response:
    """Applies the plans that the page showed, and then offers what resembles them."""
    viewer, ids = visit.viewer, visit.form.all("id")
    viewer.require_writer()
    tokens = dict(token.rpartition(":")[::2] for token in visit.form.all("confirm"))
    if tokens and not ids:
        return _forget_offered(visit, tokens)
    selection = editing.select(viewer, ids)
    results = {
        group: editing.eraser_for(viewer, group).confirm(token) for group, token in tokens.items()
    } or editing.forget_selected(viewer, selection, preview=False)
    back = visit.back
    noun = "thread" if selection.threads else selection.items[0].type
    if any(id in back for id in ids):  # its own page is gone with it
        back = "/" if noun == "memory" else "/threads"
    gone = sum(len(result.forgotten) for result in results.values())
    what = counted(len(selection.threads) or gone, noun)
    message = " ".join([f"Forgot {what}.", *map(aftermath, results.values())]).strip()
    if offers := {group: result for group, result in results.items() if result.confirm}:
        return visit.render("resembling.html", plans=offers, done=message, back=back)
    return visit.redirect(back, message)


def _forget_offered(visit: Visit, tokens: Mapping[str, str]) -> Response:
    ticked = [part.rpartition(":") for part in visit.form.all("part")]
    notes = []
    for group, token in tokens.items():
        if only := [id for its_group, _, id in ticked if its_group == group]:
            result = editing.eraser_for(visit.viewer, group).confirm(token, only)
            forgot = f"Forgot {counted(len(result.forgotten), 'item')}." if result.forgotten else ""
            notes += [forgot, aftermath(result)]
    return visit.redirect(visit.back, " ".join(notes).strip() or "Nothing more was removed.")


def aftermath(result: Forgotten) -> str:
    notes = []
    if result.derived:
        notes.append(f"Also erased {counted(len(result.derived), 'memory')} derived from it.")
    if result.scrubbed:
        notes.append(f"Removed it from {counted(len(result.scrubbed), 'other text')}.")
    if result.erasure == "pending":
        notes.append("The store's files are still being cleared.")
    return " ".join(notes)
