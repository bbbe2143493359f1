"""The inspector: a recall with its reasons, and the gate without its write."""

from dataclasses import dataclass

from starlette.responses import Response

from keepwell.domain import KeepwellError
from keepwell.server.dashboard import glossary
from keepwell.server.dashboard.visit import Visit
from keepwell.service.tools.recall import Recall, Recalled
from keepwell.service.views.inspector import rehearse, trace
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
    access = visit.viewer.assistant(visit.project, visit.given("agent"))
    traced = error = None
    if visit.question:
        given = {name: visit.given(name) for name in ("search", "as_of", "deep")}
        try:
            traced = trace(visit.service, access, Recall.parse({**given, "query": visit.question}))
        except KeepwellError as problem:
            error = problem
    bars = _bars(traced.recalled) if traced else {}
    return visit.render(
        "inspector.html",
        error,
        trace=traced,
        bars=bars,
        colours={part.name: part.colour for bar in bars.values() for part in bar},
        glossary=glossary,
        agents=visit.viewer.agents(access.project),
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
    return visit.render("gate.html", error, rehearsal=rehearsal)


def _bars(recalled: Recalled) -> dict[str, list[Segment]]:
    """Each result's parts on one scale. A part has the same colour in every bar."""
    parts = {match.id: match.explain or {} for match in recalled.results}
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
