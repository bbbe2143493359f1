"""A browser's session: its cookies, its CSRF token, and text that only it can read."""

import base64
import hmac
from dataclasses import dataclass, field

from cryptography.fernet import Fernet, InvalidToken
from starlette.requests import Request
from starlette.responses import Response

SESSION, MESSAGE, SIGN_IN, WANTED = "session", "message", "sign_in", "wanted"


@dataclass(frozen=True, slots=True)
class Session:
    """All is derived from the secret, so replicas share no state and nothing outlives it."""

    secret: str = field(repr=False)

    @property
    def csrf(self) -> str:
        return self._derive("csrf").hex()

    def seal(self, text: str) -> str:
        """For text in an address or a cookie, which proxies log and browsers keep."""
        return self._cipher().encrypt(text.encode()).decode().rstrip("=")

    def unseal(self, sealed: str) -> str | None:
        """None if another session sealed it, or nobody did."""
        padded = sealed + "=" * (-len(sealed) % 4)
        try:
            return self._cipher().decrypt(padded.encode()).decode()
        except InvalidToken:
            return None

    def _cipher(self) -> Fernet:
        return Fernet(base64.urlsafe_b64encode(self._derive("seal")))

    def _derive(self, purpose: str) -> bytes:
        return hmac.digest(self.secret.encode(), purpose.encode(), "sha256")


def same(given: str, expected: str) -> bool:
    return bool(expected) and hmac.compare_digest(given.encode(), expected.encode())


def cookie(request: Request, purpose: str) -> str:
    return request.cookies.get(_name(request, purpose), "")


def set_cookie(request: Request, response: Response, purpose: str, value: str) -> None:
    """An empty value removes it."""
    response.set_cookie(
        _name(request, purpose),
        value,
        max_age=None if value else 0,
        httponly=True,
        samesite="strict",
        secure=_over_https(request),
    )


def _over_https(request: Request) -> bool:
    """Behind a proxy too. A false claim only makes the claimant's own cookie stricter."""
    forwarded = request.headers.get("x-forwarded-proto", "").partition(",")[0].strip()
    return "https" in (request.url.scheme, forwarded)


def _name(request: Request, purpose: str) -> str:
    """Cookies ignore ports, and two dashboards on one machine must not sign each other out."""
    name = f"keepwell_{purpose}_{request.url.port or 0}"
    return f"__Host-{name}" if _over_https(request) else name
