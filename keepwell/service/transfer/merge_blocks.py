"""Merging an export's blocks. The newer text wins, and the other stays in the history."""

from dataclasses import replace
from functools import partial

from keepwell.domain import Block, InvalidInput, Refused, Revision
from keepwell.importers.records import Origin
from keepwell.policies.access import project_name
from keepwell.policies.blocks import MAX_BLOCKS
from keepwell.service.forgetting.marks import block_mark, id_mark
from keepwell.service.transfer.id_mapping import IdMapping
from keepwell.service.transfer.lines import BlockLine
from keepwell.service.transfer.run import MEMORY_COST, Run
from keepwell.service.write.screening import Screen
from keepwell.storage.database import Store


class BlockMerge:
    def __init__(self, run: Run, mapping: IdMapping) -> None:
        self._run = run
        self._mapping = mapping

    def add(self, origin: Origin, line: BlockLine) -> None:
        run, mapping = self._run, self._mapping
        if run.options.source == "external":
            raise Refused("a block is in every briefing, so none is taken from an external source")
        mapping.require_past(line.updated_at)
        scope, agent = mapping.scope(line.scope), mapping.agent(line.agent)
        screen = Screen(run.settings, "assistant", scope.kind)
        screen.name(line.label.replace("_", " "))
        label = line.label
        if run.has_secret(label):
            raise InvalidInput("label: it looks like a secret; use a name such as active_context")
        if project_name(label) != label:
            raise InvalidInput("label: use lower-case letters and digits, as in active_context")
        text = screen.content(line.text)
        history = {
            old.version: Revision(
                screen.content(old.text), old.replaced_at, mapping.agent(old.agent)
            )
            for old in line.history
            if old.version < line.version
        }
        if screen.held:
            raise Refused(f"the block would be held ({screen.held}), and blocks can't be")
        block = Block(line.id, scope, label, text, line.version, line.updated_at, agent, line.limit)
        step = partial(self._merge, origin, line, block, history, screen.redacted)
        run.add(mapping.access, step, MEMORY_COST + len(history))

    def _merge(
        self,
        origin: Origin,
        line: BlockLine,
        block: Block,
        history: dict[int, Revision],
        redacted: list[str],
        store: Store,
    ) -> None:
        run, ids = self._run, (block.id, self._mapping.alias(block.id))
        blocks = store.blocks.all()
        neighbours = [other for other in blocks if other.scope == block.scope]
        local = next((other for other in blocks if other.id in ids), None)
        if local is None and run.is_forgotten(store, *map(id_mark, ids)):
            run.tally.left_forgotten(origin)
            return
        local = local or next((other for other in neighbours if other.label == block.label), None)
        around = self._mapping.around(block.scope)

        def forgotten(text: str) -> bool:
            return bool(text) and run.is_forgotten(store, block_mark(text), among=around)

        # A block that began on both sides was forgotten under the id that it had here.
        if not (local and local.text == block.text) and forgotten(block.text):
            run.tally.left_forgotten(origin)
            return
        scrubbed = run.scrubber(store, block.scope, around)
        block = replace(block, text=scrubbed(block.text))
        with run.skipping(origin):
            if local is None:
                if len(neighbours) >= MAX_BLOCKS:
                    raise Refused(f"a scope holds at most {MAX_BLOCKS} blocks; forget one by id")
                while store.transfer.container_taken(block.id):
                    block = replace(block, id=self._mapping.alias(block.id))
                run.stored(origin, block)
            elif not _gives_way(store, local, block, line, same=local.id in ids):
                run.tally.counts["known"] += 1
                return
            else:
                version = max(local.version + 1, block.version)
                block = replace(
                    block, id=local.id, scope=local.scope, label=local.label, version=version
                )
                run.tally.counts["updated"] += 1
            store.blocks.save(block, local)
            for version, old in history.items():
                if (not local or version > local.version) and not forgotten(old.content):
                    old = replace(old, content=scrubbed(old.content))
                    store.blocks.add_revision(block, version, old)
            store.controls.audit_write(block.scope, [block.id])
            run.tally.screened(origin, redacted, None)


def _gives_way(store: Store, local: Block, block: Block, line: BlockLine, *, same: bool) -> bool:
    """Raises where the export's text is left out and the store has never had it."""
    if local.text == block.text:
        return False
    if local.scope.shared and local.scope != block.scope:
        if block.updated_at > local.updated_at:
            raise Refused("it is shared here, so the change was left out; use `keepwell core`")
        return False
    # A private copy of a team's block must not displace the person's own.
    displaces = not same and line.scope.kind != local.scope.kind
    if block.updated_at > local.updated_at and not displaces:
        return True
    if block.updated_at == local.updated_at and same:  # `forget` rewrites a block in place
        return False
    if all(old.content != block.text for old in store.blocks.history(local).values()):
        raise Refused(f"your block {local.label} was left as it is, since it is newer or your own")
    return False
