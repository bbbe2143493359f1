"""The inspector: a recall with its reasons, and the gate without its write."""

from dataclasses import dataclass

from starlette.responses import Response

from keepwell.domain import KeepwellError
from keepwell.language.outputs import likeliest
from keepwell.server.dashboard.pages.memories import RECALLED
from keepwell.server.dashboard.visit import Visit
from keepwell.service.tools.recall import Recall
from keepwell.service.views.inspector import Trace, trace
from keepwell.service.views.rehearsal import rehearse
from keepwell.service.write.drafting import Remember

COLOURS = 8


@dataclass(frozen=True, slots=True)
class Segment:
    name: str
    value: float
    colour: int
    start: float
    width: float
    """Of 100. A part that lowers the score has none."""


def search(visit: Visit) -> Response:
    traced = error = None
    if visit.question:
        given = {name: visit.given(name) for name in RECALLED}
        try:
            request = Recall.parse({**given, "query": visit.question})
            traced = trace(visit.viewer, visit.assistant, request, visit.given("about").strip())
        except KeepwellError as problem:
            error = problem
    bars = _bars(traced) if traced else {}
    return visit.render(
        "inspector.html",
        error,
        trace=traced,
        bars=bars,
        colours={part.name: part.colour for bar in bars.values() for part in bar},
    )


def gate(visit: Visit) -> Response:
    rehearsal = error = None
    if visit.form["content"]:
        access = visit.viewer.assistant(visit.project)
        try:
            request = Remember.parse({name: visit.form[name] for name in ("content", "source")})
            rehearsal = rehearse(visit.service, access, request)
        except KeepwellError as problem:
            error = problem
    return visit.render("gate.html", error, rehearsal=rehearsal, likeliest=likeliest)


def _bars(traced: Trace) -> dict[str, list[Segment]]:
    """Each result's parts on one scale. A part has the same colour in every bar."""
    parts = {
        match.id: {
            name: part for name, part in traced.parts.get(match.id, {}).items() if round(part, 3)
        }
        for match in traced.recalled.results
    }
    names = list(dict.fromkeys(name for one in parts.values() for name in one))
    longest = max((sum(v for v in one.values() if v > 0) for one in parts.values()), default=0)
    bars: dict[str, list[Segment]] = {id: [] for id in parts}
    for id, one in parts.items():
        start = 0.0
        for name in sorted(one, key=names.index):
            width = round(100 * one[name] / longest, 2) if one[name] > 0 else 0
            bars[id].append(Segment(name, one[name], names.index(name) % COLOURS, start, width))
            start += width
    return bars
