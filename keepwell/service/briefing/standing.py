"""The part of a briefing that depends only on what is stored, and on the files that it names."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from keepwell.domain import CONSTRAINT, Filter, Memory, Period, Thread
from keepwell.policies import blocks
from keepwell.policies.profile import worth_learning
from keepwell.retrieval.briefing import BriefingLine, BriefingPage
from keepwell.service.briefing.conversations import add_conversations
from keepwell.service.briefing.lines import block_line, disputes, item_line
from keepwell.service.coding.digests import some
from keepwell.service.coding.files import departures, named_paths
from keepwell.service.coding.notes import project_notes
from keepwell.service.coding.rules import limited_rules
from keepwell.service.projects.working_tree import Departure
from keepwell.service.resources.profile import learning_note, profile_values
from keepwell.service.runtime import Service
from keepwell.service.search.browsing import during
from keepwell.service.write.judging import outranked
from keepwell.storage.database import Store
from keepwell.text import framing
from keepwell.text.budget import tokens
from keepwell.text.framing import Heading

# With a query or a thread to serve too: the share of the budget that the standing part may reach.
ESSENTIAL_SHARE = 0.7
STANDING_SHARE = 0.3
IN_A_PROJECT_SHARE = 0.6
# Of the room that the standing part has.
WORK_SHARE, IN_HAND_SHARE, TO_DO_SHARE = 0.42, 0.55, 0.12
MOST_OF_A_SECTION = 200
MOST_OTHERS = 60
CACHED = 256
SOON = timedelta(days=30)


@dataclass(frozen=True, slots=True)
class Occasion:
    budget: int
    shared: bool
    """Whether a query or a thread's turns need room too."""
    branch: str
    in_hand: Thread | None


@dataclass(frozen=True, slots=True)
class Standing:
    page: BriefingPage
    notes: list[str]
    overridden: frozenset[str]
    tied: Sequence[Memory]
    gone: Mapping[str, Sequence[Departure]]
    version: object
    since: datetime
    until: datetime

    def holds(self, store: Store) -> bool:
        current = self.version == store.version and self.since <= store.now < self.until
        return current and self.gone == departures(store.access, self.tied)


def standing(service: Service, store: Store, occasion: Occasion) -> Standing:
    key = (store.access.readable, occasion)
    known: Standing | None = service.briefings.get(key)
    if known and known.holds(store):
        return known
    if len(service.briefings) >= CACHED:
        service.briefings.clear()
    built = service.briefings[key] = _build(service, store, occasion)
    return built


def _build(service: Service, store: Store, occasion: Occasion) -> Standing:
    settings, budget, project = service.settings, occasion.budget, store.access.project

    def latest(filter: Filter) -> list[Memory]:
        items = store.items.page(filter, MOST_OF_A_SECTION)
        return [m for m in items if isinstance(m, Memory) and (m.pinned or not m.paths)]

    values, notes = profile_values(settings, store), project_notes(service, store)
    constraints = store.items.labelled(CONSTRAINT, MOST_OF_A_SECTION)
    pinned, procedures = latest(Filter(pinned=True)), latest(Filter(kinds=("procedure",)))
    today = service.local_now().replace(hour=0, minute=0, second=0, microsecond=0)
    events = during(store, Period(today, today + SOON), Filter(), ahead=True)
    scheduled = sorted(latest(Filter(statuses=("scheduled",))), key=lambda m: m.valid_from)
    scheduled = [*(one for one in events if isinstance(one, Memory)), *scheduled]
    rules = list({m.id: m for m in (*notes.conventions, *_by_weight(procedures))}.values())
    tasks = {memory.id for memory in notes.to_do}
    rules = sorted((m for m in rules if m.id not in tasks), key=lambda m: -m.importance)
    # With nothing to search for, the room that is left goes to the rest.
    rest = [] if occasion.shared else latest(Filter(scopes=("user",) if project else ()))
    rest = [m for m in rest if m.source != "external"][:MOST_OTHERS]
    rest = [] if occasion.shared else [*notes.others[:MOST_OTHERS], *rest]
    local = latest(Filter(scopes=("project", "team"), kinds=("procedure", "preference")))
    general = {m.id: m for m in (*pinned, *procedures, *(value.memory for value in values), *rest)}
    overridden = frozenset(outranked(service, general.values(), local))
    every = {m.id: m for m in (*constraints, *pinned, *scheduled, *rules, *notes.to_do, *rest)}
    tied = [m for m in every.values() if m.scope.project and named_paths(m.content)]
    gone, rivals = departures(store.access, tied), disputes(store)

    def lines(memories: Iterable[Memory], label: str | None = None) -> list[BriefingLine]:
        return [
            item_line(settings, m, label, rivals.get(m.id), gone.get(m.id, ()))
            for m in memories
            if m.id not in overridden
        ]

    remarks = _remarks(store, budget)
    budget -= sum(tokens(remark + "\n") for remark in remarks)
    essential = int(budget * ESSENTIAL_SHARE) if occasion.shared else budget
    page = BriefingPage(list(Heading))
    page.fill(Heading.CONSTRAINTS, lines(_by_weight(constraints)), budget)
    in_order = sorted(store.blocks.all(), key=blocks.briefing_order)
    page.fill(Heading.BLOCKS, [block_line(settings, b) for b in in_order if b.text], essential)
    page.fill(Heading.PINNED, lines(_by_weight(pinned)), essential)
    room = budget
    if occasion.shared:
        usual = min(page.used + int(budget * STANDING_SHARE), essential)
        room = int(budget * IN_A_PROJECT_SHARE) if project else usual

    def up_to(share: float) -> int:
        return page.used + int((room - page.used) * share)

    work = up_to(IN_HAND_SHARE if occasion.in_hand else WORK_SHARE) - page.used
    add_conversations(settings, store, page, occasion.branch, occasion.in_hand, work)
    profile = [line for value in values for line in lines([value.memory], value.field)]
    page.fill(Heading.PROFILE, profile, up_to(1 if not rules else 1 / 4 if project else 1 / 2))
    page.fill(Heading.COMING_UP, lines(scheduled), up_to(1 / 4 if project else 1 / 2))
    rules_room = room - (int(room * TO_DO_SHARE) if notes.to_do else 0)
    for rule in rules:
        heading = Heading.PROCEDURES if rule.kind == "procedure" else Heading.CONVENTIONS
        page.fill(heading, lines([rule]), rules_room)
    page.fill(Heading.TO_DO, lines(notes.to_do), room)
    page.fill(Heading.OTHER, lines(rest), budget, gaps=False)

    if not project and len(values) < 3 and (missing := worth_learning(values)):
        remarks.append(learning_note(missing))
    until = min(filter(None, [store.items.next_change(), today + timedelta(days=1)]))
    return Standing(page, remarks, overridden, tied, gone, store.version, store.now, until)


def _by_weight(memories: Iterable[Memory]) -> list[Memory]:
    """Most important first, then oldest first: a new memory doesn't shift those before it."""
    return sorted(memories, key=lambda m: (-m.importance, m.scope.kind == "user", m.recorded_at))


def _remarks(store: Store, budget: int) -> list[str]:
    globs = dict.fromkeys(framing.quote(one) for rule in limited_rules(store) for one in rule.paths)
    remark = (
        f"{framing.NOTE}More rules hold only for {some(list(globs), 6)}. If none is shown when "
        "you turn to such a file, recall its path."
    )
    return [remark] if globs and tokens(remark) < budget // 4 else []
