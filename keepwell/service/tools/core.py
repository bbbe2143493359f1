"""Viewing and editing core blocks."""

from keepwell.domain import Access, Block, InvalidInput, Refused, ScopeKind
from keepwell.policies import blocks as rules
from keepwell.service.results import Data, Result, RevisionView, optional, stamp
from keepwell.service.runtime import Service
from keepwell.service.write.blocks import Core, block_policy, edit_block, find_block, is_read_only
from keepwell.service.write.pause import require_unpaused
from keepwell.settings import Settings
from keepwell.storage.database import Store
from keepwell.text import framing
from keepwell.text.budget import pack, tokens

BUDGET = 4_000
SHOWN_VERSIONS = 5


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
    replaced: str | None = optional()
    """The text that a set with no version took the place of."""
    redacted: list[str] | None = optional()

    def lines(self) -> list[str]:
        redacted = [f"{framing.NOTE}Redacted: {', '.join(self.redacted)}."] if self.redacted else []
        replaced = [
            framing.line(block.id, block.updated_at, ["text until now"], self.replaced)
            for block in self.blocks
            if self.replaced and block.id and block.updated_at
        ]
        return [framing.HEADER, *(block.line() for block in self.blocks), *replaced, *redacted]


def core(service: Service, access: Access, request: Core, *, by_person: bool = False) -> BlockList:
    if request.action == "view":
        if request.text:
            raise InvalidInput(
                'action is "view"; to store the text use "set", "append" or "replace"'
            )
        return _view(service, access, request)
    if request.label is None or request.text is None:
        raise InvalidInput(f"label and text are required to {request.action}")
    if block_policy(service.settings, request.label).read_only and not by_person:
        raise Refused(
            f"the {request.label} block is read-only; the user edits it with `keepwell core`"
        )
    with service.write(access) as store:
        if not by_person:
            require_unpaused(store)
        before = find_block(store, request.label, request.scope, quoted=request.action == "replace")
        block, redacted = edit_block(service.settings, store, request, by_person=by_person)
        shown = _shown(service.settings, store, block, request.history)
    if request.action != "set" or request.version is not None or before.text in block.text:
        return BlockList(blocks=[shown], redacted=redacted)
    who = "the user" if before.source == "user" else "an assistant"
    return BlockList(
        blocks=[shown],
        replaced=before.text,
        redacted=redacted,
        notice=f"This replaced the text shown, last edited by {who}. Put back what should stay.",
    )


def _view(service: Service, access: Access, request: Core) -> BlockList:
    with service.read(access) as store:
        stored = [
            block for block in store.blocks.all() if request.scope in (None, block.scope.kind)
        ]
        labels = [request.label] if request.label else rules.BUILT_IN if not request.scope else ()
        missing = [label for label in labels if all(block.label != label for block in stored)]
        blocks = [block for block in stored if request.label in (None, block.label)]
        blocks += [find_block(store, label, request.scope) for label in missing if access.writable]
        ordered = sorted(blocks, key=rules.briefing_order)
        views = [_shown(service.settings, store, block, request.history) for block in ordered]
    if not request.label:
        views, _ = pack(views, BUDGET, BlockView.cost, lambda view: None)
    service.audit_read(access, [view.id for view in views if view.id])
    left = ", ".join(block.label for block in ordered[len(views) :])
    return BlockList(blocks=views, notice=f"View these by label: {left}." if left else None)


def _shown(settings: Settings, store: Store, block: Block, history: bool) -> BlockView:
    zone = settings.zone
    earlier = list(store.blocks.history(block).values()) if history and block.version else []
    return BlockView(
        label=block.label,
        text=block.text,
        limit=rules.limit_of(block, settings.blocks),
        version=block.version,
        scope=block.scope.kind,
        read_only=is_read_only(settings, block),
        id=block.id if block.version else None,
        updated_at=stamp(block.updated_at, zone) if block.version else None,
        history=[
            RevisionView(content=old.content, replaced_at=stamp(old.replaced_at, zone))
            for old in earlier[-SHOWN_VERSIONS:]
        ],
    )
