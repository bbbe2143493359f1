"""The briefing: one call that is enough to start a conversation.

What doesn't depend on the query comes first and in a stable order, so that prompt caches hit.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from keepwell.domain import CONSTRAINT, Access, Block, Filter, Item, Memory, Period, Turn, dates_in
from keepwell.language.summary import extractive_summary
from keepwell.policies import blocks
from keepwell.policies.profile import worth_learning
from keepwell.retrieval.briefing import BriefingLine, BriefingPage
from keepwell.retrieval.query import needs_memory
from keepwell.service.arguments import MaxTokens, Name, Query, Request
from keepwell.service.projects.listing import elsewhere
from keepwell.service.resources.profile import learning_note, profile_values
from keepwell.service.resources.threads import find_thread
from keepwell.service.results import Result, stamp
from keepwell.service.runtime import Service
from keepwell.service.search.browsing import during
from keepwell.service.search.preparation import Question, prepare
from keepwell.service.search.stages import search
from keepwell.service.tools.recall import shown_part
from keepwell.service.write.judging import outranked
from keepwell.settings import Settings
from keepwell.storage.database import Store
from keepwell.text import framing
from keepwell.text.budget import shorten, tokens

CONSTRAINTS, BLOCKS, PROFILE, PINNED, PROCEDURES, COMING_UP, OTHER, RELEVANT, THREAD = (
    framing.SECTIONS
)
# With a query or a thread to serve too: the share of the budget that the standing part may reach.
ESSENTIAL_SHARE = 0.7
STANDING_SHARE = 0.3
MOST_OF_A_SECTION = 200
MOST_RELEVANT = 20
MOST_OTHERS = 60
MOST_TURNS = 200
LINE_CHARACTERS = 600
FLAG_TOKENS = 24
CACHED = 256
SOON = timedelta(days=30)


class Context(Request):
    query: Query | None = None
    thread: Name | None = None
    """A recorded thread to continue."""
    max_tokens: MaxTokens = 1500


class Briefing(Result):
    text: str
    tokens: int
    ids: list[str]
    truncated: bool

    def lines(self) -> list[str]:
        return [self.text]


@dataclass(frozen=True, slots=True)
class _Standing:
    """The part that depends only on what is stored, and how long it can be reused."""

    page: BriefingPage
    notes: list[str]
    overridden: frozenset[str]
    version: object
    since: datetime
    until: datetime


def context(service: Service, access: Access, request: Context) -> Briefing:
    question = None
    if request.query and needs_memory(request.query):
        question = prepare(service, access, [request.query], Filter(types=("memory", "turn")))
    budget = request.max_tokens - tokens(framing.HEADER + "\n") - FLAG_TOKENS
    if access.project and (notice := access.project.notice) and tokens(notice) < budget // 2:
        budget -= tokens(f"\n{framing.NOTE}{notice}")
    with service.read(access) as store:
        standing = _standing(service, store, budget, shared=bool(request.query or request.thread))
        page = standing.page.copy()
        notes = [question.shortfall if question else None, elsewhere(service.settings, store)]
        if request.thread:
            share = page.used + (budget - page.used) * 3 // 5 if question else budget
            notes.append(_add_thread(service, store, page, request.thread, share))
        if question:
            _add_relevant(service, store, page, question, standing.overridden, budget)
    lines = [framing.HEADER, *page.lines()]
    if page.left_out:
        lines.append(_flag(page, request.max_tokens - tokens("\n".join(lines) + "\n")))
    for note in [*(framing.NOTE + note for note in notes if note), *standing.notes]:
        if tokens("\n".join([*lines, note])) <= request.max_tokens:
            lines.append(note)
    text = "\n".join(lines)
    service.audit_read(access, page.ids)
    return Briefing(text=text, tokens=tokens(text), ids=page.ids, truncated=bool(page.left_out))


def _standing(service: Service, store: Store, budget: int, *, shared: bool) -> _Standing:
    key = (store.access.readable, budget, shared)
    known: _Standing | None = service.briefings.get(key)
    if known and known.version == store.version and known.since <= store.now < known.until:
        return known
    if len(service.briefings) >= CACHED:
        service.briefings.clear()
    standing = service.briefings[key] = _build(service, store, budget, shared)
    return standing


def _build(service: Service, store: Store, budget: int, shared: bool) -> _Standing:
    settings, disputes = service.settings, _disputes(store)

    def entry(memory: Memory, label: str | None = None) -> BriefingLine:
        return _entry(settings, memory, label, disputes.get(memory.id))

    def latest(filter: Filter) -> list[Memory]:
        items = store.items.page(filter, MOST_OF_A_SECTION)
        return [item for item in items if isinstance(item, Memory)]

    def entries(memories: Iterable[Memory]) -> list[BriefingLine]:
        # Most important first, then oldest first: a new memory doesn't shift those before it.
        ordered = sorted(
            memories, key=lambda m: (-m.importance, m.scope.kind == "user", m.recorded_at)
        )
        return [entry(memory) for memory in ordered if memory.id not in overridden]

    values = profile_values(settings, store)
    pinned, procedures = latest(Filter(pinned=True)), latest(Filter(kinds=("procedure",)))
    scheduled = sorted(latest(Filter(statuses=("scheduled",))), key=lambda m: m.valid_from)
    today = service.local_now().replace(hour=0, minute=0, second=0, microsecond=0)
    events = during(store, Period(today, today + SOON), Filter(), ahead=True)
    scheduled = list(
        dict.fromkeys([*(one for one in events if isinstance(one, Memory)), *scheduled])
    )
    local = latest(Filter(scopes=("project", "team"), kinds=("procedure", "preference")))
    general = {m.id: m for m in (*pinned, *procedures, *(value.memory for value in values))}
    # With nothing to search for, the room that is left goes to the latest.
    rest = [] if shared else latest(Filter())
    rest = [m for m in rest if m.source != "external" and m.kind != "procedure"][:MOST_OTHERS]
    overridden = frozenset(outranked(service, [*general.values(), *rest], local))

    essential = int(budget * ESSENTIAL_SHARE) if shared else budget
    page = BriefingPage(framing.SECTIONS)
    page.fill(CONSTRAINTS, entries(store.items.labelled(CONSTRAINT, MOST_OF_A_SECTION)), budget)
    in_order = sorted(store.blocks.all(), key=blocks.briefing_order)
    page.fill(BLOCKS, [_block(settings, block) for block in in_order if block.text], essential)
    page.fill(PINNED, entries(pinned), essential)
    room = min(page.used + int(budget * STANDING_SHARE), essential) if shared else budget
    profile = [entry(v.memory, v.field) for v in values if v.memory.id not in overridden]
    page.fill(PROFILE, profile, page.used + (room - page.used) // 2 if procedures else room)
    page.fill(
        COMING_UP,
        [entry(memory) for memory in scheduled],
        page.used + (room - page.used) // 2,
    )
    page.fill(PROCEDURES, entries(procedures), room)
    page.fill(OTHER, [entry(m) for m in rest if m.id not in overridden], budget, gaps=False)

    missing = worth_learning(values) if len(values) < 3 else []
    notes = [learning_note(missing)] if missing else []
    until = min(filter(None, [store.items.next_change(), today + timedelta(days=1)]))
    return _Standing(page, notes, overridden, store.version, store.now, until)


def _add_relevant(
    service: Service,
    store: Store,
    page: BriefingPage,
    question: Question,
    overridden: frozenset[str],
    budget: int,
) -> None:
    hits = search(service, store, question, MOST_RELEVANT, abstain=False)
    found = [hit.item for hit in hits]
    beaten, disputes = {*overridden, *outranked(service, found, found)}, _disputes(store)
    # The turn that a memory on the page came from would only repeat it.
    told = {
        id
        for ids in store.links.partners(page.ids, "evidence").values()
        for id in ids
        if id.startswith("t_")
    }
    entries = [
        _entry(
            service.settings,
            replace(hit.item, content=shown_part(hit)),
            None,
            disputes.get(hit.item.id),
        )
        for hit in hits[:MOST_RELEVANT]
        if hit.item.id not in beaten and hit.item.id not in told
    ]
    page.fill(RELEVANT, entries, budget)


def _add_thread(
    service: Service, store: Store, page: BriefingPage, name: str, up_to: int
) -> str | None:
    """The summary, then the latest turns. What lies between gets an extractive summary."""
    thread = find_thread(service, store, name)
    if thread is None:
        return "That thread has no turns yet."
    turns = store.threads.tail(thread, MOST_TURNS)
    room, at = up_to - page.used, stamp(thread.updated_at, service.settings.zone)
    latest = BriefingPage([THREAD])
    latest.fill(THREAD, [_entry(service.settings, turn) for turn in turns], room, gaps=False)
    if not thread.summary and not latest.left_out:
        page.fill(THREAD, latest.sections.get(THREAD, [])[::-1], up_to)
        return None

    latest = BriefingPage([THREAD])
    latest.fill(
        THREAD, [_entry(service.settings, turn) for turn in turns], room * 3 // 5, gaps=False
    )
    shown = latest.sections.get(THREAD, [])
    between = [turn for turn in turns[len(shown) :] if turn.position > thread.summarised][::-1]
    characters = (room - latest.used) * 3
    while characters > 30:
        given = shorten(thread.summary or "", characters)
        summary = f"{given} {extractive_summary(between, characters - len(given) - 1)}".strip()
        line = framing.brief_line(at, "assistant, summary of earlier turns", summary)
        if tokens(line) + 8 <= room - latest.used:
            page.fill(THREAD, [BriefingLine(thread.id, line)] if summary else [], up_to)
            break
        characters = characters * 4 // 5
    page.fill(THREAD, shown[::-1], up_to)
    if between:
        page.left_out[THREAD] = len(between)
    return None


def _disputes(store: Store) -> dict[str, Item]:
    """By id, the other side of each open conflict."""
    pairs = store.links.open_pairs("conflict", MOST_OF_A_SECTION)
    items = store.items.get(id for pair in pairs for id in pair)
    return {a: items[b] for pair in pairs[::-1] for a, b in (pair, pair[::-1]) if b in items}


def _entry(
    settings: Settings, item: Item, label: str | None = None, rival: Item | None = None
) -> BriefingLine:
    if isinstance(item, Turn):
        who = (
            f"{item.role} {framing.quote(item.speaker)} said"
            if item.speaker
            else f"{item.role} said"
        )
    else:
        who = ", ".join(filter(None, [item.source, label]))
    if item.scope.shared:
        who += f", shared by {framing.quote(item.author)}"
    at, text = stamp(item.valid_from, settings.zone), shorten(item.content, LINE_CHARACTERS)
    if isinstance(item, Memory):
        who = ", ".join([who, *(framing.meaning(*date) for date in dates_in(text, item.dates))])
    if isinstance(item, Memory) and item.happens_at and item.happens_until and not item.dates:
        who += f", happens {stamp(item.happens_at, settings.zone)[:10]}"
    if rival:
        age = "later" if rival.valid_from > item.valid_from else "earlier"
        who += f", may conflict with the {age} {framing.quote(shorten(rival.content, 120))}"
    return BriefingLine(item.id, framing.brief_line(at, who, text))


def _block(settings: Settings, block: Block) -> BriefingLine:
    at = stamp(block.updated_at, settings.zone)
    return BriefingLine(
        block.id,
        framing.brief_line(
            at,
            f"{block.source}, {'team ' if block.scope.kind == 'team' else ''}{block.label} block",
            block.text,
        ),
    )


def _flag(page: BriefingPage, room: int) -> str:
    counts = ", ".join(f"{count} of {title.lower()}" for title, count in page.left_out.items())
    urgent = "Hard constraints are missing" if CONSTRAINTS in page.left_out else "Some was left out"
    flags = [
        f"Left out: {counts}. Raise max_tokens, or use recall.",
        f"{urgent}; raise max_tokens.",
    ]
    return next(
        framing.NOTE + flag
        for flag in flags
        if tokens(framing.NOTE + flag) <= max(room, FLAG_TOKENS)
    )
