"""The briefing: one call that is enough to start a conversation.

What doesn't depend on the query comes first and in a stable order, so that prompt caches hit.
"""

from dataclasses import replace

from keepwell.domain import Access, Filter, Item, Thread
from keepwell.language.summary import extractive_summary
from keepwell.retrieval.briefing import BriefingLine, BriefingPage
from keepwell.retrieval.query import needs_memory
from keepwell.retrieval.selection import shown_part
from keepwell.service.arguments import MaxTokens, Name, Query, Request
from keepwell.service.briefing.lines import disputes, item_line
from keepwell.service.briefing.standing import Occasion, standing
from keepwell.service.coding.files import departures, named_paths
from keepwell.service.coding.records import notes_in
from keepwell.service.coding.rules import rules_for
from keepwell.service.projects.listing import elsewhere
from keepwell.service.projects.working_tree import WorkingTree
from keepwell.service.resources.threads import find_thread
from keepwell.service.results import Result, stamp
from keepwell.service.runtime import Service
from keepwell.service.search.preparation import Question, prepare
from keepwell.service.search.stages import search
from keepwell.service.write.judging import outranked
from keepwell.storage.database import Store
from keepwell.text import framing
from keepwell.text.budget import shorten, tokens
from keepwell.text.framing import Heading

MOST_RELEVANT = 20
MOST_TURNS = 200
FLAG_TOKENS = 24
THREAD = Heading.THREAD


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


def context(service: Service, access: Access, request: Context, *, own: str = "") -> Briefing:
    """`own` is the thread that the conversation is being recorded in, if a hook knows it."""
    question = None
    if request.query and needs_memory(request.query):
        question = prepare(service, access, [request.query], Filter(types=("memory", "turn")))
    budget = request.max_tokens - tokens(framing.HEADER + "\n") - FLAG_TOKENS
    advice = own and f"To sum up this work for the next agent, `record` a summary in thread {own}."
    for notice in filter(None, [access.project.notice if access.project else None, advice]):
        if tokens(notice) < budget // 2:
            budget -= tokens(f"\n{framing.NOTE}{notice}")
    with service.read(access) as store:
        thread = find_thread(service, store, name) if (name := own or request.thread) else None
        in_hand = thread if thread and (own or notes_in(store, [thread])) else None
        branch = WorkingTree.around(access.folder).branch
        shared = bool(request.query or request.thread)
        fixed = standing(service, store, Occasion(budget, shared, branch, in_hand))
        page = fixed.page.copy()
        notes = [question.shortfall if question else None]
        notes += [elsewhere(service.settings, store, request.query or ""), advice]
        if thread and request.thread:
            share = page.used + (budget - page.used) * 3 // 5 if question else budget
            _add_thread(service, store, page, thread, share)
        elif request.thread:
            notes.append("That thread has no turns yet.")
        if question:
            _add_relevant(service, store, page, question, fixed.overridden, budget)
    lines = [framing.HEADER, *page.lines()]
    closing = [*(framing.NOTE + note for note in notes if note), *fixed.notes]
    if page.left_out:
        room = request.max_tokens - tokens("\n".join([*lines, *closing]) + "\n")
        lines.append(_flag(page, room))
    for note in closing:
        if tokens("\n".join([*lines, note])) <= request.max_tokens:
            lines.append(note)
    text = "\n".join(lines)
    service.audit_read(access, dict.fromkeys([*page.ids, *page.quoted]))
    return Briefing(text=text, tokens=tokens(text), ids=page.ids, truncated=bool(page.left_out))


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
    beaten, rivals = {*overridden, *outranked(service, found, found)}, disputes(store)
    # The turn that a memory on the page came from would only repeat it.
    told = {
        id
        for ids in store.links.partners(page.ids, "evidence").values()
        for id in ids
        if id.startswith("t_")
    }
    items: list[Item] = [*rules_for(store, named_paths(question.reading.text))]
    items += [replace(hit.item, content=shown_part(hit)) for hit in hits[:MOST_RELEVANT]]
    gone = departures(store.access, items)
    entries = [
        item_line(service.settings, item, None, rivals.get(item.id), gone.get(item.id, ()))
        for item in items
        if item.id not in beaten and item.id not in told
    ]
    page.fill(Heading.RELEVANT, entries, budget)


def _add_thread(
    service: Service, store: Store, page: BriefingPage, thread: Thread, up_to: int
) -> None:
    """The summary, then the latest turns. What lies between gets an extractive summary."""
    turns = store.threads.tail(thread, MOST_TURNS)
    room, at = up_to - page.used, stamp(thread.updated_at, service.settings.zone)
    latest = BriefingPage([THREAD])
    latest.fill(THREAD, [item_line(service.settings, turn) for turn in turns], room, gaps=False)
    if not thread.summary and not latest.left_out:
        page.fill(THREAD, latest.sections.get(THREAD, [])[::-1], up_to)
        return

    latest = BriefingPage([THREAD])
    latest.fill(
        THREAD, [item_line(service.settings, turn) for turn in turns], room * 3 // 5, gaps=False
    )
    shown = latest.sections.get(THREAD, [])
    between = [turn for turn in turns[len(shown) :] if turn.position > thread.summarised][::-1]
    characters = (room - latest.used) * 3
    while characters > 30:
        given = shorten(thread.summary or "", characters)
        summary = f"{given} {extractive_summary(between, characters - len(given) - 1)}".strip()
        line = framing.line(thread.id, at, ["assistant", "summary of earlier turns"], summary)
        if tokens(line) + 8 <= room - latest.used:
            page.fill(THREAD, [BriefingLine(thread.id, line)] if summary else [], up_to)
            break
        characters = characters * 4 // 5
    page.fill(THREAD, shown[::-1], up_to)
    if between:
        page.left_out[THREAD] = len(between)


def _flag(page: BriefingPage, room: int) -> str:
    counts = ", ".join(f"{count} of {title.lower()}" for title, count in page.left_out.items())
    urgent = (
        "Hard constraints are missing"
        if Heading.CONSTRAINTS in page.left_out
        else "Some was left out"
    )
    flags = [
        f"Left out: {counts}. Raise max_tokens, or use recall.",
        f"{urgent}; raise max_tokens.",
    ]
    return next(
        framing.NOTE + flag
        for flag in flags
        if tokens(framing.NOTE + flag) <= max(room, FLAG_TOKENS)
    )
