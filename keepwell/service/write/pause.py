"""What a pause forbids, beyond the new text that `require_capture` refuses."""

import re

from keepwell.domain import Refused
from keepwell.service.caller import Caller, owner_access
from keepwell.service.runtime import Service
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


def set_paused(service: Service, caller: Caller, paused: bool) -> None:
    with service.write(owner_access(service.database, caller)) as store:
        store.controls.set_paused(paused)
        store.controls.audit("pause" if paused else "resume")


def require_capture(store: Store) -> None:
    """Called by whatever takes in new text. The quota is then checked before the commit."""
    store.usage.growing = True
    if store.controls.paused_since():
        raise Refused(
            "memory is paused, so nothing was stored; the user can run `keepwell resume` to "
            "turn it back on"
        )
