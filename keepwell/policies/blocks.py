"""The rules of core blocks: their sizes, who may edit them, and what each edit does."""

from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from keepwell.domain import Block, InvalidInput, Section

Edit = Literal["set", "append", "replace"]

BUILT_IN = ("persona", "user", "active_context")
PERSONAL = ("persona", "user")
"""These go to the user scope by default, and other blocks to the project."""
DEFAULT_LIMIT = 2_000
MAX_LIMIT = 20_000
MAX_BLOCKS = 32


class BlockPolicy(Section):
    limit: int | None = Field(default=None, ge=1, le=MAX_LIMIT)
    """In characters."""
    read_only: bool = False
    """Assistants can't edit the block; the person can."""


def limit_of(block: Block, policies: Mapping[str, BlockPolicy]) -> int:
    return policies.get(block.label, BlockPolicy()).limit or block.limit or DEFAULT_LIMIT


def briefing_order(block: Block) -> tuple[int, str, int]:
    position = BUILT_IN.index(block.label) if block.label in BUILT_IN else len(BUILT_IN)
    return position, block.label, ("team", "user", "project", "agent").index(block.scope.kind)


def edited(current: str, action: Edit, text: str, old_text: str | None) -> str:
    if action == "set":
        return text
    if action == "append":
        return f"{current}\n{text}" if current and text else current or text
    if not old_text:
        raise InvalidInput("old_text is required to replace; give the exact text to change")
    first = current.find(old_text)
    if first < 0:
        raise InvalidInput("old_text is not in the block; view the block and copy it exactly")
    if current.find(old_text, first + 1) >= 0:
        raise InvalidInput("old_text matches more than once; add the text around it")
    return current.replace(old_text, text)
