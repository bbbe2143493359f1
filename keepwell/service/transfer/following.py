"""Importing a file that people edit, so that its memories follow it."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

from keepwell.domain import MAX_TAGS, Access, Memory
from keepwell.importers.records import ImportedMemory, Origin
from keepwell.policies.following import Entry, Version, is_another_file, matched
from keepwell.service.transfer import claims
from keepwell.service.transfer.claims import Claim
from keepwell.service.transfer.file_identity import FileIdentity
from keepwell.service.transfer.memories import Incoming, Memories
from keepwell.service.transfer.run import MEMORY_COST, Run, fingerprint
from keepwell.service.write import placing
from keepwell.service.write.related import heir_of
from keepwell.storage.database import Store
from keepwell.text.phrases import PLACEHOLDER

_ANOTHER_FILE = (
    "it has almost nothing of what was imported under its name before, so it was taken for "
    "another file, and nothing was retired"
)
_DAMAGED = "part of it couldn't be read, so the items that it seems to lack were not retired"


class Following:
    """The files of one import. Nothing is retired until all are read: it may have moved on."""

    def __init__(self, run: Run, memories: Memories) -> None:
        self.run = run
        self.memories = memories
        self.files: list[FollowedFile] = []
        self.claimed: dict[str, set[str]] = defaultdict(set)
        """By memory, the files that have taken it up, which a dry run can't ask the store."""

    def finish(self) -> None:
        self.run.commit()
        for file in self.files:
            file.retire_the_rest()
        self.run.commit()


class FollowedFile:
    def __init__(
        self,
        following: Following,
        access: Access,
        origin: Origin,
        identity: FileIdentity,
        mark: str,
        *,
        shared: bool = False,
        document: str | None = None,
    ) -> None:
        """A change in a `shared` section holds even if another file still has the old wording."""
        self._following, self._run = following, following.run
        self._access, self._origin, self._identity, self._mark = access, origin, identity, mark
        self._shared, self._document = shared, document
        with self._run.service.read(access) as store:
            earlier = claims.claims_of(store, mark)
            earlier += self._unclaimed_sections(store, earlier)
        self._earlier = len(earlier)
        self._gone = {claim.entry.whole: claim for claim in earlier}
        self._met: set[str] = set()
        self._unchanged: list[tuple[Entry, Entry]] = []
        self._new: list[tuple[Entry, Incoming]] = []
        self._retiring = True

    def add(self, item: Incoming) -> None:
        entry = claims.entry_of(item.record, item.said, len(self._met))
        if entry.whole in self._met:
            self._run.tally.counts["known"] += 1
            return
        self._met.add(entry.whole)
        if claim := self._gone.pop(entry.whole, None):
            self._unchanged.append((claim.entry, entry))
            self._keep(claim, replace(claim.entry, position=entry.position), item)
        elif self._earlier:
            self._new.append((entry, item))  # what it replaces is known only at the end
        else:
            self._following.memories.add(item, partial(self._claim, entry))

    def close(self, *, damaged: bool, may_be_another: bool) -> None:
        gone, new, self._new = list(self._gone.values()), self._new, []
        found = matched(
            [Version(claim.entry, claim.memory.content) for claim in gone],
            [Version(entry, item.said, item.record.headings) for entry, item in new],
            self._unchanged,
        )
        recognised = len(self._unchanged) + sum(how != "place" for _, how in found.values())
        if may_be_another and is_another_file(self._earlier, len(self._met), recognised):
            self._run.tally.note("remark", self._origin, _ANOTHER_FILE)
            self._retiring, found = False, {}
        arrival = fingerprint(*(entry.whole for entry, _ in new))
        for index, (entry, item) in enumerate(new):
            old, how = found.get(index, (None, None))
            if self._shared and old is None:  # a teammate may have added it beside what it outdates
                item = replace(item, peers=arrival)
            with self._run.skipping(item.record.origin):
                self._take(entry, item, None if old is None else gone[old], moved=how == "same")
        if damaged and len(found) < len(gone):
            self._run.tally.note("remark", self._origin, _DAMAGED)
        elif gone:
            self._following.files.append(self)

    def retire_the_rest(self) -> None:
        for claim in list(self._gone.values()):
            step = partial(self._end, claim, self._origin, None)
            self._run.add(self._access, step, MEMORY_COST)

    def _take(self, entry: Entry, item: Incoming, old: Claim | None, *, moved: bool) -> None:
        memories = self._following.memories
        if old is None:
            memories.add(item, partial(self._claim, entry))
        elif moved and _persons_change(old):
            del self._gone[old.entry.whole]
            self._keep(old, replace(entry, text=old.entry.text), item)
        else:
            then = partial(self._change, old, entry, item.record)
            memories.add(item, then, news=True, moved=old.memory if moved else None)

    def _keep(self, claim: Claim, entry: Entry, item: Incoming) -> None:
        self._run.tally.counts["known"] += 1
        if (change := _persons_change(claim)) and not (item.dated and claim.memory.superseded_by):
            self._run.tally.followed("kept", item.record.origin, claim.memory, change)
        if entry != claim.entry:
            self._run.add(self._access, partial(self._reclaim, claim, entry), 2)

    def _reclaim(self, claim: Claim, entry: Entry, store: Store) -> None:
        if current := _current(store, claim):
            claims.release(store, current)
            self._claim(entry, store, current.memory)

    def _claim(self, entry: Entry, store: Store, memory: Memory) -> None:
        """A file doesn't get to end what a team shares, unless it is imported to the team."""
        if self._run.options.scope == "team" or not memory.scope.shared:
            claims.add(store, Claim(self._mark, entry, memory))
            self._following.claimed[memory.id].add(self._mark)

    def _change(
        self, old: Claim, entry: Entry, record: ImportedMemory, store: Store, memory: Memory
    ) -> None:
        self._gone.pop(old.entry.whole, None)
        self._claim(entry, store, memory)
        if memory.id == old.memory.id:
            claims.release(store, replace(old, memory=memory))
            what = "is the same memory, as the file now has it"
            self._run.tally.followed("moved", record.origin, memory, what)
        else:
            self._end(old, record.origin, None if memory.held else memory, store)

    def _end(self, old: Claim, origin: Origin, new: Memory | None, store: Store) -> None:
        """The file no longer has an item. It has `new` in its place, if anything."""
        if not (claim := _current(store, old)):
            return
        memory, report = claim.memory, partial(self._run.tally.followed, origin=origin)
        # What the person ended keeps its entry, and so stays ended should the file go back to it.
        if memory.valid_to and self._retiring:
            if new and (heir := heir_of(store, memory)) and _dispute(store, new, heir):
                report("kept", memory=heir, what="is what you put in place of the file's wording")
            return
        claims.release(store, claim)
        store.transfer.drop_receipts(memory, list(filter(None, [self._document])))
        if not self._retiring:
            return
        if reason := _persons_change(claim) or self._other_holder(store, memory, new):
            disputed = (
                "; `review` sets it beside the new one" if _dispute(store, new, memory) else ""
            )
            report("kept", memory=memory, what=reason + disputed)
            return
        placing.retire(store, memory, store.now, new.id if new else None)
        claims.note_dropped(store, memory)
        self._run.tally.counts["superseded"] += 1
        if new:
            self._inherit(store, new, memory)
            report("changed", memory=memory, what="is superseded by this item")
        else:
            report("removed", memory=memory, what="is no longer in the file, and was retired")

    def _other_holder(self, store: Store, memory: Memory, new: Memory | None) -> str | None:
        files = {*claims.claimants(store, memory)}
        files |= self._following.claimed[memory.id] - {self._mark}
        if self._shared and new:
            files &= {self._mark}
        held = any(not self._identity.is_renamed(file) for file in files)
        return "stays, since another imported file or line has it" if held else None

    def _inherit(self, store: Store, new: Memory, old: Memory) -> None:
        """What the person said of the item, as against what it says."""
        key = new.key or (old.key if old.scope == new.scope else None)
        kept = replace(
            new,
            key=key,
            pinned=new.pinned or old.pinned,
            importance=old.importance if new.importance == 0.5 else new.importance,
            tags=tuple(dict.fromkeys(new.tags + old.tags))[:MAX_TAGS],
        )
        if kept != new and not new.scope.shared:
            placing.save(store, self._run.settings.decay.applied(kept))

    def _unclaimed_sections(self, store: Store, known: list[Claim]) -> list[Claim]:
        """Version 0.1.0 noted only which document a section was from."""
        ids = store.transfer.holders("document", [self._document]) if self._document else []
        others = store.items.get({*ids} - {claim.memory.id for claim in known}).values()
        return [
            Claim(self._mark, claims.entry_of(section, section.content, 10**9), memory)
            for memory in others
            if isinstance(memory, Memory) and memory.scope in store.access.writable
            for first in [next(iter(store.items.history(memory)), memory)]
            for section in [ImportedMemory(self._origin, first.content, kind="fact")]
        ]


def _current(store: Store, claim: Claim) -> Claim | None:
    memory = store.items.get([claim.memory.id]).get(claim.memory.id)
    return replace(claim, memory=memory) if isinstance(memory, Memory) else None


def _persons_change(claim: Claim) -> str | None:
    if claim.memory.valid_to:
        return "has ended in Keepwell, and stays so"
    if claim.edited and PLACEHOLDER in claim.memory.content:
        return "lacks a part that you had forgotten, and stays so"
    if claim.edited or (claim.memory.source == "repository" and claim.memory.scope.kind == "user"):
        return "was edited in Keepwell, and stays so"
    return None


def _dispute(store: Store, new: Memory | None, other: Memory) -> bool:
    if not new or new.id == other.id or new.scope != other.scope:
        return False
    store.links.add(new, "conflict", other.id)
    return True
