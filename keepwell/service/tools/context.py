"""The briefing: one call that is enough to start a conversation.

What doesn't depend on the query comes first and in a stable order, so that prompt caches hit.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from keepwell.domain import Access, Block, Filter, Item, Memory, Turn, dates_in
from keepwell.language.summary import extractive_summary
from keepwell.policies import blocks
from keepwell.policies.profile import worth_learning
from keepwell.retrieval.briefing import BriefingLine, BriefingPage
from keepwell.retrieval.query import needs_memory
from keepwell.retrieval.selection import Hit
from keepwell.service.arguments import MaxTokens, Name, Query, Request
from keepwell.service.projects.listing import elsewhere
from keepwell.service.resources.profile import learning_note, profile_values
from keepwell.service.resources.threads import find_thread
from keepwell.service.results import Result, stamp
from keepwell.service.runtime import Service
from keepwell.service.search.preparation import Question, prepare
from keepwell.service.search.stages import search
from keepwell.service.tools.recall import shown_part
from keepwell.service.write.indexing import CONSTRAINT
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
    standing = service.briefings[key] = _build(service.settings, store, budget, shared)
    return standing


def _build(settings: Settings, store: Store, budget: int, shared: bool) -> _Standing:
    def latest(filter: Filter) -> list[Memory]:
        items = store.items.page(filter, MOST_OF_A_SECTION)
        return [item for item in items if isinstance(item, Memory)]

    def entries(memories: Iterable[Memory]) -> list[BriefingLine]:
        # Most important first, then oldest first: a new memory doesn't shift those before it.
        ordered = sorted(
            memories, key=lambda m: (-m.importance, m.scope.kind == "user", m.recorded_at)
        )
        return [_entry(settings, memory) for memory in ordered if memory.id not in overridden]

    values = profile_values(settings, store)
    pinned, procedures = latest(Filter(pinned=True)), latest(Filter(kinds=("procedure",)))
    scheduled = sorted(latest(Filter(statuses=("scheduled",))), key=lambda m: m.valid_from)
    local = latest(Filter(scopes=("project", "team"), kinds=("procedure", "preference")))
    general = {m.id: m for m in (*pinned, *procedures, *(value.memory for value in values))}
    overridden = frozenset(
        id for id, memory in general.items() if outranked(settings, memory, local)
    )

    essential = int(budget * ESSENTIAL_SHARE) if shared else budget
    page = BriefingPage(framing.SECTIONS)
    page.fill(CONSTRAINTS, entries(store.items.marked(CONSTRAINT, MOST_OF_A_SECTION)), budget)
    in_order = sorted(store.blocks.all(), key=blocks.briefing_order)
    page.fill(BLOCKS, [_block(settings, block) for block in in_order if block.text], essential)
    page.fill(PINNED, entries(pinned), essential)
    room = min(page.used + int(budget * STANDING_SHARE), essential) if shared else budget
    profile = [_entry(settings, v.memory, v.field) for v in values if v.memory.id not in overridden]
    page.fill(PROFILE, profile, page.used + (room - page.used) // 2 if procedures else room)
    page.fill(
        COMING_UP,
        [_entry(settings, memory) for memory in scheduled],
        page.used + (room - page.used) // 2,
    )
    page.fill(PROCEDURES, entries(procedures), room)

    if not shared:  # with nothing to search for, the room that is left goes to the latest
        rest = [m for m in latest(Filter()) if m.source != "external" and m.kind != "procedure"]
        rest = [m for m in rest[:MOST_OTHERS] if not outranked(settings, m, local)]
        page.fill(OTHER, [_entry(settings, memory) for memory in rest], budget, gaps=False)

    missing = worth_learning(values) if len(values) < 3 else []
    notes = [learning_note(missing)] if missing else []
    until = store.items.next_change() or datetime.max.replace(tzinfo=UTC)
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
    local = [hit.item for hit in hits if isinstance(hit.item, Memory)]

    def stands(hit: Hit) -> bool:
        item = hit.item
        beaten = isinstance(item, Memory) and outranked(service.settings, item, local)
        return not beaten and item.id not in overridden and item.id not in told

    # The turn that a memory on the page came from would only repeat it.
    told = {
        id
        for ids in store.links.partners(page.ids, "evidence").values()
        for id in ids
        if id.startswith("t_")
    }
    entries = [
        _entry(service.settings, replace(hit.item, content=shown_part(hit)))
        for hit in hits[:MOST_RELEVANT]
        if stands(hit)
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


def _entry(settings: Settings, item: Item, label: str | None = None) -> BriefingLine:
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
    return BriefingLine(item.id, framing.brief_line(at, who, text))


def _block(settings: Settings, block: Block) -> BriefingLine:
    at = stamp(block.updated_at, settings.zone)
    return BriefingLine(
        block.id,
        framing.brief_line(
            at,
            f"assistant, {'team ' if block.scope.kind == 'team' else ''}{block.label} block",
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
