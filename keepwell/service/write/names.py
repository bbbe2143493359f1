"""Keys, thread names and refs. Two that differ only in a secret stay two once it is redacted."""

import hashlib
import hmac
import re

from keepwell.service.runtime import Service
from keepwell.service.write.screening import Screen
from keepwell.settings import Settings

# As 0.1.0 stored and exported it.
_UNKEYED = re.compile(r"(?s)(.*\[redacted: .*#)([0-9a-f]{6})((?:-\d+)*)")


def stored_name(service: Service, text: str, screen: Screen | None = None) -> str:
    """Its ending is keyed by the store, so that whoever sees the name can't guess the secret."""
    screened = (screen or Screen(service.settings, "assistant")).name(text)
    if screened != text:
        start, digest, rest = f"{screened}#", _digest(text), ""
    elif found := _UNKEYED.fullmatch(text):
        start, digest, rest = found.groups()
    else:
        return text
    ending = hmac.digest(service.database.name_key(), digest.encode(), "sha256").hex()[:12]
    return start + ending + rest


def unkeyed_name(settings: Settings, text: str) -> str:
    """The form in which 0.1.0 marked a name as forgotten. It is never stored."""
    screened = Screen(settings, "assistant").name(text)
    return text if screened == text else f"{screened}#{_digest(text)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:6]
