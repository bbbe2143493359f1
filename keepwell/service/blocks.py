"""Viewing and editing core blocks."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import AfterValidator

from keepwell.domain import Access, Block, InvalidInput, Refused, ScopeKind, new_id
from keepwell.policies import blocks as rules
from keepwell.policies import framing
from keepwell.policies.access import destination, project_name, require_shareable
from keepwell.retrieval.budget import pack, tokens
from keepwell.service import arguments
from keepwell.service.arguments import Name, Request
from keepwell.service.core import Service
from keepwell.service.gate import Gate, require_capture
from keepwell.service.pause import only_removes, require_unpaused
from keepwell.service.results import Data, Result, RevisionView, optional, stamp
from keepwell.storage.database import Store

BUDGET = 4_000
SHOWN_VERSIONS = 5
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


class BlockView(Data):
    label: str
    text: str
    limit: int
    version: int
    scope: ScopeKind
    read_only: bool
    id: str | None = optional()
    updated_at: str | None = optional()
    history: list[RevisionView] | None = optional()

    def line(self) -> str:
        details = [f"block {self.label}", f"{self.scope} scope", f"version {self.version}"]
        details += [f"limit {self.limit}", *(["read-only"] if self.read_only else [])]
        if not (self.id and self.updated_at):
            return f"{framing.NOTE}{', '.join(details)}: empty"
        earlier = (
            framing.line(self.id, old.replaced_at, ["text until then"], old.content)
            for old in self.history or ()
        )
        return "\n".join([framing.line(self.id, self.updated_at, details, self.text), *earlier])

    def cost(self) -> int:
        return tokens(self.model_dump_json())


class BlockList(Result):
    blocks: list[BlockView]
    redacted: list[str] | None = optional()

    def lines(self) -> list[str]:
        redacted = [f"{framing.NOTE}Redacted: {', '.join(self.redacted)}."] if self.redacted else []
        return [framing.HEADER, *(block.line() for block in self.blocks), *redacted]


def core(service: Service, access: Access, request: Core, *, by_person: bool = False) -> BlockList:
    if request.action == "view":
        if request.text:
            raise InvalidInput(
                'action is "view"; to store the text use "set", "append" or "replace"'
            )
        return _view(service, access, request)
    if request.label is None or request.text is None:
        raise InvalidInput(f"label and text are required to {request.action}")
    if _policy(service, request.label).read_only and not by_person:
        raise Refused(
            f"the {request.label} block is read-only; the user edits it with `keepwell core`"
        )
    with service.write(access) as store:
        if not by_person:
            require_unpaused(store)
        block, redacted = edit_block(service, store, request, by_person=by_person)
        return BlockList(blocks=[_shown(service, store, block, request.history)], redacted=redacted)


def edit_block(
    service: Service,
    store: Store,
    request: Core,
    limit: int | None = None,
    *,
    by_person: bool = False,
) -> tuple[Block, list[str]]:
    """Reads and writes under one lock, so that two agents' edits both count."""
    assert request.label and request.action != "view"
    before = _find(store, request.label, request.scope, quoted=request.action == "replace")
    if request.version not in (None, before.version):
        raise InvalidInput(
            f"version {request.version} is stale, as the {before.scope.kind} block is at "
            f"{before.version}; view it and make the edit again, or name another `scope`"
        )
    # The whole text is screened, since a secret or an instruction can be put together in parts.
    gate = Gate(service.settings, "assistant")
    gate.name(request.label.replace("_", " "))
    if Gate(service.settings, "assistant").name(request.label) != request.label:
        raise InvalidInput("label looks like a secret; use a name such as active_context")
    added = framing.unframe(request.text or "").text
    if not added and (request.text or "").strip():
        raise InvalidInput("text is Keepwell's own output; give only what stands in the quotes")
    text = gate.content(rules.edited(before.text, request.action, added, request.old_text))
    if gate.held:
        raise Refused(f"text: the block is unchanged, since it would be held ({gate.held})")
    require_shareable(before.scope, gate.sensitive, service.settings.team)
    if text == before.text:
        return before, gate.redacted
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
    allowed = rules.limit_of(block, service.settings.blocks)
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
    store.controls.audit("share" if block.scope.kind == "team" else "write", [block.id])
    return block, gate.redacted


def _view(service: Service, access: Access, request: Core) -> BlockList:
    with service.read(access) as store:
        stored = [
            block for block in store.blocks.all() if request.scope in (None, block.scope.kind)
        ]
        labels = [request.label] if request.label else rules.BUILT_IN if not request.scope else ()
        missing = [label for label in labels if all(block.label != label for block in stored)]
        blocks = [block for block in stored if request.label in (None, block.label)]
        blocks += [_find(store, label, request.scope) for label in missing if access.writable]
        ordered = sorted(blocks, key=rules.briefing_order)
        views = [_shown(service, store, block, request.history) for block in ordered]
    if not request.label:
        views, _ = pack(views, BUDGET, BlockView.cost, lambda view: None)
    service.audit_read(access, [view.id for view in views if view.id])
    left = ", ".join(block.label for block in ordered[len(views) :])
    return BlockList(blocks=views, notice=f"View these by label: {left}." if left else None)


def _find(store: Store, label: str, kind: ScopeKind | None, *, quoted: bool = False) -> Block:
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


def is_read_only(service: Service, block: Block) -> bool:
    return _policy(service, block.label).read_only


def _policy(service: Service, label: str) -> rules.BlockPolicy:
    return service.settings.blocks.get(label, rules.BlockPolicy())


def _shown(service: Service, store: Store, block: Block, history: bool) -> BlockView:
    zone = service.settings.zone
    earlier = list(store.blocks.history(block).values()) if history and block.version else []
    return BlockView(
        label=block.label,
        text=block.text,
        limit=rules.limit_of(block, service.settings.blocks),
        version=block.version,
        scope=block.scope.kind,
        read_only=is_read_only(service, block),
        id=block.id if block.version else None,
        updated_at=stamp(block.updated_at, zone) if block.version else None,
        history=[
            RevisionView(content=old.content, replaced_at=stamp(old.replaced_at, zone))
            for old in earlier[-SHOWN_VERSIONS:]
        ],
    )
