"""One signed-in request, and all that a page or its template asks of it."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import cast
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from keepwell.domain import Access, InvalidInput, KeepwellError, Memory, Project, Scope, ScopeKind
from keepwell.server.dashboard.forms import Form
from keepwell.server.dashboard.rendering import html, status_of
from keepwell.server.dashboard.session import MESSAGE, Session, cookie, set_cookie
from keepwell.server.dashboard.uploads import Uploads
from keepwell.server.dashboard.wording import sentence
from keepwell.service.caller import Caller
from keepwell.service.results import notices
from keepwell.service.runtime import Service
from keepwell.service.views.inbox import InboxCounts
from keepwell.service.views.memories import in_checkout
from keepwell.service.views.viewer import Viewer
from keepwell.text.budget import shorten

MAX_MESSAGE = 600
_LOCAL = re.compile(r"/(?!/)[\w/?&=%.+#~-]*", re.ASCII)


@dataclass(frozen=True, slots=True)
class Visit:
    request: Request
    session: Session
    viewer: Viewer
    form: Form
    tally: InboxCounts
    uploads: Uploads
    nonce: str = field(default_factory=lambda: secrets.token_hex(8))
    """Tells a form that is sent twice from the same form on a later page."""

    @property
    def service(self) -> Service:
        return self.viewer.service

    @property
    def caller(self) -> Caller:
        return self.viewer.caller

    def given(self, name: str) -> str:
        """From the form, else from the address. Empty if it is in neither."""
        return self.form[name] or self.request.query_params.get(name, "")

    @property
    def question(self) -> str:
        """What was typed into a search box."""
        return self.session.unseal(self.given("q")) or ""

    @property
    def project(self) -> Project | None:
        return self.viewer.project(self.given("project"))

    @property
    def assistant(self) -> Access:
        """What the chosen agent has in the chosen project; with none, every agent's notes."""
        agent = self.given("agent")
        agents = [agent] if agent else self.viewer.agents
        return in_checkout(self.service, self.viewer.assistant(self.project, agents))

    @property
    def here(self) -> str:
        """Where a form on this page leads back to."""
        return self.link() if self.request.method == "GET" else self.back

    @property
    def back(self) -> str:
        return local(self.form["back"])

    def link(self, **changes: object) -> str:
        """This page, with some parameters changed."""
        return address(self.request.url.path, {**self.request.query_params, **changes})

    def destinations(self) -> list[tuple[str, str]]:
        """The places where a memory may be put, each as a form's value and its label."""
        viewer, found = self.viewer, []
        if any(scope.kind == "user" for scope in viewer.everything.readable):
            found.append(("user:", "Everywhere"))
        for project in viewer.projects:
            found.append((f"project:{project.id}", project.name))
            if project.membership and project.membership.role != "reader":
                found.append((f"team:{project.id}", f"{project.name} (shared with the team)"))
        return found

    def destination(self) -> tuple[Project | None, ScopeKind]:
        kind, _, project = self.form["to"].partition(":")
        if kind not in ("user", "project", "team"):
            raise InvalidInput("no destination was chosen; pick one from the list")
        return self.viewer.project(project), cast(ScopeKind, kind)

    def place(self, scope: Scope) -> str:
        project = self.viewer.project_of(scope)
        name = project.name if project else "Everywhere"
        if scope.kind == "agent":
            return f"{name}, {scope.agent} only" if project else f"{scope.agent} only"
        return f"{name} team" if scope.shared else name

    def strength(self, memory: Memory) -> float:
        return self.service.settings.decay.strength(memory, self.service.clock())

    def local(self, moment: datetime | str) -> datetime:
        parsed = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
        return parsed.astimezone(self.service.settings.zone)

    def render(
        self,
        template: str,
        /,
        error: KeepwellError | None = None,
        *,
        message: str | None = None,
        **values: object,
    ) -> Response:
        sealed = cookie(self.request, MESSAGE)
        response = html(
            template,
            status_of(error) if error else 200,
            visit=self,
            standing=self.tally.standing(self.viewer),
            message=self.session.unseal(sealed) if sealed else message,
            problem=sentence(str(error)) if error else None,
            **values,
        )
        if sealed:
            set_cookie(self.request, response, MESSAGE, "")
        return response

    def redirect(self, path: str, *notes: str | None) -> Response:
        response = RedirectResponse(path, 303)
        if message := notices(*notes):
            sealed = self.session.seal(shorten(message, MAX_MESSAGE))
            set_cookie(self.request, response, MESSAGE, sealed)
        return response


def local(path: str) -> str:
    """The first page, in place of an address that could lead to another site."""
    return path if _LOCAL.fullmatch(path) else "/"


def address(path: str, parameters: Mapping[str, object]) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value})
    return f"{path}?{query}" if query else path
