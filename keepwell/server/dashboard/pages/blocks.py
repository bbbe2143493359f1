"""Editing core blocks, all in one form, and going back in one's history."""

from typing import cast, get_args

from starlette.responses import Response

from keepwell.domain import Block, InvalidInput, KeepwellError, Outdated, ScopeKind, StoreError
from keepwell.server.dashboard.edits import Edit
from keepwell.server.dashboard.pages import briefing
from keepwell.server.dashboard.visit import Visit
from keepwell.server.dashboard.wording import own_words, redactions
from keepwell.service.results import notices
from keepwell.service.views.blocks import block_called, versions, write_block
from keepwell.service.write.blocks import Core


def save(visit: Visit) -> Response:
    """Saves each block that was changed. One that can't be comes back as it was typed."""
    visit.viewer.require_writer()
    form = visit.form
    notes, problems, unsaved = [], [], []
    for number in form.all("block"):
        if form[f"text{number}"] == form[f"was_text{number}"]:
            continue
        block = _block(visit, form[f"label{number}"], form[f"place{number}"])
        edit = Edit.sent(form, f"text{number}", block.text)
        try:
            if edit.clashes:
                raise Outdated("it was changed while you were editing")
            notes.append(_write(visit, block, edit.value))
        except StoreError:
            raise
        except KeepwellError as error:
            problems.append(f"the {block.label} block was not saved: {own_words(str(error))}")
            unsaved.append((block, edit))
    adding = bool(form["label"] or form["text"])
    try:
        notes += [_add(visit)] if adding else []
        adding = False
    except KeepwellError as error:
        problems.append(f"the new block was not added: {own_words(str(error))}")
    if problems:
        refusal = InvalidInput("; ".join(problems))
        return briefing.show(visit, refusal, unsaved, adding=adding, done=notices(*notes))
    return visit.redirect(visit.back, notices(*notes) or "Nothing was changed.")


def history(visit: Visit, error: KeepwellError | None = None) -> Response:
    block, found = versions(visit.viewer, visit.request.path_params["id"])
    return visit.render("block.html", error, block=block, versions=found)


def restore(visit: Visit) -> Response:
    """The text that it replaces stays in the history, whoever wrote that and when."""
    block, found = versions(visit.viewer, visit.request.path_params["id"])
    wanted = next((one for one in found if str(one.number) == visit.form["version"]), None)
    if wanted is None or visit.form["seen"] != str(block.version):
        return history(visit, Outdated("the block has changed since; check it, and choose again"))
    redacted = write_block(visit.viewer, block, wanted.text)
    message = f"Restored version {wanted.number}."
    return visit.redirect(f"/blocks/{block.id}", message, redactions(redacted))


def _add(visit: Visit) -> str | None:
    form = visit.form
    if not (form["label"] and form["text"]):
        raise InvalidInput("it needs both a label and a text")
    block = _block(visit, form["label"], form["place"])
    if block.text not in ("", form["text"]):
        raise InvalidInput("one with that label is there already; edit that one")
    return _write(visit, block, form["text"])


def _block(visit: Visit, label: str, place: str) -> Block:
    """`place` is a kind of scope, with an agent's name after a colon."""
    kind, _, agent = place.partition(":")
    spelt = Core.parse({"label": label}).label
    if not spelt or kind not in get_args(ScopeKind):
        raise InvalidInput("a block needs a label, such as house_style, and a place")
    access = visit.viewer.assistant(visit.project, [agent])
    return block_called(visit.service, access, spelt, cast(ScopeKind, kind))


def _write(visit: Visit, block: Block, text: str) -> str | None:
    redacted = write_block(visit.viewer, block, text)
    return notices(f"Saved the {block.label} block.", redactions(redacted))
