"""Checks Host and Origin before any route, so that no web page can borrow a visitor's network."""

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from keepwell.policies.serving import LOOPBACK, HttpPolicy, host_name

WILDCARDS = ("0.0.0.0", "::", "")


def in_url(address: str) -> str:
    return f"[{address}]" if ":" in address else address


class Guard:
    def __init__(self, app: ASGIApp, policy: HttpPolicy, host: str) -> None:
        self._app = app
        self._public_scheme, _, authority = (policy.public_url or "").partition("://")
        self._public_name = host_name(authority)
        bound = None if host in WILDCARDS else in_url(host.lower())
        self._names = {*LOOPBACK, *policy.allowed_hosts, self._public_name, bound}
        self._origins = {*policy.allowed_origins, policy.public_url}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app if scope["type"] == "lifespan" else self._refusal(scope) or self._app
        await answer(scope, receive, send)

    def _refusal(self, scope: Scope) -> ASGIApp | None:
        headers = Headers(scope=scope)
        # A repeated header is joined into something that matches nothing.
        host, origin = (",".join(headers.getlist(name)).lower() for name in ("host", "origin"))
        name = host_name(host)
        # Rebinding needs a name, so the address that was dialled is safe. Probes use it.
        dialled = in_url(scope["server"][0]) if scope.get("server") else None
        if name is None or (name not in self._names and name != dialled):
            return PlainTextResponse(
                "this server doesn't answer to that Host; set public_url or allowed_hosts under "
                "[http] in config.toml\n",
                421,
            )
        own = [f"https://{host}"]
        if name == self._public_name and self._public_scheme == "https":
            scope["scheme"] = "https"  # a proxy ended the TLS, and cookies must still be Secure
        else:
            own.append(f"http://{host}")
        if "origin" in headers and origin not in own and origin not in self._origins:
            return PlainTextResponse(
                "pages from that Origin may not use this server; list it in allowed_origins "
                "under [http] in config.toml\n",
                403,
            )
        return None
