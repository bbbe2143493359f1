"""Importing other tools' memories, documents and blocks."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from keepwell.domain import Access, InvalidInput, Memory, Refused
from keepwell.importers.records import ImportedBlock, ImportedMemory, Origin
from keepwell.language.entities import parse_relation
from keepwell.policies import blocks as block_rules
from keepwell.policies.access import destination
from keepwell.policies.safety.redaction import redact
from keepwell.service.forgetting.applying import scrub_memory
from keepwell.service.forgetting.marks import block_mark, body_mark, fact_marks
from keepwell.service.transfer.run import MEMORY_COST, Run, fingerprint
from keepwell.service.write import placing
from keepwell.service.write.admission import admit, plan
from keepwell.service.write.blocks import Core, edit_block
from keepwell.service.write.drafting import Draft, Remember, draft
from keepwell.service.write.indexing import embed_backlog
from keepwell.service.write.judging import judge_stored
from keepwell.storage.database import Store
from keepwell.text import framing
from keepwell.text.phrases import PLACEHOLDER, wording


@dataclass(frozen=True, slots=True)
class _Receipt:
    """Recognises a record later, however its memory is reworded, moved or superseded."""

    record: str
    in_scope: str
    """The same record, sent to a scope by name: that may be a second copy on purpose."""
    document: str | None


class Memories:
    def __init__(self, run: Run, folder: Path | None) -> None:
        """`folder` tells this import's documents from others of the same name."""
        self._run = run
        self._folder = folder or Path()
        self._sections: dict[tuple[Access, str], set[str]] = defaultdict(set)
        self._dated: list[tuple[Access, str]] = []
        self._rehearsed: set[tuple[Access, str]] = set()

    def add(self, access: Access, record: ImportedMemory) -> None:
        run = self._run
        content = framing.unframe(record.content).text
        if not content.strip():
            raise InvalidInput("it is Keepwell's own output")
        receipt = self._receipt(access, record, content)
        with run.service.read(access) as store:
            if self._is_known(store, receipt):
                return
        request = self._request(access, record, content)
        drafted = draft(
            run.service,
            access,
            request,
            stated_at=record.at,
            embed=False,
            verbatim=record.document,
        )
        # Without a date it may be older news than what it contradicts, so `review` gets to ask.
        drafted = replace(
            drafted, supersedes=bool(record.at) and record.ordered and not record.document
        )
        step = partial(self._store, record, receipt, drafted)
        run.add(access, step, MEMORY_COST, len(content))

    def finish(self) -> None:
        """Retires what dated memories outdate, and the sections that documents no longer have."""
        self._run.commit()
        service = self._run.service
        encoder = service.encoder.get() if self._dated and service.understanding.ready else None
        for access in {access for access, _ in self._dated}:
            while encoder and embed_backlog(service, access, encoder, ["memory"], 256):
                continue
        for access, id in self._dated if encoder else ():  # otherwise their jobs do it later
            if placement := judge_stored(self._run.service, access, id, may_retire=True):
                ended = len(placement.closed) + bool(placement.memory.valid_to)
                self._run.tally.counts["superseded"] += ended
        for (access, document), current in self._sections.items():
            self._run.add(access, partial(self._retire, document, current), MEMORY_COST)
        self._run.commit()

    def _receipt(self, access: Access, record: ImportedMemory, content: str) -> _Receipt:
        # Hashed once redacted, or the hash could confirm a guess at a password.
        said = redact(content, self._run.settings.redaction).text
        scope = self._run.options.scope
        document = None
        if record.document:
            where = destination(access, scope)
            name = (self._folder / record.origin.file, *record.tags[:1])
            document = fingerprint(where.kind, *name)
        at = record.at.timestamp() if record.at and record.ordered and not document else None
        mark = fingerprint(document, " ".join(said.split()), at)
        return _Receipt(mark, fingerprint(mark, scope) if scope else mark, document)

    def _is_known(self, store: Store, receipt: _Receipt) -> bool:
        scope = self._run.options.scope
        ids = store.transfer.holders("record", [receipt.in_scope])
        if scope and not ids:
            copies = store.items.get(store.transfer.holders("record", [receipt.record]))
            ids = [id for id, copy in copies.items() if copy.scope.kind == scope]
        if not ids and (store.access, receipt.record) not in self._rehearsed:
            return False
        self._run.tally.counts["known"] += 1
        if receipt.document:
            self._sections[store.access, receipt.document].update(ids)
        return True

    def _request(self, access: Access, record: ImportedMemory, content: str) -> Remember:
        options = self._run.options
        if record.expires_at and record.expires_at <= (record.at or self._run.service.clock()):
            raise InvalidInput("it has expired, and has no earlier date from which it held")
        local = record.document or record.local
        scope = destination(access, options.scope).kind if local else options.scope
        return Remember.parse(
            {
                "content": content,
                "kind": record.kind,
                "scope": scope,
                "tags": list(record.tags),
                "expires_at": record.expires_at and record.expires_at.isoformat(),
                "source": options.source or record.source,
                "relations": self._relations(record),
            }
        )

    def _relations(self, record: ImportedMemory) -> list[str]:
        usable = []
        for relation in record.relations[:64]:
            with suppress(InvalidInput):
                parse_relation(relation)
                usable.append(relation)
        if len(usable) < len(record.relations):
            self._run.tally.note("remark", record.origin, "a relation was left out of the graph")
        return usable

    def _store(
        self, record: ImportedMemory, receipt: _Receipt, drafted: Draft, store: Store
    ) -> None:
        run = self._run
        if self._is_known(store, receipt):  # from earlier in this batch, or from another process
            return
        if receipt.document:
            self._sections.setdefault((store.access, receipt.document), set())
        whole, drafted = drafted.memory, self._scrubbed(store, drafted)
        left = drafted.memory.content.removeprefix(record.headings).replace(PLACEHOLDER, "")
        emptied = drafted.memory is not whole and not wording(left)
        if emptied or self._was_forgotten(store, record, whole):
            run.tally.left_forgotten(record.origin)
            return
        with run.skipping(record.origin):
            memory = self._twin(store, record, drafted) or self._admit(store, record, drafted)
            store.transfer.add_receipts(memory, "record", {receipt.record, receipt.in_scope})
            if receipt.document:
                store.transfer.add_receipts(memory, "document", [receipt.document])
                store.jobs.claim("compare", memory.id)
                self._sections[store.access, receipt.document].add(memory.id)
            if run.options.dry_run:
                self._rehearsed.add((store.access, receipt.record))

    def _was_forgotten(self, store: Store, record: ImportedMemory, memory: Memory) -> bool:
        marks = [*fact_marks(memory.content)]
        if record.headings:
            body = memory.content.removeprefix(record.headings).lstrip(": \n")
            marks += [body_mark(body), *fact_marks(body)]
        return self._run.is_forgotten(store, *marks)

    def _scrubbed(self, store: Store, drafted: Draft) -> Draft:
        run, whole = self._run, drafted.memory
        scrub = run.scrubber(store, whole.scope)
        memory, features = scrub_memory(run.service, scrub, whole, drafted.features)
        if memory is whole:
            return drafted
        return replace(drafted, memory=memory, features=features, supersedes=False)

    def _twin(self, store: Store, record: ImportedMemory, drafted: Draft) -> Memory | None:
        """An undated copy of what has ended is no news that it holds again."""
        if (record.at and record.ordered) or record.document:
            return None
        twins = store.items.twins(drafted.memory.scope, drafted.memory.content)
        if twins and all(twin.status in ("superseded", "expired") for twin in twins):
            self._run.tally.counts["known"] += 1
            return twins[0]
        return None

    def _admit(self, store: Store, record: ImportedMemory, drafted: Draft) -> Memory:
        run = self._run
        placement = plan(store, run.settings.decay, drafted, None)
        memory = admit(store, drafted, placement)
        if memory.id == drafted.memory.id and drafted.supersedes and not run.options.dry_run:
            self._dated.append((store.access, memory.id))
        if memory.id == drafted.memory.id:
            run.stored(record.origin, memory)
            run.tally.screened(record.origin, drafted.redacted, memory.held)
        else:
            run.tally.counts["known"] += 1
        return memory

    def _retire(self, document: str, current: set[str], store: Store) -> None:
        ids = [id for id in store.transfer.holders("document", [document]) if id not in current]
        documents = store.transfer.receipts("document", ids)
        records = store.transfer.receipts("record", ids)
        for memory in store.items.get(ids).values():
            if not isinstance(memory, Memory) or memory.scope not in store.access.writable:
                continue
            if documents[memory.id] != [document]:  # another document has the same section
                store.transfer.drop_receipts(memory, [document])
                continue
            # Without its receipts, the section is new again should the document go back to it.
            store.transfer.drop_receipts(memory, [document, *records[memory.id]])
            if memory.valid_to is None:
                placing.retire(store, memory, store.now)
                self._run.tally.counts["superseded"] += 1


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
