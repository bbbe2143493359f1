"""Merging an export's memories, and the links between them."""

import secrets
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from keepwell.domain import (
    MAX_TAGS,
    Entity,
    Memory,
    Relation,
    ResolvedDate,
    Revision,
    Scope,
    dates_in,
)
from keepwell.importers.records import Origin
from keepwell.language.classifier import READ
from keepwell.language.events import with_event
from keepwell.service.forgetting.applying import scrub_memory
from keepwell.service.forgetting.marks import fact_marks, id_mark
from keepwell.service.transfer.id_mapping import IdMapping
from keepwell.service.transfer.lines import Date, End, GivenRelation, LinkLine, MemoryLine
from keepwell.service.transfer.run import MEMORY_COST, Run, fingerprint
from keepwell.service.write import placing
from keepwell.service.write.drafting import screened, screened_relations
from keepwell.service.write.indexing import Features, describe, index, relate
from keepwell.service.write.labelling import labelled
from keepwell.service.write.related import memories
from keepwell.service.write.screening import Screen
from keepwell.storage.database import Store

MOST_VALUES_AT_ONCE = 2_000


@dataclass(frozen=True, slots=True)
class _Incoming:
    origin: Origin
    line: MemoryLine
    memory: Memory
    """Screened, but still with the export's ids."""
    history: list[Revision]
    features: Features
    redacted: list[str]


class MemoryMerge:
    def __init__(self, run: Run, mapping: IdMapping) -> None:
        self._run = run
        self._mapping = mapping
        self._values: list[_Incoming] = []
        self._replacing: dict[str, list[str]] = {}
        self._seen: set[str] = set()
        self._peers = secrets.token_hex(16)
        self._written: set[Scope] = set()

    def add(self, origin: Origin, line: MemoryLine) -> None:
        """A key's values are committed together, so that it never has two, or none, meanwhile."""
        incoming = self._screened(origin, line)
        last = self._values[-1].line if self._values else None
        together = last and line.key and (last.scope, last.key) == (line.scope, line.key)
        if not together or len(self._values) >= MOST_VALUES_AT_ONCE:
            self.flush()
        self._values.append(incoming)
        if line.replaces:
            self._replacing[line.id] = line.replaces

    def flush(self) -> None:
        values, self._values = self._values, []
        if values:
            size = sum(len(one.memory.content) for one in values)
            step = partial(self._merge_values, values)
            self._run.add(self._mapping.access, step, MEMORY_COST * len(values), size)

    def add_link(self, line: LinkLine, exported_at: datetime | None) -> None:
        self._run.add(self._mapping.access, partial(self._link, line, exported_at), MEMORY_COST / 2)

    def add_replacements(self) -> None:
        """After all memories, since a held one may name a later one that has a twin here."""
        for id, olds in self._replacing.items():
            self._run.add(self._mapping.access, partial(self._defer, id, olds), MEMORY_COST / 2)

    def finish(self) -> None:
        """A successor may have been skipped, or forgotten here."""
        if self._written:
            with self._run.write(self._mapping.access) as store:
                store.transfer.drop_missing_successors(self._written)

    def _screened(self, origin: Origin, line: MemoryLine) -> _Incoming:
        run, mapping = self._run, self._mapping
        mapping.require_past(line.recorded_at, line.updated_at)
        scope = mapping.scope(line.scope)
        screen = Screen(
            run.settings, mapping.source(line), scope.kind, run.service.understanding.is_harmless
        )
        screen.carry(line.sensitive)
        content, key, tags = screened(run.service, screen, line.content, line.key, line.tags)
        relations = screened_relations(screen, map(_relation, line.relations))
        sensitive = screen.sensitive
        history = []
        for old in line.history:
            earlier = screen.content(old.content, key)
            if earlier != old.content:  # a tag or relation may repeat what an edit took out
                tags, relations = screen.tags(tags), screened_relations(screen, relations)
            if earlier.strip():
                agent, dates = mapping.agent(old.agent), _dates(earlier, old.dates)
                history.append(Revision(earlier, old.replaced_at, agent, dates))
        as_given = {
            "id",
            "kind",
            "importance",
            "pinned",
            "constraint",
            "confidence",
            "confirmations",
        }
        as_given |= {
            "valid_from",
            "valid_to",
            "superseded_by",
            "expires_at",
            "happens_at",
            "happens_until",
        }
        as_given |= {"stated_at", "recorded_at", "updated_at", "confirmed_at"}
        memory = Memory(
            **line.model_dump(include=as_given),
            scope=scope,
            content=content,
            dates=_dates(content, line.dates),
            source=mapping.source(line),
            agent=mapping.agent(line.agent),
            key=key,
            tags=tags,
            paths=screen.labels(line.paths or ()),
            sensitive=sensitive,
            held=mapping.held(screen, line.held),
        )
        features = describe(run.service, memory, relations, embed=False)
        if line.documents:
            memory = replace(memory, labels=frozenset({READ}))
        else:
            memory = labelled(run.service.understanding, memory, screen)
            memory = memory if memory.happens_at else with_event(memory, run.settings.zone)
        return _Incoming(origin, line, memory, history, features, screen.redacted)

    def _merge_values(self, values: list[_Incoming], store: Store) -> None:
        written = [memory for one in values if (memory := self._merge(store, one))]
        for memory in written:
            self._written.add(memory.scope)
            if memory.key and not memory.held:
                self._keep_one_value(store, memory.id)
        if held := [memory.id for memory in written if memory.held]:
            store.controls.audit("hold", held)
        if stored := [memory for memory in written if not memory.held]:
            store.controls.audit_write(stored[0].scope, [memory.id for memory in stored])

    def _merge(self, store: Store, incoming: _Incoming) -> Memory | None:
        """Returns the memory if it was stored or changed."""
        run, line = self._run, incoming.line
        whole, incoming = incoming.memory, self._scrubbed(store, incoming)
        ids = self._mapping.ids(store, filter(None, (line.id, line.superseded_by)))
        id, alias = ids[line.id], self._mapping.alias(line.id)
        memory = replace(incoming.memory, id=id, superseded_by=ids.get(line.superseded_by or ""))
        local = store.items.get([id]).get(id)
        if not isinstance(local, Memory):
            if self._forgotten(
                store, replace(memory, content=whole.content), *map(id_mark, (id, line.id, alias))
            ):
                run.tally.left_forgotten(incoming.origin)
                return None
            local = self._twin(store, memory, line)
        self._seen.add(local.id if local else id)
        if local is None:
            memory = self._add(store, memory, incoming)
        elif memory.updated_at > local.updated_at and _may_change(store, local, memory.scope):
            if local.content != memory.content and self._forgotten(
                store, replace(memory, content=whole.content)
            ):
                run.tally.left_forgotten(incoming.origin)
                return None
            memory = self._update(store, local, memory, incoming)
        elif memory.updated_at > local.updated_at and _differs(local, memory):
            reason = "it is shared here, so the change was left out; use `keepwell update`"
            run.tally.note("skipped", incoming.origin, reason)
            return None
        else:
            run.tally.counts["known"] += 1
            return None
        store.transfer.add_receipts(memory, "record", line.records)
        store.transfer.add_receipts(memory, "document", line.documents)
        store.transfer.add_receipts(memory, "file", line.files or ())
        if not line.documents and (local is None or local.content != memory.content):
            # The export has the conflicts among its own memories, as links.
            store.transfer.add_receipts(memory, "peers", [self._peers])
            store.jobs.add("compare", memory)
        run.tally.screened(incoming.origin, incoming.redacted, memory.held)
        return memory

    def _scrubbed(self, store: Store, incoming: _Incoming) -> _Incoming:
        memory = incoming.memory
        scrub = self._run.scrubber(store, memory.scope, self._mapping.around(memory.scope))
        history = [
            replace(old, content=left, dates=dates_in(left, old.dates))
            for old in self._unforgotten(store, memory, incoming.history)
            for left in [scrub(old.content)]
        ]
        memory, features = scrub_memory(self._run.service, scrub, memory, incoming.features)
        return replace(incoming, memory=memory, features=features, history=history)

    def _forgotten(self, store: Store, memory: Memory, *marks: str) -> bool:
        among = self._mapping.around(memory.scope)
        run = self._run
        return run.is_forgotten(store, *marks) or run.is_forgotten(
            store, *fact_marks(memory.content), among=among
        )

    def _twin(self, store: Store, memory: Memory, line: MemoryLine) -> Memory | None:
        """The same thing, remembered separately on both sides. From now on they are one."""
        for twin in store.items.repeated_by(memory):
            same_time = twin.valid_from == memory.valid_from
            both_hold = twin.status == "active" and not (twin.valid_to or memory.valid_to)
            timeless = memory.kind != "episode" and memory.valid_from <= store.now
            if (
                twin.id not in self._seen
                and (twin.key, bool(twin.held)) == (memory.key, bool(memory.held))
                and (same_time or (both_hold and timeless and not memory.expires_at))
            ):
                store.transfer.add_receipts(twin, "record", [fingerprint(line.id), *line.records])
                return twin
        return None

    def _add(self, store: Store, memory: Memory, incoming: _Incoming) -> Memory:
        memory = self._run.settings.decay.applied(memory)
        store.item_writes.add(memory)
        store.transfer.add_revisions(memory, incoming.history)
        index(store, memory, incoming.features)
        self._run.stored(incoming.origin, memory)
        return memory

    def _update(self, store: Store, local: Memory, newer: Memory, incoming: _Incoming) -> Memory:
        """The wording that gives way stays in the history."""
        ours = store.items.history(local)
        theirs = incoming.history
        history = list(dict.fromkeys([*ours, *theirs]))
        if local.content not in (newer.content, *(old.content for old in theirs)):
            history.append(Revision(local.content, newer.updated_at, local.agent, local.dates))
        if local.id not in (incoming.line.id, self._mapping.alias(incoming.line.id)):  # twins
            tags = tuple(dict.fromkeys(newer.tags + local.tags))[:MAX_TAGS]
            newer = replace(newer, tags=tags, pinned=newer.pinned or local.pinned)
        if not (local.held or incoming.line.held) and local.content == newer.content:
            newer = replace(newer, held=None)  # the person has released it here
        if newer.scope.shared:
            newer = replace(newer, scope=local.scope)  # sharing is done on purpose, with `update`
        newer = self._run.settings.decay.applied(replace(newer, id=local.id))
        if newer.scope != local.scope:
            store.item_writes.move(local.scope, newer.scope, local.id)
        store.item_writes.save(newer)
        store.item_writes.drop_history(newer)
        store.transfer.add_revisions(newer, sorted(history, key=lambda old: old.replaced_at))
        features = incoming.features
        if (newer.content, newer.dates) == (local.content, local.dates):
            store.item_writes.save_labels(newer)
            relate(store, newer, features, store.graph.given(newer))
        else:
            store.links.unpair(newer)
            store.passages.remove(newer)
            index(store, newer, features)
        self._run.tally.counts["updated"] += 1
        return newer

    def _unforgotten(self, store: Store, memory: Memory, history: list[Revision]) -> list[Revision]:
        return [
            old
            for old in history
            if not self._forgotten(store, replace(memory, content=old.content))
        ]

    def _keep_one_value(self, store: Store, id: str) -> None:
        (memory,) = memories(store, "id", [id])
        placement = placing.place(store, memory)
        self._run.tally.counts["superseded"] += len(placement.closed) + (placement.memory != memory)

    def _defer(self, id: str, olds: list[str], store: Store) -> None:
        ids = self._mapping.ids(store, [id, *olds])
        memory = store.items.get([ids[id]]).get(ids[id])
        if isinstance(memory, Memory) and memory.held and _may_change(store, memory, memory.scope):
            store.links.defer_replacing(memory, set(ids.values()) - {memory.id})

    def _link(self, line: LinkLine, exported_at: datetime | None, store: Store) -> None:
        ids = self._mapping.ids(store, (line.memory, line.other))
        ends = store.items.get(ids.values())
        memory, other = ends.get(ids[line.memory]), ends.get(ids[line.other])
        if not isinstance(memory, Memory) or other is None or other.id == memory.id:
            return  # an end that was left out has been reported already
        if not _may_change(store, memory, memory.scope):
            return
        if line.kind == "evidence":
            if other.id in store.links.evidence(memory):
                return
            store.links.add(memory, "evidence", other.id)
        elif not isinstance(other, Memory) or _judged(store, memory, other, line, exported_at):
            return
        elif line.kind == "compatible":
            store.links.settle(memory, other.id)
        else:
            store.links.add(memory, line.kind, other.id)
        self._run.tally.counts["links"] += 1


def _may_change(store: Store, local: Memory, origin: Scope) -> bool:
    """A shared memory takes no private wording, and no words but those of its author."""
    own = not local.scope.shared or (local.scope, local.author) == (origin, store.access.user)
    return own and local.scope in store.access.writable


def _differs(one: Memory, other: Memory) -> bool:
    return (one.content, one.valid_to) != (other.content, other.valid_to)


def _judged(
    store: Store, memory: Memory, other: Memory, line: LinkLine, exported_at: datetime | None
) -> bool:
    """Whether this store has its own verdict on the pair, or has reworded either since."""
    if other.id in store.links.partners([memory.id], line.kind, "compatible")[memory.id]:
        return True
    edits = (old.replaced_at for one in (memory, other) for old in store.items.history(one))
    return any(exported_at and at > exported_at for at in edits)


def _relation(given: GivenRelation) -> Relation:
    def entity(end: End) -> Entity:
        return Entity(end.key, end.name, end.type)

    return Relation(entity(given.subject), given.predicate, entity(given.object))


def _dates(text: str, given: list[Date] | None) -> tuple[ResolvedDate, ...]:
    """None whose words were screened out of the text."""
    return dates_in(text, (ResolvedDate(date.words, date.means) for date in given or ()))
