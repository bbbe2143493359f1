"""Lasting, private memory for any assistant."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from keepwell.api import Memory
    from keepwell.domain import KeepwellError

__version__ = "0.2.0"
__all__ = ["KeepwellError", "Memory", "__version__"]

_HOMES = {"Memory": "keepwell.api", "KeepwellError": "keepwell.domain"}


def __getattr__(name: str) -> Any:
    """Imports on demand, so that commands and child processes start quickly."""
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'keepwell' has no attribute {name!r}")
