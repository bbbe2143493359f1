"""The [http] and [quota] tables: who may reach a server, and how much each user may have of it."""

import re
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from keepwell.domain import Section

LOOPBACK = frozenset({"localhost", "127.0.0.1", "[::1]"})

_AUTHORITY = re.compile(r"(?P<name>[a-z0-9_.-]+|\[[0-9a-f:.]+\])(:[0-9]{1,5})?")


def host_name(authority: str) -> str | None:
    """The name in `name:port`, or None if that is not what it is."""
    found = _AUTHORITY.fullmatch(authority.lower())
    return found["name"] if found else None


def is_protected(url: str) -> bool:
    """Whether nobody on the network can alter what the URL answers."""
    parts = urlsplit(url)
    name = host_name(parts.netloc)
    return bool(name) and (parts.scheme == "https" or (parts.scheme == "http" and name in LOOPBACK))


def _host(typed: str) -> str:
    if host_name(typed) != typed.lower():
        raise ValueError(
            "needs a name without scheme, port or wildcard, such as memory.example.com"
        )
    return typed.lower()


def _origin(typed: str) -> str:
    """Spelled as a browser sends it."""
    scheme, _, authority = typed.lower().rstrip("/").partition("://")
    if not re.fullmatch("[a-z][a-z0-9+.-]*", scheme) or not host_name(authority):
        raise ValueError("needs a scheme and a host but no path, such as https://example.com")
    return f"{scheme}://{authority}".removesuffix({"http": ":80", "https": ":443"}.get(scheme, ""))


def _protected(url: str) -> str:
    if not is_protected(url):
        raise ValueError("needs an https URL; plain http is only for localhost")
    return url


Origin = Annotated[str, AfterValidator(_origin)]
ProtectedUrl = Annotated[str, AfterValidator(_protected)]
OAuthScope = Annotated[str, Field(pattern=r"^[!#-\[\]-~]+$")]


class OAuthPolicy(Section):
    issuer: ProtectedUrl
    """Exactly as the tokens' `iss` has it."""
    audience: str | None = Field(default=None, min_length=1)
    """Defaults to the public URL of /mcp."""
    jwks_url: ProtectedUrl | None = None
    """Defaults to what the issuer's metadata names."""
    user_claim: str = Field(default="sub", min_length=1)
    user_prefix: str | None = None
    """Defaults to the issuer and `#`, so that a subject is never taken for another user."""
    agent_claim: str | None = None
    required_scope: OAuthScope | None = None
    write_scope: OAuthScope | None = None
    """If set, a token without it may only read."""


class HttpPolicy(Section):
    public_url: Origin | None = None
    allowed_hosts: tuple[Annotated[str, AfterValidator(_host)], ...] = ()
    allowed_origins: tuple[Origin, ...] = ()
    requests_per_minute: int = Field(default=1200, ge=0)
    """For each user, on each replica. 0 lifts the limit."""
    metrics_token: str | None = Field(default=None, min_length=16, repr=False)
    worker: bool = True
    """Whether this replica does background work."""
    drain_seconds: int = Field(default=0, ge=0)
    """How long a replica that was told to stop goes on serving, with /readyz failing."""
    oauth: OAuthPolicy | None = None

    @model_validator(mode="after")
    def _has_audience(self) -> Self:
        if self.oauth and not (self.oauth.audience or self.public_url):
            raise ValueError("oauth needs an audience; set http.public_url or http.oauth.audience")
        return self


class QuotaPolicy(Section):
    """For each user. Unset means no limit."""

    items: int | None = Field(default=None, ge=1)
    characters: int | None = Field(default=None, ge=1)
