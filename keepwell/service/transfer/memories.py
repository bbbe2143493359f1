"""Importing other tools' memories and documents."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from keepwell.domain import Access, InvalidInput, Memory, new_id
from keepwell.importers.records import ImportedMemory
from keepwell.language.entities import parse_relation
from keepwell.policies.access import destination
from keepwell.policies.safety.redaction import redact
from keepwell.service.forgetting.applying import scrub_memory
from keepwell.service.forgetting.marks import body_mark, fact_marks
from keepwell.service.transfer import claims
from keepwell.service.transfer.conventions import kind_of
from keepwell.service.transfer.run import MEMORY_COST, Run, fingerprint
from keepwell.service.write import placing
from keepwell.service.write.admission import admit, plan
from keepwell.service.write.drafting import Draft, Remember, draft
from keepwell.service.write.indexing import embed_backlog, index
from keepwell.service.write.judging import judge_in_order
from keepwell.service.write.labelling import as_told, of_someone_else
from keepwell.storage.database import Store
from keepwell.text import framing
from keepwell.text.phrases import PLACEHOLDER, wording
from keepwell.text.sentences import sentence_texts

Then = Callable[[Store, Memory], None]


@dataclass(frozen=True, slots=True)
class Incoming:
    access: Access
    record: ImportedMemory
    content: str
    said: str
    """Once redacted. Only this is hashed, or a hash could confirm a guess at a password."""
    foreign: bool
    """It is from a repository, where anyone may have written it."""
    receipt: str
    """Recognises the record later, however its memory is reworded, moved or superseded."""
    in_scope: str
    """The same record, sent to a scope by name: that may be a second copy on purpose."""
    document: str | None
    peers: str

    @property
    def dated(self) -> bool:
        """Whether it can take its place in time."""
        return bool(self.record.at) and self.record.ordered and not self.record.document


class Memories:
    def __init__(self, run: Run, folder: Path | None) -> None:
        """`folder` tells this import's documents from others of the same name."""
        self._run = run
        self._folder = folder or Path()
        self._dated: list[tuple[Access, str]] = []
        self._ids: list[str] = []
        self._rehearsed: set[tuple[Access, str]] = set()

    def prepare(
        self, access: Access, record: ImportedMemory, file: str, *, foreign: bool
    ) -> Incoming:
        content = framing.unframe(record.content).text
        if not content.strip():
            raise InvalidInput("it is Keepwell's own output")
        said, scope = redact(content, self._run.settings.redaction).text, self._run.options.scope
        document = None
        if record.document:
            name = (self._folder / record.origin.file, *record.tags[:1])
            document = fingerprint(destination(access, scope).kind, *name)
        at = record.at.timestamp() if record.at and record.ordered and not document else None
        mark = fingerprint(document, " ".join(said.split()), at, *sorted(record.paths))
        in_scope = fingerprint(mark, scope) if scope else mark
        peers = peers_mark(file, at)
        return Incoming(access, record, content, said, foreign, mark, in_scope, document, peers)

    def add(
        self,
        item: Incoming,
        then: Then | None = None,
        *,
        news: bool = False,
        moved: Memory | None = None,
    ) -> None:
        """`then` is given the item's memory, new or not, unless the item stays out.

        `news` is stored even if the same has ended before. `moved` is to be reworded as the item.
        """
        run, record = self._run, item.record
        if not then:  # what is known is passed over unscreened, so that an import resumes quickly
            with run.service.read(item.access) as store:
                if self._holder(store, item, news=False):
                    run.tally.counts["known"] += 1
                    return
        from_repository = item.foreign and run.options.source != "external"
        drafted = draft(
            run.service,
            item.access,
            self._request(item),
            stated_at=record.at,
            # Labelling it takes one of its two vectors anyway.
            embed=not (record.document or run.options.dry_run or run.options.no_embed),
            verbatim=record.document,
            source="repository" if from_repository else None,
        )
        # Without a date it may be older news than what it contradicts, so `review` gets to ask.
        supersedes = item.dated and not item.foreign
        memory = replace(drafted.memory, id=self._next_id())
        names = {*record.subject.casefold().split()}
        if names and names.isdisjoint({"user", "me", run.caller.user.casefold()}):
            memory = of_someone_else(memory)
        drafted = replace(drafted, memory=memory, supersedes=supersedes)
        step = partial(self._store, item, drafted, then, news, moved)
        run.add(item.access, step, MEMORY_COST, len(item.content))

    def finish(self) -> None:
        """Retires what dated memories outdate."""
        self._run.commit()
        service = self._run.service
        encoder = service.encoder.get() if self._dated and service.understanding.ready else None
        if not encoder:
            return  # their jobs do it later
        for access in {access for access, _ in self._dated}:
            while embed_backlog(service, access, encoder, ["memory"], 256):
                continue
        for access, run in groupby(self._dated, itemgetter(0)):
            placements = judge_in_order(service, access, [id for _, id in run], may_retire=True)
            for placement in filter(None, placements):
                ended = len(placement.closed) + bool(placement.memory.valid_to)
                self._run.tally.counts["superseded"] += ended

    def _next_id(self) -> str:
        """What is committed together is listed by id, which thus keeps the order of the file."""
        self._ids = self._ids or sorted((new_id("m") for _ in range(500)), reverse=True)
        return self._ids.pop()

    def _holder(self, store: Store, item: Incoming, *, news: bool) -> Memory | None:
        """The memory that the record became at an earlier import."""
        scope = self._run.options.scope
        ids = store.transfer.holders("record", [item.in_scope])
        if scope and not ids:
            copies = store.items.get(store.transfer.holders("record", [item.receipt]))
            ids = [id for id, copy in copies.items() if copy.scope.kind == scope]
        found = (
            one
            for one in store.items.get(ids).values()
            if isinstance(one, Memory)
            and not (news and one.valid_to)
            and not (item.foreign and one.scope.kind == "user")
        )
        return min(claims.undropped(store, found), key=lambda one: bool(one.valid_to), default=None)

    def _request(self, item: Incoming) -> Remember:
        options, record = self._run.options, item.record
        if record.expires_at and record.expires_at <= (record.at or self._run.service.clock()):
            raise InvalidInput("it has expired, and has no earlier date from which it held")
        kind = record.kind
        if record.instructs and not kind:
            kind = kind_of(self._run.service.understanding, item.said, record.headings)
        local = record.document or record.local or item.foreign
        return Remember.parse(
            {
                "content": item.content,
                "kind": kind,
                "scope": destination(item.access, options.scope).kind if local else options.scope,
                "tags": list(record.tags),
                "paths": list(record.paths),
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
        self,
        item: Incoming,
        drafted: Draft,
        then: Then | None,
        news: bool,
        moved: Memory | None,
        store: Store,
    ) -> None:
        run, record = self._run, item.record
        memory = self._holder(store, item, news=news)  # it may be from this batch
        memory = None if memory and moved and memory.id == moved.id else memory
        if memory or (store.access, item.receipt) in self._rehearsed:
            run.tally.counts["known"] += 1
            untouched = memory and memory.updated_at == memory.recorded_at and record.instructs
            if memory and untouched and drafted.memory.kind == "procedure" != memory.kind:
                # Version 0.1.0 took most rules for facts.
                placing.save(store, run.settings.decay.applied(replace(memory, kind="procedure")))
        else:
            with run.skipping(record.origin):
                memory = self._first_met(store, item, drafted, news, moved)
        if memory and then and memory.scope in store.access.writable:
            then(store, memory)

    def _first_met(
        self, store: Store, item: Incoming, drafted: Draft, news: bool, moved: Memory | None
    ) -> Memory | None:
        run, record = self._run, item.record
        whole, drafted = drafted.memory, self._scrubbed(store, drafted)
        scrubbed = drafted.memory is not whole
        emptied = scrubbed and _is_a_remnant(record, whole, drafted.memory)
        if emptied or self._was_forgotten(store, record, whole):
            run.tally.left_forgotten(record.origin)
            return None
        if scrubbed:
            run.tally.note("remark", record.origin, "a part that you had forgotten stays out")
        if item.foreign and self._is_the_teams(store, drafted.memory):
            run.tally.counts["known"] += 1
            return None
        memory = (
            (moved and self._reword(store, moved, drafted))
            or (None if news else self._twin(store, item, drafted))
            or self._admit(store, record, drafted)
        )
        store.transfer.add_receipts(memory, "record", {item.receipt, item.in_scope})
        store.transfer.add_receipts(memory, "peers", [item.peers])
        if item.document:
            store.transfer.add_receipts(memory, "document", [item.document])
            store.jobs.claim("compare", memory.id)
        if run.options.dry_run:
            self._rehearsed.add((store.access, item.receipt))
        return memory

    def _is_the_teams(self, store: Store, memory: Memory) -> bool:
        """A shared section has the rules of a team's server too."""
        teams = (one for one in store.access.readable if one.shared and one != memory.scope)
        twins = (twin for team in teams for twin in store.items.twins(team, memory.content))
        return any(twin.status == "active" for twin in twins)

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

    def _twin(self, store: Store, item: Incoming, drafted: Draft) -> Memory | None:
        """An undated copy of what has ended is no news that it holds again."""
        if item.dated or item.document:
            return None
        same = store.items.twins(drafted.memory.scope, drafted.memory.content)
        twins = claims.undropped(store, same)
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

    def _reword(self, store: Store, old: Memory, drafted: Draft) -> Memory | None:
        """None if the memory isn't the file's alone to change."""
        new = drafted.memory
        current = store.items.get([old.id]).get(old.id)
        if current != old or old.held or new.held or len(claims.claimants(store, old)) > 1:
            return None
        if new.content != old.content and old.updated_at != old.recorded_at:
            # Only its heading is news, and the person may have set the rest.
            paths, ends = new.paths or old.paths, new.expires_at or old.expires_at
            new = replace(new, kind=old.kind, paths=paths, expires_at=ends)
        given = ("content", "dates", "kind", "paths", "labels", "sensitive", "expires_at")
        memory = as_told(replace(old, **{name: getattr(new, name) for name in given}))
        if memory.content != old.content:
            store.item_writes.add_revision(old)
        records = store.transfer.receipts("record", [old.id])[old.id]
        store.transfer.drop_receipts(old, records)
        store.links.unpair(old)
        store.passages.remove(old)
        memory = placing.save(store, self._run.settings.decay.applied(memory))
        index(store, memory, drafted.features)
        store.jobs.add("compare", memory)
        store.controls.audit("update", [memory.id])
        return memory


def _is_a_remnant(record: ImportedMemory, whole: Memory, scrubbed: Memory) -> bool:
    """Whether too little is left to mean anything, as in "[forgotten], please"."""
    before, after = (one.content.removeprefix(record.headings) for one in (whole, scrubbed))
    intact = any(wording(one) and one in after for one in sentence_texts(before))
    return not intact and 2 * len(wording(after.replace(PLACEHOLDER, ""))) < len(wording(before))


def peers_mark(file: str, at: float | None = None) -> str:
    """What one file says is true together, unless its dates say that one thing came later."""
    return fingerprint(file, at)
