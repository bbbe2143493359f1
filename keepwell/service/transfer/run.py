"""One import in progress: its options, its tally, and the writes that wait for a commit."""

import hashlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Literal
from weakref import WeakKeyDictionary
from zoneinfo import ZoneInfo

from keepwell.domain import (
    Access,
    Block,
    InvalidInput,
    KeepwellError,
    Memory,
    Refused,
    Scope,
    ScopeKind,
    Teller,
    Turn,
)
from keepwell.importers.records import Origin
from keepwell.policies.safety.redaction import redact
from keepwell.service.arguments import Arguments, Name
from keepwell.service.caller import Caller
from keepwell.service.forgetting.marks import Scrubber
from keepwell.service.results import stamp
from keepwell.service.runtime import Service
from keepwell.service.transfer.report import Count, Sample, Tally
from keepwell.service.write.pause import require_capture
from keepwell.storage.database import Store

Step = Callable[[Store], None]

# In units of about a millisecond under the write lock.
COMMIT_AT = 250
MEMORY_COST = 6
TURN_COST = 1
CHARACTERS_A_UNIT = 2_000

_COUNTS: dict[type, Count] = {Memory: "memories", Turn: "turns", Block: "blocks"}


class ImportOptions(Arguments):
    document: bool = False
    """Take whole text or Markdown files as searchable sections."""
    dry_run: bool = False
    no_embed: bool = False
    project: Name | None = None
    """For records that name no project of their own."""
    scope: ScopeKind | None = None
    source: Teller | None = None
    """Instead of the source that the format implies, which is mostly the user."""
    date_order: Literal["dmy", "mdy"] | None = None
    format: Name | None = None
    encoding: Name | None = None
    from_user: Name | None = None
    """Whose memories to take from an export that has several users'."""
    include_forgotten: bool = False
    team: bool = False
    """Write an export's team memories to the team, instead of keeping them private."""
    keep_released: bool = False
    """Believe an export about what isn't held, instead of holding suspect text again."""
    uploaded: bool = False
    """The file came from another machine, so neither its path nor those in it mean anything."""


class Stopped(KeepwellError):
    """The import can't go on, whichever record comes next."""


class _DryRun(Exception):
    """Rolls a transaction back."""


class Run:
    def __init__(self, service: Service, caller: Caller, options: ImportOptions) -> None:
        self.service = service
        self.settings = service.settings
        self.caller = caller
        self.options = options
        self.tally = Tally()
        self.project_names: dict[str, str] = {}
        self._waiting: dict[Access, list[Step]] = {}
        self._cost = 0.0
        self._scrubbers: WeakKeyDictionary[Store, dict[object, Scrubber]] = WeakKeyDictionary()
        self.committed = 0

    def add(self, access: Access, step: Step, cost: float, characters: int = 0) -> None:
        """A step is never split between commits. Anything slow should be done before this."""
        self._waiting.setdefault(access, []).append(step)
        self._cost += cost + characters / CHARACTERS_A_UNIT
        if self._cost >= COMMIT_AT:
            self.commit()

    def commit(self) -> None:
        waiting, self._waiting, self._cost = self._waiting, {}, 0
        for access, steps in waiting.items():
            with self.write(access) as store:
                for step in steps:
                    step(store)
            self.committed = 0 if self.options.dry_run else self.tally.stored
            self.service.work_due.set()

    @contextmanager
    def write(self, access: Access) -> Iterator[Store]:
        """A dry run takes the same steps as a real one, so that its report can be relied on."""
        try:
            with suppress(_DryRun), self.service.write(access) as store:
                require_capture(store)
                yield store
                if self.options.dry_run:
                    raise _DryRun
        except (InvalidInput, Refused) as error:  # such as a pause, or a quota that is used up
            raise Stopped(str(error)) from None

    @contextmanager
    def skipping(self, origin: Origin) -> Iterator[None]:
        """A record that is refused costs only itself. Its checks must come before its writes."""
        try:
            yield
        except (InvalidInput, Refused) as error:
            self.tally.note("skipped", origin, str(error))

    def has_secret(self, text: str) -> bool:
        try:
            return bool(redact(text, self.settings.redaction).types)
        except (InvalidInput, Refused):
            return True

    def stored(self, origin: Origin, item: Memory | Turn | Block) -> None:
        scope = item.scope
        place = f"the {scope.kind} scope"
        if name := self.project_names.get(scope.project):
            place = f"project {name}" if scope.kind == "project" else f"{place} of {name}"
        self.tally.places[place] += 1
        self.tally.counts[_COUNTS[type(item)]] += 1
        if self.options.dry_run:
            self.tally.show(_sample(origin, item, place, self.settings.zone))

    def is_forgotten(
        self, store: Store, *marks: str, among: Collection[Scope] | None = None
    ) -> bool:
        return not self.options.include_forgotten and store.tombstones.has(*marks, among=among)

    def scrubber(
        self, store: Store, bound_for: Scope, among: Collection[Scope] | None = None
    ) -> Scrubber:
        """One for each transaction, since making it reads all that was forgotten."""
        among = () if self.options.include_forgotten else among
        key = (bound_for, among if among is None else frozenset(among))
        made = self._scrubbers.setdefault(store, {})
        if key not in made:
            made[key] = Scrubber(store, bound_for, among)
        return made[key]


def _sample(origin: Origin, item: Memory | Turn | Block, place: str, zone: ZoneInfo) -> Sample:
    sample = partial(Sample, place=place, file=origin.file, line=origin.line)
    if isinstance(item, Block):
        return sample(type="block", text=f"{item.label}: {item.text}")
    kind, at = getattr(item, "kind", None), stamp(item.valid_from, zone)[:10]
    return sample(type=item.type, text=item.content, kind=kind, at=at, held=item.held)


def fingerprint(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:32]
