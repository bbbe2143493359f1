"""What an assistant sees: the briefing, the hard constraints, the profile and the core blocks."""

from collections.abc import Sequence

from starlette.responses import Response

from keepwell.domain import Block, KeepwellError
from keepwell.policies.blocks import limit_of
from keepwell.server.dashboard.edits import Edit
from keepwell.server.dashboard.visit import Visit
from keepwell.service.resources.profile import read_profile
from keepwell.service.tools.context import Context, context
from keepwell.service.views.blocks import every_block
from keepwell.service.views.memories import hard_constraints
from keepwell.service.write.blocks import is_read_only


def show(
    visit: Visit,
    error: KeepwellError | None = None,
    unsaved: Sequence[tuple[Block, Edit]] = (),
    *,
    adding: bool = False,
    done: str | None = None,
) -> Response:
    service, access, settings = visit.service, visit.assistant, visit.service.settings
    request = Context.parse({"max_tokens": visit.given("max_tokens")})
    stored = [(block, Edit.none(block.text)) for block in every_block(service, access)]
    blocks = {(block.scope, block.label): (block, edit) for block, edit in (*stored, *unsaved)}
    return visit.render(
        "briefing.html",
        error,
        message=done,
        profile=read_profile(service, access),
        constraints=hard_constraints(service, access),
        blocks=[
            (block, edit, limit_of(block, settings.blocks), is_read_only(settings, block))
            for block, edit in blocks.values()
        ],
        adding=adding,
        writable=sorted(access.writable, key=lambda one: (one.kind != "project", visit.place(one))),
        briefing=context(service, access, request),
        budget=request.max_tokens,
    )
