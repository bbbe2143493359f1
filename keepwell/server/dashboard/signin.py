"""Signing in, with a one-time link or a token, and out."""

import re
import secrets

from anyio import to_thread
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from keepwell.domain import KeepwellError
from keepwell.server.dashboard.forms import read_form
from keepwell.server.dashboard.rendering import html, problem_page, protected, status_of
from keepwell.server.dashboard.session import SESSION, SIGN_IN, WANTED, cookie, same, set_cookie
from keepwell.server.dashboard.visit import Visit, local
from keepwell.service.admin.api_tokens import PREFIXES, close_session, open_session, verify_session
from keepwell.service.runtime import Service

MAX_FORM = 2_000
SPENT = "That link was already used, or has expired. Run “keepwell ui” for a new one."
UNKNOWN = "That token is unknown, expired or revoked."


def link_path(secret: str) -> str:
    return f"/sign-in?link={secret}"


class SignIn:
    def __init__(self, service: Service) -> None:
        self._service = service

    async def by_link(self, request: Request) -> Response:
        link = request.query_params.get("link", "")
        # A lasting token is not taken from an address, where it would be logged.
        if request.method != "GET" or not link.startswith(PREFIXES["link"]):
            return protected(form(request))
        # Another site must not be able to sign this browser in as someone else.
        if request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return protected(form(request, link=link))
        return protected(await self._open(request, link))

    async def by_form(self, request: Request) -> Response:
        try:
            async with read_form(request, MAX_FORM) as sent:
                csrf, secret, wanted = sent["csrf"], sent["token"].strip(), sent["wanted"]
        except KeepwellError as error:
            return protected(problem_page(str(error), status_of(error)))
        if not same(csrf, cookie(request, SIGN_IN)):
            return protected(
                form(request, "The form was out of date. Try again.", 403, wanted=wanted)
            )
        return protected(await self._open(request, secret, wanted))

    async def _open(self, request: Request, secret: str, wanted: str = "") -> Response:
        try:
            session = await to_thread.run_sync(open_session, self._service, secret)
            # `ui` opens its link and prints it too, so people follow it a second time.
            if session is None and request.method == "GET" and await self._is_signed_in(request):
                return RedirectResponse("/", 303)
        except KeepwellError as error:
            return problem_page(str(error), status_of(error))
        if session is None:
            problem = SPENT if secret.startswith(PREFIXES["link"]) else UNKNOWN
            return form(request, problem, 401, wanted=wanted)
        asked_for = cookie(request, WANTED)
        response = RedirectResponse(local(wanted or asked_for), 303)
        set_cookie(request, response, SESSION, session)
        if asked_for:
            set_cookie(request, response, WANTED, "")
        return response

    async def _is_signed_in(self, request: Request) -> bool:
        secret = cookie(request, SESSION)
        return await to_thread.run_sync(verify_session, self._service, secret) is not None


def required(request: Request, why_ended: str) -> Response:
    """Signing in leads back to this page, or to the one whose form was sent.

    The page is in the form, for a browser with several tabs, and in a cookie, for a link.
    """
    page = str(request.url) if request.method == "GET" else request.headers.get("referer", "")
    wanted = local(re.sub("^https?://[^/]*", "", page))
    problem = f"You were signed out, because {why_ended}." if why_ended else ""
    response = form(request, problem, 401, wanted=wanted)
    set_cookie(request, response, WANTED, wanted)
    return response


def form(
    request: Request, problem: str = "", status: int = 200, *, link: str = "", wanted: str = ""
) -> Response:
    """With no session yet, its CSRF token is a cookie of its own."""
    known = cookie(request, SIGN_IN)
    csrf = known if known.isascii() and known.isalnum() else secrets.token_hex(16)
    response = html("sign_in.html", status, csrf=csrf, problem=problem, link=link, wanted=wanted)
    set_cookie(request, response, SIGN_IN, csrf)
    return response


def sign_out(visit: Visit) -> Response:
    close_session(visit.service, visit.session.secret)
    response = RedirectResponse("/sign-in", 303)
    set_cookie(visit.request, response, SESSION, "")
    return response
