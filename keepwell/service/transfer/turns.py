"""Importing other tools' conversations."""

from dataclasses import dataclass, replace
from functools import partial

from keepwell.domain import Access, InvalidInput, Turn
from keepwell.importers.records import ImportedTurn, Origin
from keepwell.policies.access import destination
from keepwell.service.forgetting.marks import turn_mark
from keepwell.service.tools.record import (
    NewTurn,
    append,
    draft_turn,
    forked,
    save_thread,
    thread_for,
)
from keepwell.service.transfer.run import CHARACTERS_A_UNIT, COMMIT_AT, TURN_COST, Run
from keepwell.service.write.indexing import Features, describe_turn
from keepwell.service.write.names import stored_name
from keepwell.service.write.screening import Screen
from keepwell.storage.database import Store


@dataclass(frozen=True, slots=True)
class _Drafted:
    origin: Origin
    turn: Turn
    features: Features
    redacted: list[str]


class Turns:
    """Gathers consecutive turns of a thread, since they are looked up and stored together."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._of: tuple[Access, str] | None = None
        self._records: list[tuple[ImportedTurn, str]] = []
        """Each with the turn before it, which may have asked for a secret."""
        self._previous = ""
        self._cost = 0.0

    def add(self, access: Access, record: ImportedTurn) -> None:
        destination(access, self._run.options.scope)
        if self._of is None or self._of[1] != record.thread:
            screen = Screen(self._run.settings, "assistant")
            screen.name(record.thread)
            if screen.held:
                raise InvalidInput("its thread's name reads as an instruction")
        if self._of != (access, record.thread) or self._cost >= COMMIT_AT / 2:
            self.flush()
        self._records.append(
            (record, self._previous if self._of == (access, record.thread) else "")
        )
        self._of, self._previous = (access, record.thread), record.content
        self._cost += TURN_COST + len(record.content) / CHARACTERS_A_UNIT

    def flush(self) -> None:
        run, records, cost = self._run, self._records, self._cost
        self._records, self._cost = [], 0
        if not (records and self._of):
            return
        access = self._of[0]
        name = stored_name(run.service, self._of[1])
        with run.service.read(access) as store:
            drafts = self._drafts(store, name, records)
        if drafts:
            run.add(access, partial(self._store, name, drafts), cost)

    def _drafts(
        self, store: Store, name: str, records: list[tuple[ImportedTurn, str]]
    ) -> list[_Drafted]:
        """What is known is passed over unscreened, so that an import resumes quickly."""
        run, scope = self._run, self._run.options.scope
        refs = [record.ref for record, _ in records]
        known = {
            ref
            for thread in store.threads.named(name)
            if scope in (None, thread.scope.kind)
            for ref in store.threads.known_refs(thread, refs)
        }
        drafts = []
        for record, previous in records:
            if record.ref in known:
                run.tally.counts["known"] += 1
                continue
            with run.skipping(record.origin):
                redacted: list[str] = []
                turn = self._draft(store.access, name, record, redacted, previous)
                drafts.append(_Drafted(record.origin, turn, describe_turn(turn), redacted))
        return drafts

    def _draft(
        self, access: Access, name: str, record: ImportedTurn, redacted: list[str], previous: str
    ) -> Turn:
        run = self._run
        given = NewTurn.parse(
            {
                "role": record.role,
                "content": record.content,
                "speaker": record.speaker,
                "at": record.at and record.at.isoformat(),
                "ref": record.ref,
            }
        )
        # A turn's source follows its role, unless the whole conversation is someone else's.
        external = run.options.source == "external"
        turn = draft_turn(
            run.service,
            access,
            name,
            0,
            given,
            redacted,
            previous,
            run.options.scope,
            external=external,
        )
        if turn is None:
            raise InvalidInput("the turn has nothing in it to keep")
        return turn

    def _store(self, name: str, drafts: list[_Drafted], store: Store) -> None:
        run = self._run
        scope, before = thread_for(store, name, run.options.scope)
        scrub, wanted = run.scrubber(store, scope), {}
        for one in drafts:
            copy = forked(
                store, scope, one.turn, scrub, forgotten_too=not run.options.include_forgotten
            )
            if copy == "known":
                run.tally.counts["known"] += 1
            elif copy or run.is_forgotten(store, turn_mark(name, one.turn.ref or "")):
                run.tally.left_forgotten(one.origin)
            else:
                wanted[one.turn.id] = one
        if not wanted:
            return
        before = before or store.threads.start(scope, name)
        pairs = [(one.turn, one.features) for one in wanted.values()]
        thread, turns = append(run.service.settings, store, before, pairs, scrub)
        run.tally.counts["known"] += len(wanted) - len(turns)
        if not turns:
            return
        # Dated by its turns, so that old conversations don't crowd out the latest ones.
        times = [min(turn.valid_from, store.now) for turn in turns]
        times += [before.updated_at] if before.last_position else []
        save_thread(store, replace(thread, updated_at=max(times)), turns)
        for turn in turns:
            run.stored(wanted[turn.id].origin, turn)
            run.tally.screened(wanted[turn.id].origin, wanted[turn.id].redacted, turn.held)
