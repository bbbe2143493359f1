"""What a pause forbids, beyond the new text that `require_capture` refuses."""

import re

from keepwell.domain import Refused
from keepwell.storage.database import Store

_PIECES = re.compile(r"\w+|\S")


def require_unpaused(store: Store) -> None:
    """Called before any change by an assistant, other than forgetting."""
    if store.controls.paused_since():
        raise Refused(
            "memory is paused, so nothing was changed; the user can run `keepwell resume` to "
            "turn it back on"
        )


def only_removes(before: str, after: str) -> bool:
    """Whether an edit leaves nothing but words and marks that were there, in their order."""
    remaining = iter(_PIECES.findall(before))
    return all(piece in remaining for piece in _PIECES.findall(after))
