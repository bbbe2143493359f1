"""Programs written against any release keep working."""

import json
from copy import deepcopy

import pytest

from tests.compatibility.breaks import breaks
from tests.compatibility.freeze import RELEASES
from tests.compatibility.surface import surface

GONE = object()
LIMIT = "tool recall/accepts/properties/limit"
MATCH = "tool recall/returns/properties/results/items"
FLAGS = "command keepwell recall/accepts"


@pytest.fixture(scope="module")
def today():
    return surface()


def edited(original, path, value):
    copy = deepcopy(original)
    *parents, last = path.split("/")
    holder = copy
    for key in parents:
        holder = holder[key]
    if value is GONE:
        del holder[last]
    else:
        holder[last] = value(holder[last]) if callable(value) else value
    return copy


@pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda path: path.name)
def test_all_that_a_release_offered_is_still_offered(today, release):
    assert breaks(json.loads((release / "surface.json").read_bytes()), today) == []


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("tool graph", GONE),
        ("prompt brief/accepts/properties/thread", GONE),
        ("python Memory.recall/accepts/properties/argument 1: query", GONE),
        ("settings/accepts/properties/decay/properties/enabled", GONE),
        (LIMIT, GONE),
        (f"{LIMIT}/maximum", 10),
        (f"{LIMIT}/type", "string"),
        ("tool recall/accepts/properties/query/maxLength", 100),
        ("tool recall/accepts/properties/kinds/items/enum", lambda kinds: kinds[1:]),
        ("tool remember/accepts/properties/importance/type", "integer"),
        ("tool record/accepts/properties/turns/items/required", lambda names: [*names, "at"]),
        (f"{FLAGS}/properties/--deep", GONE),
        (f"{FLAGS}/properties/--tag", {"type": "string"}),
        (f"{FLAGS}/required", lambda names: [*names, "--limit"]),
        (f"{MATCH}/properties/score", GONE),
        (f"{MATCH}/properties/score", lambda was: {"anyOf": [was, {"type": "null"}]}),
        (f"{MATCH}/required", lambda names: [name for name in names if name != "id"]),
    ],
)
def test_a_removal_a_new_demand_or_a_narrower_type_is_a_break(today, path, value):
    (found,) = {said.split(" accepts")[0] for said in breaks(today, edited(today, path, value))}
    assert found.startswith(path.partition("/")[0])


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("tool ponder", {}),
        ("tool recall/accepts/properties/mood", {"type": "string"}),
        ("tool recall/accepts/required", []),
        (f"{LIMIT}/maximum", 10_000),
        (f"{LIMIT}/type", "number"),
        (LIMIT, lambda was: {"anyOf": [{"type": "string"}, was]}),
        ("tool recall/accepts/properties/kinds/items/enum", lambda kinds: [*kinds, "dream"]),
        (f"{FLAGS}/properties/--shallow", {"type": "boolean"}),
        (f"{MATCH}/properties/colour", {"type": "string"}),
    ],
)
def test_an_addition_is_no_break(today, path, value):
    assert breaks(today, edited(today, path, value)) == []
