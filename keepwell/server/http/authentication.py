"""What a request to /mcp passes: its token, then its user's rate limit."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from anyio import to_thread
from mcp import types
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from keepwell.domain import Refused, StoreError
from keepwell.server.http.keys import IssuerUnavailable
from keepwell.server.http.oauth import BadToken, MissingScope, OAuth
from keepwell.server.http.rate_limit import RateLimit
from keepwell.server.identity import Context, client_name
from keepwell.server.tools import TOOLS
from keepwell.service.admin.api_tokens import verify_token
from keepwell.service.caller import Caller
from keepwell.service.runtime import Service
from keepwell.settings import Settings

METADATA_PATH = "/.well-known/oauth-protected-resource"
_CALLER = "keepwell.caller"
_WRITE_REFUSED = "keepwell.write_refused"

log = logging.getLogger(__name__)


def bearer(request: Request) -> str:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def base_url(settings: Settings, request: Request) -> str:
    return settings.http.public_url or str(request.base_url).rstrip("/")


class BearerAuthentication:
    def __init__(
        self, app: ASGIApp, service: Service, oauth: OAuth | None, rate: RateLimit
    ) -> None:
        self._app = app
        self._service = service
        self._oauth = oauth
        self._rate = rate

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)

        async def send_or_ask_for_more(message: Message) -> None:
            """Only the tool knows whether a call writes, and no reply starts before it ends."""
            if not (scope.get(_WRITE_REFUSED) and (oauth := self._issuer_of(bearer(request)))):
                await send(message)
            elif message["type"] == "http.response.start":
                problem = f"the token lacks the scope {oauth.write_scope}; ask for it"
                challenge = self._challenge(request, "insufficient_scope")
                await _error(403, problem, challenge)(scope, receive, send)

        answer = await self._refusal(request) or self._app
        await answer(scope, receive, send_or_ask_for_more)

    async def _refusal(self, request: Request) -> Response | None:
        if not (secret := bearer(request)):
            return _error(
                401,
                "this server needs a token; make one with `keepwell token create USER`, and send "
                "it as `Authorization: Bearer TOKEN`",
                self._challenge(request),
            )
        try:
            caller = await self._caller(secret)
        except BadToken as error:
            return _error(401, str(error), self._challenge(request, "invalid_token"))
        except MissingScope as error:
            return _error(403, str(error), self._challenge(request, "insufficient_scope"))
        except IssuerUnavailable as error:
            return _error(503, str(error), {"Retry-After": "5"})
        except StoreError as error:
            # The cause may name a path or a host, and nobody is known to be asking yet.
            log.warning("A token can't be checked: %s", error)
            return _error(503, "the store is unavailable; try again", {"Retry-After": "1"})
        if wait := self._rate.take(caller.user):
            return _error(
                429,
                f"this user's limit is {self._rate.per_minute:,} requests a minute; try again in "
                f"{wait} s, or have requests_per_minute raised under [http] in config.toml",
                {"Retry-After": str(wait)},
            )
        request.scope[_CALLER] = caller
        return None

    async def _caller(self, secret: str) -> Caller:
        if oauth := self._issuer_of(secret):
            return await oauth.caller(secret)
        if caller := await to_thread.run_sync(verify_token, self._service, secret):
            return caller
        raise BadToken("is unknown, revoked or expired, or its projects are gone")

    def _issuer_of(self, secret: str) -> OAuth | None:
        """None for a token of Keepwell's own."""
        return self._oauth if "." in secret else None

    def _challenge(self, request: Request, error: str | None = None) -> dict[str, str]:
        fields = {"realm": "keepwell", "error": error}
        if self._oauth:
            fields["resource_metadata"] = (
                f"{base_url(self._service.settings, request)}{METADATA_PATH}/mcp"
            )
            fields["scope"] = " ".join(self._oauth.scopes)
        pairs = (f'{name}="{value}"' for name, value in fields.items() if value)
        return {"WWW-Authenticate": f"Bearer {', '.join(pairs)}"}


class TokenIdentity:
    """The caller is whoever the door let in."""

    async def caller(self, context: Context, responses: types.InputResponses | None) -> Caller:
        assert context.request is not None
        caller: Caller = context.request.scope[_CALLER]
        if caller.limits.agent_scope:
            return caller
        return replace(caller, agent=client_name(context))

    def roots_changed(self) -> None:
        """A remote client's folders bind nothing."""


@contextmanager
def noting_refused_writes(context: Context, type: str, name: str) -> Iterator[None]:
    """Surrounds a call, so that a client whose token may only read is told to get a wider one."""
    assert context.request is not None
    scope = context.request.scope
    try:
        yield
    except Refused:
        writes = type == "tool" and not TOOLS[name].read_only
        scope[_WRITE_REFUSED] = writes and scope[_CALLER].limits.read_only
        raise


def _error(status: int, message: str, headers: dict[str, str]) -> Response:
    """Shaped as JSON-RPC, so that a client shows the message and not just the status."""
    code = types.INTERNAL_ERROR if status >= 500 else types.INVALID_REQUEST
    body = {"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}}
    return JSONResponse(body, status, headers)
