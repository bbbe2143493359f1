"""Merging an export's threads. A turn that the store already has is never changed."""

from dataclasses import dataclass, replace
from functools import partial

from keepwell.domain import InvalidInput, Thread, Turn
from keepwell.importers.records import Origin
from keepwell.service.forgetting.marks import id_mark, turn_mark
from keepwell.service.tools.record import save_thread
from keepwell.service.transfer.id_mapping import IdMapping
from keepwell.service.transfer.lines import ThreadLine, TurnLine
from keepwell.service.transfer.run import CHARACTERS_A_UNIT, COMMIT_AT, TURN_COST, Run
from keepwell.service.write.indexing import Features, describe_turn, index
from keepwell.service.write.names import stored_name
from keepwell.service.write.screening import Screen
from keepwell.storage.database import Store
from keepwell.text.phrases import PLACEHOLDER


@dataclass(frozen=True, slots=True)
class _Incoming:
    origin: Origin
    turn: Turn
    features: Features
    redacted: list[str]
    extracted: bool


class ThreadMerge:
    def __init__(self, run: Run, mapping: IdMapping) -> None:
        self._run = run
        self._mapping = mapping
        self._thread: tuple[Origin, Thread] | None = None
        self._turns: list[_Incoming] = []
        self._previous = ""
        self._cost = 0.0

    def start(self, origin: Origin, line: ThreadLine) -> None:
        self.close()
        run, mapping = self._run, self._mapping
        mapping.require_past(line.updated_at)
        scope = mapping.scope(line.scope)
        screen = Screen(run.settings, run.options.source or "assistant", scope.kind)
        name = stored_name(run.service, line.name, screen)
        if screen.held:
            raise InvalidInput("name: it reads as an instruction; use a plain name")
        summary = screen.content(line.summary or "").strip() or None
        if summary and screen.held:
            run.tally.note("skipped", origin, f"the thread's summary was left out: {screen.held}")
            summary = None
        run.tally.screened(origin, screen.redacted, None)
        summarised = min(line.summarised, line.last_position) if summary else 0
        self._thread = (
            origin,
            Thread(line.id, scope, name, line.updated_at, line.last_position, summary, summarised),
        )

    def add(self, origin: Origin, line: TurnLine) -> None:
        run, mapping = self._run, self._mapping
        if self._thread is None or self._thread[1].id != line.thread:
            raise InvalidInput("thread: a turn must follow the line of its thread")
        thread = self._thread[1]
        mapping.require_past(line.recorded_at)
        source = "external" if run.options.source == "external" else line.source
        screen = Screen(
            run.settings, source, thread.scope.kind, run.service.understanding.is_harmless
        )
        screen.carry(line.sensitive)
        content, self._previous = screen.content(line.content, after=self._previous), line.content
        if not content.strip():
            raise InvalidInput("content is private from end to end")
        turn = Turn(
            id=line.id,
            scope=thread.scope,
            thread=thread.name,
            position=line.position,
            role=line.role,
            speaker=next(iter(screen.labels([line.speaker or ""])), None),
            ref=line.ref and stored_name(run.service, line.ref, screen),
            content=content,
            source=source,
            agent=mapping.agent(line.agent),
            sensitive=screen.sensitive,
            held=mapping.held(screen, line.held),
            valid_from=line.valid_from,
            recorded_at=line.recorded_at,
        )
        if self._cost >= COMMIT_AT / 2:
            self._flush()
        self._turns.append(
            _Incoming(origin, turn, describe_turn(turn), screen.redacted, line.extracted)
        )
        self._cost += TURN_COST + len(content) / CHARACTERS_A_UNIT

    def close(self) -> None:
        self._flush()
        self._thread, self._previous = None, ""

    def _flush(self) -> None:
        turns, cost, self._turns, self._cost = self._turns, self._cost, [], 0
        if self._thread:
            step = partial(self._merge, *self._thread, turns)
            self._run.add(self._mapping.access, step, cost + TURN_COST)

    def _merge(
        self, origin: Origin, exported: Thread, incoming: list[_Incoming], store: Store
    ) -> None:
        run = self._run
        local = self._local(store, exported)
        remembered = incoming
        if store.tombstones.any():
            remembered = [one for one in incoming if not self._left_forgotten(store, one)]
        new = self._new(store, local, remembered)
        scrubbed = run.scrubber(store, exported.scope, self._mapping.around(exported.scope))
        summary = exported.summary and scrubbed(exported.summary)
        marks = (id_mark(exported.id), id_mark(self._mapping.alias(exported.id)))
        forgotten = run.is_forgotten(store, *marks)
        cut = any(
            scrubbed(t.content, t.valid_from) != t.content for t in (o.turn for o in incoming)
        )
        if forgotten or cut or len(remembered) < len(incoming):  # it may tell of what was forgotten
            summary = None
        if not new and (forgotten or (incoming and not local)):
            if not incoming:
                run.tally.left_forgotten(origin)
            return
        thread = local or self._start(store, replace(exported, summary=summary))
        if summary and exported.updated_at > thread.updated_at:
            thread = replace(thread, summary=summary, summarised=exported.summarised)
        # A thread that went on in both stores gets the export's turns after its own.
        position = store.transfer.highest_position(thread)
        turns = []
        for one in new:
            position = max(one.turn.position, position + 1)
            content = scrubbed(one.turn.content, one.turn.valid_from)
            turn = replace(one.turn, scope=thread.scope, position=position, content=content)
            store.item_writes.add(turn, thread.id)
            index(store, turn, one.features if content == one.turn.content else describe_turn(turn))
            if not (one.extracted or turn.held):
                store.jobs.add("extract", turn)
            run.stored(one.origin, turn)
            run.tally.screened(one.origin, one.redacted, turn.held)
            turns.append(turn)
        last = max(thread.last_position, position)
        thread = replace(
            thread,
            last_position=last,
            summarised=min(thread.summarised, last),
            updated_at=max(thread.updated_at, exported.updated_at),
        )
        if turns or thread != local:
            save_thread(store, thread, turns)

    def _local(self, store: Store, exported: Thread) -> Thread | None:
        """Never a team's for turns that are to be private."""
        for id in (exported.id, self._mapping.alias(exported.id)):
            for thread in store.threads.named(id):
                shares = thread.scope.shared and thread.scope != exported.scope
                if thread.id == id and not shares:
                    return thread
        namesakes = store.threads.named(exported.name)
        return next((thread for thread in namesakes if thread.scope == exported.scope), None)

    def _start(self, store: Store, thread: Thread) -> Thread:
        while store.transfer.container_taken(thread.id):
            thread = replace(thread, id=self._mapping.alias(thread.id))
        store.transfer.add_thread(thread)
        return thread

    def _left_forgotten(self, store: Store, one: _Incoming) -> bool:
        turn = one.turn
        ids = (turn.id, self._mapping.alias(turn.id))
        by_ref = [turn_mark(turn.thread, turn.ref)] if turn.ref else []
        if not self._run.is_forgotten(store, *map(id_mark, ids), *by_ref) or store.items.get(ids):
            return False
        self._run.tally.left_forgotten(one.origin)
        return True

    def _new(self, store: Store, local: Thread | None, turns: list[_Incoming]) -> list[_Incoming]:
        """Those to store, with the ids that they get."""
        ids = self._mapping.ids(store, [one.turn.id for one in turns])
        known = set(store.items.get(ids.values()))
        refs = [one.turn.ref for one in turns if one.turn.ref]
        holders = store.items.get(store.transfer.turns_by_ref(local, refs) if local else ())
        by_ref = {turn.ref: turn for turn in holders.values() if isinstance(turn, Turn)}
        new = []
        for one in turns:
            turn = replace(one.turn, id=ids[one.turn.id])
            holder = by_ref.get(turn.ref) if turn.ref else None
            if turn.id in known or (holder and _alike(holder, turn)):
                self._run.tally.counts["known"] += 1
                continue
            if holder:  # each store numbered its own turns, and a ref names only one
                turn = replace(turn, ref=None)
            known.add(turn.id)
            by_ref[turn.ref] = turn
            new.append(replace(one, turn=turn))
        return new


def _alike(one: Turn, other: Turn) -> bool:
    """Once a sentence is forgotten in either, their wording can't tell them apart."""
    return one.content == other.content or PLACEHOLDER in one.content + other.content
