"""What an assistant sees: the profile, the core blocks and the briefing."""

from starlette.responses import Response

from keepwell.domain import Access, KeepwellError
from keepwell.server.dashboard.visit import Visit
from keepwell.service.resources.profile import read_profile
from keepwell.service.tools.context import Context, context
from keepwell.service.tools.core import core
from keepwell.service.views.inspector import every_block
from keepwell.service.write.blocks import Core


def show(visit: Visit, error: KeepwellError | None = None) -> Response:
    service, access = visit.service, _access(visit)
    request = Context.parse({"max_tokens": visit.given("max_tokens")})
    return visit.render(
        "briefing.html",
        error,
        agents=visit.viewer.agents(access.project),
        profile=read_profile(service, access),
        blocks=every_block(service, access),
        writable={scope.kind for scope in access.writable},
        briefing=context(service, access, request),
        budget=request.max_tokens,
    )


def save_block(visit: Visit) -> Response:
    visit.viewer.require_writer()
    access = _access(visit)
    given = {name: visit.form[name] for name in ("label", "text", "scope", "version")}
    try:
        saved = core(visit.service, access, Core.parse({**given, "action": "set"}), by_person=True)
    except KeepwellError as error:
        return show(visit, error)
    redacted = f" Redacted: {', '.join(saved.redacted)}." if saved.redacted else ""
    return visit.redirect(visit.back, f"Saved the {saved.blocks[0].label} block.{redacted}")


def _access(visit: Visit) -> Access:
    return visit.viewer.assistant(visit.project, visit.given("agent"))
