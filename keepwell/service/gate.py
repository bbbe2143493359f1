"""What all text passes before it is embedded or stored, on every write path."""

import hashlib
from collections.abc import Iterable

from keepwell.domain import Refused, Source
from keepwell.policies.quarantine import hold_reason
from keepwell.policies.redaction import redact
from keepwell.policies.sensitivity import sensitive_labels
from keepwell.settings import Settings
from keepwell.storage.database import Store


class Gate:
    """Screens the text fields of one item, and gathers what it found in them."""

    def __init__(self, settings: Settings, source: Source) -> None:
        self._settings = settings
        self._source = source
        self.redacted: list[str] = []
        self.sensitive: tuple[str, ...] = ()
        self.held: str | None = None

    def content(self, text: str, key: str | None = None) -> str:
        """A bare value is known for a secret only by its key, such as wifi.password."""
        screened = self._screen(text, self._source)
        if key:
            prefix = f"{key}: "
            keyed = self._screen(prefix + screened, "assistant")
            return keyed.removeprefix(prefix)
        return screened

    def labels(self, texts: Iterable[str]) -> tuple[str, ...]:
        """A tag such as "deploy" is no instruction, even on external text."""
        screened = (self._screen(text, "assistant").strip() for text in texts if text)
        return tuple(dict.fromkeys(text for text in screened if text))

    def name(self, text: str) -> str:
        """For text that identifies something: different names stay different once redacted."""
        screened = self._screen(text, "assistant")
        if screened == text:
            return text
        return f"{screened}#{hashlib.sha256(text.encode()).hexdigest()[:6]}"

    def _screen(self, text: str, source: Source) -> str:
        result = redact(text, self._settings.redaction)
        self.redacted += [type for type in result.types if type not in self.redacted]
        found = sensitive_labels(result.text, self._settings.sensitive)
        self.sensitive = tuple(dict.fromkeys(self.sensitive + found))
        self.held = self.held or hold_reason(result.text, source, self._settings.quarantine)
        return result.text


def require_capture(store: Store) -> None:
    """Called by whatever takes in new text. The quota is then checked before the commit."""
    store.usage.growing = True
    if store.controls.paused_since():
        raise Refused(
            "memory is paused, so nothing was stored; the user can run `keepwell resume` to "
            "turn it back on"
        )
