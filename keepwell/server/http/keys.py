"""An OAuth issuer's signing keys, followed as they rotate."""

import logging
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlsplit

import anyio
import httpx2
import jwt

from keepwell.domain import Clock, KeepwellError
from keepwell.policies.serving import OAuthPolicy, is_protected

RSA = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512")
# No HMAC: a published key would then be enough to sign with.
ALGORITHMS = (*RSA, "ES256", "ES384", "ES512", "EdDSA")
FRESH = timedelta(minutes=5)
USABLE = timedelta(hours=1)
"""How long the last keys are trusted while the issuer can't be reached."""
BETWEEN_FETCHES = timedelta(seconds=5)
"""Anyone can send an unknown key id, and that must not flood the issuer."""
FETCH_SECONDS = 5

log = logging.getLogger(__name__)


class IssuerUnavailable(KeepwellError):
    """No token of the issuer's can be judged for now."""


class SigningKeys:
    def __init__(self, policy: OAuthPolicy, clock: Clock) -> None:
        self._policy = policy
        self._clock = clock
        self._keys: list[jwt.PyJWK] = []
        self._fetched_at: datetime | None = None
        self._tried_at: datetime | None = None
        self._fetching = anyio.Lock()

    async def named(self, id: str | None) -> list[jwt.PyJWK]:
        """All of them, for a token that names none."""
        usable = self._matching(id) and self._within(self._fetched_at, USABLE)
        # While one request renews the keys, the others carry on with the old.
        if not usable or not (self._within(self._fetched_at, FRESH) or self._fetching.locked()):
            await self._refresh()
        if not self._within(self._fetched_at, USABLE):
            raise IssuerUnavailable(
                "the OAuth issuer's keys can't be fetched; try again, or check [http.oauth]"
            )
        return self._matching(id)

    def _matching(self, id: str | None) -> list[jwt.PyJWK]:
        return [key for key in self._keys if id in (None, key.key_id)]

    def _within(self, moment: datetime | None, span: timedelta) -> bool:
        return moment is not None and abs(self._clock() - moment) < span

    async def _refresh(self) -> None:
        async with self._fetching:
            if self._within(self._tried_at, BETWEEN_FETCHES):
                return
            try:
                with anyio.fail_after(FETCH_SECONDS):
                    self._keys = await self._fetch()
                self._fetched_at = self._clock()
            except (httpx2.HTTPError, TimeoutError, ValueError) as error:
                log.warning("The OAuth issuer's keys can't be fetched: %r", error)
            finally:
                self._tried_at = self._clock()

    async def _fetch(self) -> list[jwt.PyJWK]:
        async with httpx2.AsyncClient() as client:
            url = self._policy.jwks_url or await self._discover(client)
            entries = _document(await client.get(url)).get("keys")
        if not isinstance(entries, list):
            raise ValueError(f"{url} is not a key set")
        keys = []
        for entry in entries:
            if isinstance(entry, dict) and entry.get("use", "sig") == "sig":
                # Any other type of key has only one algorithm.
                undecided = entry.get("kty") == "RSA" and not entry.get("alg")
                with suppress(jwt.PyJWTError):  # a type that we don't know spoils no other key
                    keys += [jwt.PyJWK(entry, one) for one in (RSA if undecided else [None])]
        return [key for key in keys if key.algorithm_name in ALGORITHMS]

    async def _discover(self, client: httpx2.AsyncClient) -> str:
        issuer = self._policy.issuer
        parts = urlsplit(issuer.rstrip("/"))
        response = await client.get(f"{parts.geturl()}/.well-known/openid-configuration")
        if not response.is_success:
            path = f"/.well-known/oauth-authorization-server{parts.path}"
            response = await client.get(parts._replace(path=path).geturl())
        metadata = _document(response)
        url = metadata.get("jwks_uri")
        if metadata.get("issuer") != issuer:
            raise ValueError(f"the metadata is for {metadata.get('issuer')}; use that as issuer")
        if not isinstance(url, str) or not is_protected(url):
            raise ValueError("the metadata has no https jwks_uri; set jwks_url")
        return url


def _document(response: httpx2.Response) -> dict[str, Any]:
    document = response.raise_for_status().json()
    if not isinstance(document, dict):
        raise ValueError(f"{response.url} is not a JSON object")
    return document
