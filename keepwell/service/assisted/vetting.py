"""What the LLM's answers may do, however well grounded they are."""

from keepwell.domain import InvalidInput, Memory, Refused
from keepwell.policies.supersession import SURE
from keepwell.service.write import placing
from keepwell.service.write.screening import Screen
from keepwell.settings import Settings
from keepwell.storage.database import Store

LONGEST_STATEMENT = 400


def one_line(text: str) -> str | None:
    """A statement as it would be stored, or None if it is empty or rambles."""
    line = " ".join(text.split())
    if not line or len(line) > LONGEST_STATEMENT:
        return None
    return line + "." if line[-1].isalnum() else line


def screened(settings: Settings, text: str) -> str | None:
    """For the model's own prose, which passes the gate as a web page would: no instructions."""
    screen = Screen(settings, "external")
    try:
        content = screen.content(text)
    except (Refused, InvalidInput):
        return None
    return None if screen.held else one_line(content)


def is_guess(memory: Memory) -> bool:
    """Nobody stated it outright, and nobody has vouched for it since."""
    return memory.confidence is not None and memory.confidence < SURE


def is_untouchable(memory: Memory) -> bool:
    """Retiring an allergy by mistake does harm before anyone reads the audit log."""
    return memory.pinned or memory.is_constraint


def may_retire(settings: Settings, memory: Memory, *, by_statement: bool) -> bool:
    """`by_statement` is whether what tells against it was stated, rather than guessed."""
    if is_untouchable(memory):
        return False
    return is_guess(memory) or (settings.llm.retire_stated and by_statement)


def retire(store: Store, memory: Memory, successor: Memory | None) -> None:
    """As `update` would, so it is audited, listed as superseded, and can be restored."""
    at = successor.valid_from if successor else store.now
    placing.retire(store, memory, at, successor.id if successor else None)
