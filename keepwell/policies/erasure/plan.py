"""Deciding what forgetting erases, scrubs and leaves. Nothing here reads or writes the store."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from keepwell.domain import Access, Block, InvalidInput, Item, Memory, Thread, Turn
from keepwell.policies.access import may_remove
from keepwell.policies.erasure.facts import (
    Resembled,
    Restated,
    blanked,
    content_terms,
    phrases_of,
    source_part,
)
from keepwell.text.phrases import Phrase, in_pieces, merged, without, wording
from keepwell.text.sentences import Span

Holder = Item | Thread | Block
ONE_THOUGHT = 400
"""A memory of up to this many characters goes whole or not at all, unless its words are cut."""
TELLING_TURN = 3
"""A turn with fewer terms, such as "Yes, do that", is said again without being restated."""


@dataclass(frozen=True, slots=True)
class Text:
    """An item's content, a thread's summary, a block's text, or an earlier `version` of one."""

    holder: Holder
    content: str
    version: int | None = None

    @property
    def seal(self) -> str:
        """Names the text in a token, which must hold none of it."""
        earlier = "-" * (isinstance(self.holder, Memory) and self.version is not None)
        return f"{self.holder.id}:{zlib.crc32(self.content.encode()):x}{earlier}"


@dataclass(frozen=True, slots=True)
class Cut:
    text: Text
    spans: Sequence[Span]

    @property
    def after(self) -> str:
        return without(self.text.content, self.spans)


@dataclass(frozen=True, slots=True)
class Selection:
    """What is to be forgotten. A token stands for one of these."""

    ids: Sequence[str] = ()
    cuts: Mapping[str, Sequence[Span]] = field(default_factory=dict)
    """Parts of texts, by seal."""
    kind: Literal["facts", "container", "offer"] = "facts"
    """Clearing a thread, scope or project scrubs nothing outside it. An offer leads to no other."""
    previewed: Mapping[str, Sequence[Span]] | None = None
    """By seal, all that may change: some spans of a text, or with none all of it."""
    whole: str | None = None
    """The id of the project that goes with it, or "everything"."""

    def narrowed(self, ids: Collection[str]) -> "Selection":
        """Only these of what was previewed, and what follows from them."""
        wanted, previewed = set(ids), self.previewed or {}
        if strange := wanted - {id_in(seal) for seal in previewed}:
            raise InvalidInput(
                f"ids: {min(strange)!a} is not in that preview, so nothing was erased; "
                "leave confirm out to erase it by id"
            )
        spared = {*self.ids, *map(id_in, self.cuts)} - wanted
        # A part that only followed from the selection is now asked for by itself.
        parts = {seal: spans for seal, spans in previewed.items() if id_in(seal) in wanted}
        return Selection(
            [id_in(seal) for seal, spans in parts.items() if not (spans or _is_summary(seal))],
            {seal: spans for seal, spans in parts.items() if spans},
            self.kind,
            {seal: spans for seal, spans in previewed.items() if id_in(seal) not in spared},
        )


@dataclass(frozen=True, slots=True)
class Holdings:
    """All that a selection could bear on. Some of it may lie outside the caller's reach."""

    access: Access
    holders: Mapping[str, Holder]
    texts: Sequence[Text]
    evidence: Mapping[str, Sequence[str]]
    """What each memory cites."""
    locked: Collection[str] = ()
    """The blocks that are read-only to this caller."""

    def has(self, id: str) -> bool:
        return id in self.holders and self.holders[id].scope in self.access.readable

    def shows(self, holder: Holder) -> bool:
        return holder.scope in self.access.readable and not _is_held(holder)

    def may_change(self, holder: Holder) -> bool:
        author = holder.author if isinstance(holder, Item) else self.access.user
        return may_remove(self.access, holder.scope, author) and holder.id not in self.locked


@dataclass(frozen=True)
class Plan:
    selection: Selection
    holdings: Holdings
    erased: Sequence[Holder]
    derived: Sequence[Item]
    """Erased with them: what rests on them alone, and copies that nobody keeps on purpose."""
    scrubbed: Sequence[Cut]
    unsummarised: Sequence[Text]
    """Summaries of turns that are erased or scrubbed."""
    resembling: Sequence[Cut]
    """These stay."""

    @property
    def changes(self) -> bool:
        return bool(self.erased or self.scrubbed or self.unsummarised or self.selection.whole)

    @property
    def edited(self) -> set[str]:
        return {text.holder.id for text in (*(c.text for c in self.scrubbed), *self.unsummarised)}

    @cached_property
    def previewed(self) -> Selection:
        """The selection that does this and no more, whatever is stored in the meantime."""
        whole = [*map(_seal, (*self.erased, *self.derived)), *(t.seal for t in self.unsummarised)]
        allowed = {cut.text.seal: cut.spans for cut in self.scrubbed} | dict.fromkeys(whole, ())
        return replace(self.selection, previewed=allowed)

    def offer(self) -> Selection:
        """What resembles it, as far as the caller may remove that."""
        open_to = (cut for cut in self.resembling if self.holdings.may_change(cut.text.holder))
        return selecting(open_to, "offer")


def id_in(seal: str) -> str:
    return seal.partition(":")[0]


def _is_summary(seal: str) -> bool:
    return seal.startswith("h_") and ":" in seal


def selecting(cuts: Iterable[Cut], kind: Literal["facts", "offer"]) -> Selection:
    """A short memory, or an item of which nothing would be left, is erased rather than cut."""
    ids, parts = [], {}
    for cut in cuts:
        text, holder = cut.text, cut.text.holder
        short = isinstance(holder, Memory) and len(text.content) <= ONE_THOUGHT
        if text.version is None and isinstance(holder, Item) and (short or _is_all(cut)):
            ids.append(holder.id)
        else:
            parts[text.seal] = cut.spans
    return Selection(ids, parts, kind)


def plan_forgetting(selection: Selection, holdings: Holdings, close: Collection[str] = ()) -> Plan:
    """`close` holds sentences that a model found alike. They are only ever offered."""
    holders, previewed = holdings.holders, selection.previewed

    def allowed(seal: str, spans: Sequence[Span] = ()) -> bool:
        if previewed is None or seal not in previewed:
            return previewed is None
        seen = merged(previewed[seal])
        return not seen or (bool(spans) and merged([*seen, *spans]) == seen)

    asked = [holders[id] for id in dict.fromkeys(selection.ids) if holdings.has(id)]
    erased = {holder.id: holder for holder in asked if allowed(_seal(holder))}
    facts = [t for t in holdings.texts if t.holder.id in erased and _is_fact(t, selection)]
    others = [text for text in holdings.texts if text.holder.id not in erased]

    spans = _restatements(facts, others, holdings) if selection.kind != "container" else {}
    copies = _copies(spans, others, erased)
    following = copies | _derived(holdings, erased.keys() | copies.keys())
    # What was extracted since the preview holds only words that the preview showed.
    derived = {
        id: item
        for id, item in following.items()
        if allowed(_seal(item)) or (_is_extracted(item) and id not in copies)
    }
    gone = erased.keys() | derived.keys()
    # What changed or came after the preview is offered afresh.
    doubted = {holder.id for holder in (*asked, *following.values())} - gone
    others = [text for text in others if text.holder.id not in gone]

    stating = [*facts, *(t for t in holdings.texts if t.holder.id in copies.keys() & gone)]
    for turn, fact in _sources(stating, others, holdings):
        found = spans.setdefault(turn.seal, [])
        part = source_part(fact, turn.content, found)
        if selection.kind != "container" and _is_own(turn.holder, holdings.access):
            found += part
        if not found:
            doubted.add(turn.holder.id)
    doubted |= {id for id, cited in holdings.evidence.items() if _has_turn(cited, erased)}

    scrubbed = []
    for text in others:
        chosen = selection.cuts.get(text.seal, ()) if holdings.may_change(text.holder) else ()
        cut = Cut(text, merged([*spans.get(text.seal, ()), *chosen]))
        if cut.spans and allowed(text.seal, cut.spans) and not _is_bare_memory(cut):
            scrubbed.append(cut)

    changed = [*erased.values(), *derived.values(), *(cut.text.holder for cut in scrubbed)]
    stale = _summaries_of(changed, others)
    unsummarised = [text for text in stale if allowed(text.seal)]
    dropped = {text.holder.id for text in unsummarised}
    doubted |= {text.holder.id for text in stale}
    scrubbed = [cut for cut in scrubbed if cut.text.holder.id not in dropped]

    resembling = []
    if selection.kind != "offer":
        left = [t for t in others if t.holder.id not in dropped and holdings.shows(t.holder)]
        resembled = Resembled((t.content for t in facts if not _is_held(t.holder)), close)
        resembling = _resembling(left, scrubbed, resembled, doubted)
    return Plan(
        selection,
        holdings,
        list(erased.values()),
        list(derived.values()),
        scrubbed,
        unsummarised,
        resembling,
    )


def phrases_in(text: Text) -> set[Phrase]:
    """The wordings whose restatement goes with it. A turn says too much to go by its parts."""
    if isinstance(text.holder, Memory):
        return phrases_of(text.content)
    telling = len(content_terms(text.content)) >= TELLING_TURN
    return set(in_pieces(wording(text.content))) if telling else set()


def _is_fact(text: Text, selection: Selection) -> bool:
    return isinstance(text.holder, Memory if selection.kind == "container" else Item)


def _restatements(
    facts: Sequence[Text], others: Sequence[Text], holdings: Holdings
) -> dict[str, list[Span]]:
    """By seal. Forgetting something private leaves the team's records alone.

    What is held was never in use, and may quote the user's own words to seem harmless, so it
    touches only what is held too.
    """
    phrases = [(text.holder, phrases_in(text)) for text in facts]
    in_held = Restated(phrase for _, some in phrases for phrase in some)
    phrases = [(holder, some) for holder, some in phrases if not _is_held(holder)]
    in_private = Restated(phrase for _, some in phrases for phrase in some)
    in_team = Restated(p for holder, some in phrases if holder.scope.shared for p in some)
    found = {}
    for text in others:
        holder = text.holder
        if holdings.may_change(holder) and _is_own(holder, holdings.access):
            private = in_held if _is_held(holder) else in_private
            restated = in_team if holder.scope.shared else private
            # Cutting words out of a memory's clause would leave it saying something else.
            if spans := restated.within(text.content, _is_memory(text)):
                found[text.seal] = list(spans)
    return found


def _copies(
    spans: Mapping[str, Sequence[Span]], others: Sequence[Text], erased: Mapping[str, Holder]
) -> dict[str, Item]:
    """Memories that say nothing else. One that was stored on purpose is only offered."""
    occasions = {_occasion(memory) for memory in erased.values() if isinstance(memory, Memory)}
    return {
        memory.id: memory
        for text in others
        if isinstance(memory := text.holder, Memory)
        and text.seal in spans
        and _is_bare_memory(Cut(text, spans[text.seal]))
        and (memory.held or (memory.confidence is not None and _occasion(memory) in occasions))
    }


def _occasion(memory: Memory) -> object:
    """The same words about another day are another fact."""
    day = memory.valid_from.date() if memory.kind == "episode" else None
    return day, memory.dates


def _derived(holdings: Holdings, erased: Collection[str]) -> dict[str, Item]:
    """Insights that cite any of what is erased, and extracted memories with no other source."""
    citing = defaultdict(list)
    for id, cited in holdings.evidence.items():
        for source in cited:
            citing[source].append(id)
    sources_left = {id: len(cited) for id, cited in holdings.evidence.items()}
    derived: dict[str, Item] = {}
    waiting = sorted(erased)
    for source in waiting:
        for id in citing[source]:
            sources_left[id] -= 1
            memory = holdings.holders.get(id)
            if id in erased or id in derived or not isinstance(memory, Memory):
                continue
            if memory.kind == "insight" or (memory.confidence is not None and not sources_left[id]):
                derived[id] = memory
                waiting.append(id)
    return derived


def _sources(
    facts: Sequence[Text], others: Sequence[Text], holdings: Holdings
) -> Iterable[tuple[Text, str]]:
    """Each source turn with the wording drawn from it, in whichever of the user's scopes."""
    turns = {text.holder.id: text for text in others if isinstance(text.holder, Turn)}
    for fact in facts:
        for id in holdings.evidence.get(fact.holder.id, ()):
            turn = turns.get(id)
            if turn and (not turn.holder.scope.shared or turn.holder.scope == fact.holder.scope):
                yield turn, fact.content


def _summaries_of(changed: Sequence[Holder], others: Sequence[Text]) -> list[Text]:
    earliest: dict[object, int] = {}
    for turn in changed:
        if isinstance(turn, Turn):
            thread = turn.scope, turn.thread
            earliest[thread] = min(turn.position, earliest.get(thread, turn.position))
    return [
        text
        for text in others
        if isinstance(one := text.holder, Thread)
        and earliest.get((one.scope, one.name), one.summarised + 1) <= one.summarised
    ]


def _resembling(
    texts: Sequence[Text], scrubbed: Sequence[Cut], resembled: Resembled, doubted: Collection[str]
) -> list[Cut]:
    """Each is given as it will read once the plan is applied."""
    after = {cut.text.seal: cut.after for cut in scrubbed}
    found = []
    for text in texts:
        left = Text(text.holder, after.get(text.seal, text.content), text.version)
        spans = resembled.within(left.content)
        if not spans and text.holder.id in doubted and text.version is None:
            spans = [(0, len(left.content))]
        if spans:
            found.append(Cut(left, spans))
    return found


def _seal(holder: Holder) -> str:
    """A memory or a block that was reworded since the preview is not what was shown."""
    if isinstance(holder, Turn | Thread):
        return holder.id
    return Text(holder, holder.text if isinstance(holder, Block) else holder.content).seal


def _has_turn(cited: Sequence[str], erased: Mapping[str, Holder]) -> bool:
    return any(isinstance(erased.get(id), Turn) for id in cited)


def _is_own(holder: Holder, access: Access) -> bool:
    """Not even an admin changes a teammate's words unasked."""
    if not holder.scope.shared:
        return holder.scope.user == access.user
    own = not isinstance(holder, Item) or holder.author == access.user
    return own and holder.scope in access.writable


def _is_extracted(item: Item) -> bool:
    return isinstance(item, Memory) and item.confidence is not None and item.kind != "insight"


def _is_held(holder: Holder) -> bool:
    return isinstance(holder, Item) and bool(holder.held)


def _is_memory(text: Text) -> bool:
    return isinstance(text.holder, Memory) and text.version is None


def _is_all(cut: Cut) -> bool:
    return not wording(blanked(cut.text.content, cut.spans))


def _is_bare_memory(cut: Cut) -> bool:
    return _is_memory(cut.text) and _is_all(cut)
