"""What may leave for the LLM."""

from keepwell.domain import InvalidInput, Item, Memory, Refused
from keepwell.policies.safety.redaction import RedactionPolicy, redact
from keepwell.policies.safety.sensitivity import SensitivityPolicy, sensitive_labels
from keepwell.settings import Settings


def sendable(settings: Settings, text: str) -> str | None:
    """The text without secrets, or None if it must stay here.

    A policy that allows a secret in the store says nothing about sending it elsewhere.
    """
    try:
        redacted = redact(text, RedactionPolicy(patterns=settings.redaction.patterns)).text
    except (Refused, InvalidInput):
        return None
    labels = sensitive_labels(redacted, SensitivityPolicy())
    return redacted if redacted.strip() and _allowed(settings, labels) else None


def shown(settings: Settings, item: Item) -> str | None:
    """External text is where injections come from, and a team's is not one member's to send."""
    if item.held or item.source == "external" or item.scope.shared:
        return None
    text = item.spelt_out if isinstance(item, Memory) else item.content
    return sendable(settings, text) if _allowed(settings, item.sensitive) else None


def _allowed(settings: Settings, labels: tuple[str, ...]) -> bool:
    return set(labels) <= set(settings.llm.send_sensitive)
