"""What `forget` answers: what it did, what its token would do, and what stays."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import Field

from keepwell.domain import Block, Item, Memory, ScopeKind, Thread, Turn
from keepwell.policies.erasure.plan import Cut, Holder, Plan, Text
from keepwell.service.results import Data, ItemView, Result, glimpse, notices, optional, stamp
from keepwell.text import framing
from keepwell.text.budget import pack, shorten, tokens
from keepwell.text.phrases import without

MAX_LISTED = 200
SAMPLE = 10
"""Of a whole thread or scope. What goes besides it is all shown."""
MOST_STAYING = 10
CONTEXT = 60
QUOTED = 300


class Quote(Data):
    id: str
    place: str
    """Such as "turn", "summary" or "user block, earlier text"."""
    scope: ScopeKind
    at: str
    before: str
    after: str | None = optional()
    """How it will read. Empty if it goes whole."""

    def line(self) -> str:
        details = [self.place, f"{self.scope} scope"]
        if self.after is None:
            return framing.line(self.id, self.at, [*details, "stays"], self.before)
        if not self.after:
            return framing.line(self.id, self.at, [*details, "goes whole"], self.before)
        before = framing.line(self.id, self.at, [*details, "now"], self.before)
        return before + "\n" + framing.line(self.id, self.at, ["would become"], self.after)

    def cost(self) -> int:
        return tokens(self.model_dump_json())


class Forgotten(Result):
    forgotten: list[str] = Field(default=[])
    erasure: Literal["done", "pending"] | None = None
    candidates: list[ItemView] = Field(default=[])
    """The memories and turns that the token erases."""
    edits: list[Quote] | None = optional()
    """What else the token changes."""
    stays: list[Quote] | None = optional()
    """What resembles it, and is not under the token."""
    confirm: str | None = None
    total: int | None = optional()
    """How many were erased, if more than are listed; in a preview, how many would be."""
    unknown: list[str] | None = optional()
    derived: list[str] | None = optional()
    """Insights and extracted memories that go with it."""
    scrubbed: list[str] | None = optional()
    """Turns, summaries, blocks and other memories that lose some of their text."""
    unseen: int | None = optional()
    """How many things the token changes that are held, or in the user's other projects."""
    mentions: list[str] | None = optional()
    """What still seems to mention it."""

    def lines(self) -> list[str]:
        named = {"Forgot": self.forgotten, "Unknown ids:": list(map(ascii, self.unknown or ()))}
        if self.erasure:
            named["Also erased what was derived from it:"] = self.derived or []
            named["Also removed it from"] = self.scrubbed or []
        lines = [f"{name} {', '.join(ids)}." for name, ids in named.items() if ids]
        lines.append(f"Erasure: {self.erasure}." if self.erasure else "Nothing was erased.")
        quoted = [one.line() for one in self.quoted]
        return [*lines, framing.HEADER, *quoted] if quoted else lines

    @property
    def quoted(self) -> list[ItemView | Quote]:
        return [*self.candidates, *(self.edits or ()), *(self.stays or ())]


def outcome(plan: Plan) -> Forgotten:
    """The ids that applying the plan touches."""
    shows = plan.holdings.shows
    forgotten = [holder.id for holder in plan.erased if not isinstance(holder, Thread)]
    edited = [text.holder for text in (*(c.text for c in plan.scrubbed), *plan.unsummarised)]
    return Forgotten(
        forgotten=forgotten[:MAX_LISTED],
        total=len(forgotten) if len(forgotten) > MAX_LISTED else None,
        derived=_ids(filter(shows, plan.derived)),
        scrubbed=_ids(filter(shows, edited)),
        mentions=_ids(cut.text.holder for cut in plan.resembling),
    )


def proposal(
    plan: Plan, token: str, staying: Sequence[Cut], zone: ZoneInfo, budget: int
) -> Forgotten:
    """The whole plan, as far as it fits and the caller may see it."""
    shows = plan.holdings.shows
    chosen = [holder for holder in plan.erased if isinstance(holder, Item) and shows(holder)]
    sampled = chosen[:SAMPLE] if plan.selection.kind == "container" else chosen
    items = [*sampled, *filter(shows, plan.derived)]
    whole = [*_wholes(plan.erased), *plan.unsummarised]
    changes = [_quote(text, zone, text.content, "") for text in whole if shows(text.holder)]
    changes += _quotes([cut for cut in plan.scrubbed if shows(cut.text.holder)], zone, edit=True)

    edits, _ = pack(changes, budget // 2, Quote.cost, lambda quote: None)
    budget -= sum(quote.cost() for quote in edits)
    views = (glimpse(item, zone, QUOTED) for item in items)
    candidates, _ = pack(views, budget, ItemView.cost, lambda view: None)

    total = sum(not isinstance(one, Thread) for one in (*plan.erased, *plan.derived))
    unlisted = len(chosen) + len(items) - len(sampled) - len(candidates) + len(changes) - len(edits)
    affected = [*plan.erased, *plan.derived, *(cut.text.holder for cut in plan.scrubbed)]
    hidden = sum(not shows(holder) for holder in affected)
    return outcome(plan).model_copy(
        update={
            "forgotten": [],
            "candidates": candidates,
            "edits": edits,
            "stays": stays(staying, zone),
            "confirm": token,
            "total": total,
            "unseen": hidden or None,
            "notice": notices(
                f"{unlisted} more of its changes are not shown here." if unlisted else None,
                f"It also reaches {hidden} held or in other projects." if hidden else None,
            ),
        }
    )


def stays(cuts: Sequence[Cut], zone: ZoneInfo) -> list[Quote]:
    return _quotes(cuts[: 20 * MOST_STAYING], zone, edit=False)[:MOST_STAYING]


def _ids(holders: Iterable[Holder]) -> list[str]:
    return list(dict.fromkeys(holder.id for holder in holders))[:MAX_LISTED]


def _wholes(erased: Sequence[Holder]) -> Iterator[Text]:
    for holder in erased:
        if isinstance(holder, Block):
            yield Text(holder, holder.text)
        elif isinstance(holder, Thread) and holder.summary:
            yield Text(holder, holder.summary)


def _quotes(cuts: Iterable[Cut], zone: ZoneInfo, *, edit: bool) -> list[Quote]:
    """Each change with the words around it. One that several versions share is given once."""
    found: dict[tuple[str, str], Quote] = {}
    for cut in cuts:
        content = cut.text.content
        for start, end in cut.spans:
            low, high = max(start - CONTEXT, 0), end + CONTEXT
            near = [(max(a - low, 0), b - low) for a, b in cut.spans[:50] if a < high and b > low]
            lead, tail = "…" * (low > 0), "…" * (high < len(content))
            after = lead + without(content[low:high], [*near, (start - low, end - low)]) + tail
            quote = _quote(cut.text, zone, lead + content[low:high] + tail, after if edit else None)
            found.setdefault((quote.id, quote.before), quote)
    return list(found.values())


def _quote(text: Text, zone: ZoneInfo, before: str, after: str | None) -> Quote:
    holder = text.holder
    match holder:
        case Memory():
            place, at = "memory", holder.valid_from
        case Turn():
            place, at = f"{holder.role} turn", holder.valid_from
        case Thread():
            place, at = "summary", holder.updated_at
        case Block():
            place, at = f"{holder.label} block", holder.updated_at
    return Quote(
        id=holder.id,
        place=place if text.version is None else f"{place}, earlier text",
        scope=holder.scope.kind,
        at=stamp(at, zone),
        before=shorten(before, QUOTED + 2 * CONTEXT),
        after=after,
    )
