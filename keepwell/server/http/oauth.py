"""Keepwell as an OAuth resource server: from an issuer's JWT to a caller."""

import hashlib
from typing import Any
from urllib.parse import urlsplit

import jwt

from keepwell.domain import MAX_NAME, Clock, KeepwellError
from keepwell.policies.access import Limits, project_name
from keepwell.policies.serving import OAuthPolicy
from keepwell.server.http.keys import ALGORITHMS, SigningKeys
from keepwell.service.admin.api_tokens import UNNAMED_AGENT
from keepwell.service.caller import Caller

LEEWAY_SECONDS = 30
_PROBLEMS: dict[type[jwt.PyJWTError], str] = {
    jwt.ExpiredSignatureError: "has expired",
    jwt.ImmatureSignatureError: "is not valid yet",
    jwt.InvalidAudienceError: "is for another audience",
    jwt.InvalidIssuerError: "is from another issuer",
    jwt.MissingRequiredClaimError: "lacks exp, iss or aud",
}


class BadToken(KeepwellError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"the token {problem}; get a new one")


class MissingScope(KeepwellError):
    """The token is sound, but was not granted for this server."""


class OAuth:
    def __init__(self, policy: OAuthPolicy, public_url: str | None, clock: Clock) -> None:
        self._policy = policy
        self._audience = policy.audience or f"{public_url}/mcp"
        self._keys = SigningKeys(policy, clock)
        self.write_scope = policy.write_scope
        self.scopes = [scope for scope in (policy.required_scope, policy.write_scope) if scope]

    def metadata(self, resource: str) -> dict[str, object]:
        """As RFC 9728 lays it out."""
        return {
            "resource": resource,
            "resource_name": "Keepwell",
            "authorization_servers": [self._policy.issuer],
            "bearer_methods_supported": ["header"],
            **({"scopes_supported": self.scopes} if self.scopes else {}),
        }

    async def caller(self, token: str) -> Caller:
        policy, claims = self._policy, await self._claims(token)
        if not _grants(claims, policy.required_scope):
            raise MissingScope(f"the token lacks the scope {policy.required_scope}; ask for it")
        named = claims.get(policy.agent_claim) if policy.agent_claim else None
        agent = _agent(named) if isinstance(named, str) else ""
        read_only = not _grants(claims, policy.write_scope)
        limits = Limits(read_only=read_only, agent_scope=bool(agent))
        return Caller(self._user(claims), agent or UNNAMED_AGENT, None, limits)

    async def _claims(self, token: str) -> dict[str, Any]:
        try:
            for key in await self._keys.named(jwt.get_unverified_header(token).get("kid")):
                try:
                    return jwt.decode(
                        token,
                        key,
                        algorithms=ALGORITHMS,
                        audience=self._audience,
                        issuer=[self._policy.issuer],
                        leeway=LEEWAY_SECONDS,
                        options={"require": ["exp", "iss", "aud"]},
                    )
                except (jwt.InvalidSignatureError, jwt.InvalidAlgorithmError):
                    continue
        except jwt.PyJWTError as error:
            raise BadToken(_PROBLEMS.get(type(error), "is malformed")) from None
        raise BadToken("is not signed with one of the issuer's keys")

    def _user(self, claims: dict[str, Any]) -> str:
        """The subject is never trimmed, folded or cut: two that differ stay two users."""
        policy = self._policy
        subject = claims.get(policy.user_claim)
        if not isinstance(subject, str) or not subject.strip() or not subject.isprintable():
            raise BadToken("names no user")
        if policy.user_claim == "email" and claims.get("email_verified") is not True:
            raise BadToken("has an email address that the issuer has not verified")
        user = (f"{policy.issuer}#" if policy.user_prefix is None else policy.user_prefix) + subject
        if len(user) > MAX_NAME:
            raise BadToken(f"names a user of over {MAX_NAME} characters")
        return user


def _agent(claim: str) -> str:
    """Two clients whose names differ only in what a name drops still get a scope each."""
    name = project_name(claim)
    if name == claim or not name:
        return name
    return f"{name[:50]}-{hashlib.sha256(claim.encode(errors='replace')).hexdigest()[:12]}"


def _grants(claims: dict[str, Any], scope: str | None) -> bool:
    if scope is None:
        return True
    # Some issuers call the claim scp, and some make it a list.
    granted = claims.get("scope", claims.get("scp"))
    granted = granted.split() if isinstance(granted, str) else granted
    # Entra ID is asked for api://APP/memory, and grants `memory` with APP as the audience.
    short = urlsplit(scope).path.rpartition("/")[2] if "://" in scope else ""
    return isinstance(granted, list) and (scope in granted or (bool(short) and short in granted))
