"""Editing a core block, for the tool, the dashboard and imports."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import AfterValidator

from keepwell.domain import Block, InvalidInput, Outdated, Refused, ScopeKind, new_id
from keepwell.policies import blocks as rules
from keepwell.policies.access import destination, project_name
from keepwell.service import arguments
from keepwell.service.arguments import Name, Request
from keepwell.service.write.pause import only_removes, require_capture
from keepwell.service.write.screening import Screen
from keepwell.settings import Settings
from keepwell.storage.database import Store
from keepwell.text import framing

Text = Annotated[str, arguments.text(rules.MAX_LIMIT, blank=True)]


def _label(typed: str) -> str:
    if label := project_name(typed).replace("-", "_"):
        return label
    raise ValueError("needs a letter or a digit; use a name such as active_context")


class Core(Request):
    label: Annotated[Name, AfterValidator(_label)] | None = None
    """persona (how you should act), user, active_context (work in hand) or your own."""
    action: Literal["view", "set", "append", "replace"] = "view"
    text: Text | None = None
    old_text: Text | None = None
    """For replace; must match exactly once."""
    scope: ScopeKind | None = None
    version: int | None = None
    """The version you last saw. Give it with set, so as not to undo another agent's edit."""
    history: bool = False

    @classmethod
    def _needed(cls, given: Mapping[str, Any]) -> set[str]:
        """An edit can't do without its text, so there "None" is what the block is to say."""
        action = given.get("action")
        if action == "replace":
            return {"text", "old_text"}
        return {"text"} if action in ("set", "append") else set()


def edit_block(
    settings: Settings,
    store: Store,
    request: Core,
    limit: int | None = None,
    *,
    by_person: bool = False,
) -> tuple[Block, list[str]]:
    """Reads and writes under one lock, so that two agents' edits both count."""
    assert request.label and request.action != "view"
    before = find_block(store, request.label, request.scope, quoted=request.action == "replace")
    if request.version not in (None, before.version):
        raise Outdated(
            f"version {request.version} is stale, as the {before.scope.kind} block is at "
            f"{before.version}; view it and make the edit again, or name another `scope`"
        )
    # The whole text is screened, since a secret or an instruction can be put together in parts.
    screen = Screen(settings, "assistant", before.scope.kind)
    screen.name(request.label.replace("_", " "))
    if Screen(settings, "assistant").name(request.label) != request.label:
        raise InvalidInput("label looks like a secret; use a name such as active_context")
    added = framing.unframe(request.text or "").text
    if not added and (request.text or "").strip():
        raise InvalidInput("text is Keepwell's own output; give only what stands in the quotes")
    text = screen.content(rules.edited(before.text, request.action, added, request.old_text))
    if screen.held:
        raise Refused(f"text: the block is unchanged, since it would be held ({screen.held})")
    if text == before.text:
        return before, screen.redacted
    if text and not (by_person and only_removes(before.text, text)):
        require_capture(store)
    block = replace(
        before,
        text=text,
        version=before.version + 1,
        updated_at=store.now,
        agent=store.access.agent,
        limit=limit or before.limit,
    )
    allowed = rules.limit_of(block, settings.blocks)
    if len(text) > max(allowed, len(before.text)):
        raise InvalidInput(
            f"text: the block would have {len(text):,} characters and its limit is {allowed:,}; "
            "shorten it, or remember the details as memories"
        )
    if (
        not before.version
        and sum(b.scope == block.scope for b in store.blocks.all()) >= rules.MAX_BLOCKS
    ):
        raise InvalidInput(
            f"label: a scope holds at most {rules.MAX_BLOCKS} blocks; forget one by id"
        )
    store.blocks.save(block, before if before.version else None)
    store.controls.audit_write(block.scope, [block.id])
    return block, screen.redacted


def find_block(store: Store, label: str, kind: ScopeKind | None, *, quoted: bool = False) -> Block:
    """The narrowest block with the label, else an empty one. A team's must be asked for.

    So must the user's, from inside a project, unless it is personal or the edit has `quoted` it:
    every other project would see the text.
    """
    kinds: list[ScopeKind] = [kind] if kind else ["project", "agent"]
    if not kind and (quoted or label in rules.PERSONAL or not store.access.project):
        kinds.append("user")
    if found := [b for b in store.blocks.all() if b.label == label and b.scope.kind in kinds]:
        return max(found, key=rules.briefing_order)
    scope = destination(store.access, kind, personal=label in rules.PERSONAL)
    return Block(new_id("b"), scope, label, "", 0, store.now, store.access.agent)


def is_read_only(settings: Settings, block: Block) -> bool:
    return block_policy(settings, block.label).read_only


def block_policy(settings: Settings, label: str) -> rules.BlockPolicy:
    return settings.blocks.get(label, rules.BlockPolicy())
