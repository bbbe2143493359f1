"""What every page passes first: a session, rate and size limits, and a form's CSRF token."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from anyio import to_thread
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from keepwell.domain import InvalidInput, KeepwellError, NotFound, Refused
from keepwell.server.dashboard import signin
from keepwell.server.dashboard.forms import MAX_FORM, Form, read_form
from keepwell.server.dashboard.rendering import problem_page, protected, status_of
from keepwell.server.dashboard.repeats import Repeats
from keepwell.server.dashboard.session import SESSION, Session, cookie, same
from keepwell.server.dashboard.uploads import Uploads
from keepwell.server.dashboard.visit import Visit
from keepwell.service.admin.api_tokens import verify_session, why_ended
from keepwell.service.caller import Caller
from keepwell.service.logs import log_crash
from keepwell.service.runtime import Service
from keepwell.service.views.inbox import InboxCounts
from keepwell.service.views.viewer import viewer_of

log = logging.getLogger(__name__)

Throttle = Callable[[str], int]
"""Counts a user's request, and gives the seconds to wait if it is one too many."""


@dataclass(frozen=True, slots=True)
class Page:
    method: Literal["GET", "POST"]
    path: str
    handler: Callable[[Visit], Response]
    """Runs in a thread."""
    upload_limit: int = 0
    """In bytes, for a form that takes a file."""


class SessionAuthentication:
    def __init__(self, service: Service, throttle: Throttle) -> None:
        self._service = service
        self._throttle = throttle
        self._repeats = Repeats(service.clock)
        self._uploads = Uploads()
        self._tally = InboxCounts()

    def endpoint(self, page: Page) -> Callable[[Request], Awaitable[Response]]:
        async def answer(request: Request) -> Response:
            try:
                response = await self._admit(request, page)
            except KeepwellError as error:
                response = problem_page(str(error), status_of(error))
            except ClientDisconnect:
                response = Response(status_code=400)
            except Exception as error:  # noqa: BLE001
                # The server's own handler would log the message, which may quote a memory.
                log_crash(log, f"{page.method} {page.path}", error)
                response = problem_page("Keepwell hit a fault; its log says where", 500)
            return protected(response)

        return answer

    async def _admit(self, request: Request, page: Page) -> Response:
        session = Session(cookie(request, SESSION))
        caller = await to_thread.run_sync(verify_session, self._service, session.secret)
        if caller is None:
            why = session.secret and await to_thread.run_sync(
                why_ended, self._service, session.secret
            )
            return signin.required(request, why)
        if wait := self._throttle(caller.user):
            most = self._service.settings.http.requests_per_minute
            message = f"you and your assistants may make {most:,} requests a minute; wait {wait} s"
            response = problem_page(message, 429)
            response.headers["Retry-After"] = str(wait)
            return response

        async def run(form: Form) -> Response:
            return await to_thread.run_sync(self._run, page, request, session, caller, form)

        if page.method == "GET":
            return await run(Form())
        # Whoever may only read has no file to send, and may not fill the disk with one.
        if page.upload_limit and caller.limits.read_only:
            raise Refused("you signed in with a read-only token, so nothing was imported")
        limit, files = page.upload_limit or MAX_FORM, 1 if page.upload_limit else 0
        async with read_form(request, limit, files=files) as form:
            if not same(form["csrf"], session.csrf):
                raise Refused("this form is out of date, so nothing changed; reload its page")
            if not form["nonce"]:
                return await run(form)
            sent = request.url.path, form.data.multi_items()
            return await self._repeats.once(sent, partial(run, form))

    def _run(
        self, page: Page, request: Request, session: Session, caller: Caller, form: Form
    ) -> Response:
        viewer = viewer_of(self._service, caller)
        visit = Visit(request, session, viewer, form, self._tally, self._uploads)
        try:
            ids = [*request.path_params.values(), *form.all("id"), form["other"]]
            if any("\0" in text for text in (*ids, *request.query_params.values())):
                raise InvalidInput("that address is broken; start from the first page")
            return page.handler(visit)
        except KeepwellError as error:
            return visit.render("problem.html", error=error, missing=isinstance(error, NotFound))
