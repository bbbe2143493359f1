"""Importing other tools' blocks."""

from functools import partial

from keepwell.domain import Access, InvalidInput, Refused
from keepwell.importers.records import ImportedBlock, Origin
from keepwell.policies import blocks as block_rules
from keepwell.policies.access import destination
from keepwell.policies.safety.redaction import redact
from keepwell.service.forgetting.marks import block_mark
from keepwell.service.transfer.run import MEMORY_COST, Run
from keepwell.service.write.blocks import Core, edit_block
from keepwell.storage.database import Store


def add_block(run: Run, access: Access, record: ImportedBlock) -> None:
    if run.options.source == "external":
        raise Refused("a block is in every briefing, so none is taken from an external source")
    request = Core.parse(
        {"label": record.label, "action": "set", "text": record.text, "scope": run.options.scope}
    )
    limit = min(max(record.limit or 0, len(record.text)), block_rules.MAX_LIMIT)
    if not record.limit and limit <= block_rules.DEFAULT_LIMIT:
        limit = 0
    run.add(access, partial(_store_block, run, record.origin, request, limit or None), MEMORY_COST)


def _store_block(run: Run, origin: Origin, request: Core, limit: int | None, store: Store) -> None:
    kinds = (request.scope,) if request.scope else ("user", "project", "agent")
    with run.skipping(origin):
        text = redact(request.text or "", run.settings.redaction).text
        scrub = run.scrubber(store, destination(store.access, request.scope))
        for block in store.blocks.all():
            if block.label == request.label and block.scope.kind in kinds:
                earlier = (old.content for old in store.blocks.history(block).values())
                if scrub(text) not in (block.text, *earlier):
                    raise Refused(
                        f"you already have a block {block.label}, which was left as it is"
                    )
                run.tally.counts["known"] += 1
                return
        if run.is_forgotten(store, block_mark(text)):
            run.tally.left_forgotten(origin)
            return
        scrubbed = request.model_copy(update={"text": scrub(request.text or "")})
        block, redacted = edit_block(run.service.settings, store, scrubbed, limit)
        if not block.version:
            raise InvalidInput("the block has nothing in it to keep")
        run.stored(origin, block)
        run.tally.screened(origin, redacted, None)
