"""Core blocks and their history."""

from collections.abc import Collection

import sqlalchemy as sa

from keepwell.domain import Block, Revision, Scope
from keepwell.storage import counters
from keepwell.storage import tables as t
from keepwell.storage.stores.projects import unused_name
from keepwell.storage.transaction import Condition, Transaction

_c, _r = t.block.c, t.block_revision.c
KEPT_VERSIONS = 100


class Blocks:
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._execute = tx.connection.execute

    def all(self) -> list[Block]:
        rows = self._execute(sa.select(t.block).where(self._tx.within(t.block)))
        return [
            Block(
                row.id,
                self._tx.scopes[row.scope_id],
                row.label,
                row.text,
                row.version,
                row.updated_at,
                row.agent,
                row.size_limit,
            )
            for row in rows
        ]

    def save(self, block: Block, before: Block | None) -> None:
        """Keeps `before` in the history."""
        scope_id = self._tx.writable(block.scope)
        values = {
            name: getattr(block, name)
            for name in ("label", "text", "version", "updated_at", "agent")
        }
        values["size_limit"] = block.limit
        if before is None:
            self._execute(t.block.insert().values(scope_id=scope_id, id=block.id, **values))
            return
        self._execute(t.block.update().where(self._is(block)).values(**values))
        self.add_revision(
            block, before.version, Revision(before.text, block.updated_at, before.agent)
        )
        self._execute(
            t.block_revision.delete().where(
                self._of(block), _r.version < block.version - KEPT_VERSIONS
            )
        )

    def add_revision(self, block: Block, version: int, revision: Revision) -> None:
        self._execute(
            t.block_revision.insert().values(
                scope_id=self._tx.writable(block.scope),
                block_id=block.id,
                version=version,
                replaced_at=revision.replaced_at,
                agent=revision.agent,
                text=revision.content,
            )
        )

    def history(self, block: Block) -> dict[int, Revision]:
        """By version, earliest first."""
        query = sa.select(_r.version, _r.text, _r.replaced_at, _r.agent).where(self._of(block))
        rows = self._execute(query.order_by(_r.version))
        return {row.version: Revision(row.text, row.replaced_at, row.agent) for row in rows}

    def rewrite(self, block: Block, version: int | None, text: str) -> None:
        """Changes an earlier version, or the present text, and keeps no trace of what it was."""
        if version is not None:
            self._tx.writable(block.scope)
            this = sa.and_(self._of(block), _r.version == version)
            self._execute(t.block_revision.update().where(this).values(text=text))
            return
        # A new version, so that an agent can't set the text that it saw before.
        values = {"text": text, "version": block.version + 1}
        self._execute(t.block.update().where(self._is(block)).values(**values))

    def erase(self, blocks: Collection[Block]) -> None:
        for block in blocks:
            self._execute(t.block.delete().where(self._is(block)))
            counters.note_erasure(self._tx.connection)

    def move_all(self, source: Scope, target: Scope) -> None:
        """A block whose label is taken in the target gets a suffix."""
        blocks = self.all()
        taken = {block.label for block in blocks if block.scope == target}
        for block in blocks:
            if block.scope == source:
                label = unused_name(block.label, taken)
                taken.add(label)
                moved = {"scope_id": self._tx.writable(target), "label": label}
                self._execute(t.block.update().where(self._is(block)).values(**moved))

    def _is(self, block: Block) -> Condition:
        return sa.and_(_c.scope_id == self._tx.writable(block.scope), _c.id == block.id)

    def _of(self, block: Block) -> Condition:
        return sa.and_(_r.scope_id == self._tx.ids[block.scope], _r.block_id == block.id)
