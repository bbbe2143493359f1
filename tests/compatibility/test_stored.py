"""What any release stored or exported opens whole."""

import gzip
import json

import pytest

from keepwell.domain import Refused
from keepwell.service.admin.api_tokens import verify_token
from keepwell.service.background.maintain import maintain
from keepwell.service.transfer.importing import ImportOptions, import_path
from tests.compatibility import sample
from tests.compatibility.freeze import RELEASES
from tests.compatibility.sample import ANA, BO, CY, call


@pytest.fixture(params=sorted(RELEASES.iterdir()), ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture
def reopened(world, release):
    world.home.mkdir()
    store = gzip.decompress((release / "keepwell.db.gz").read_bytes())
    (world.home / "keepwell.db").write_bytes(store)
    world.clock.now = sample.READ_AT
    return world.service(models={"reranker": ""})


def as_far_as(old, new):
    """`new`, less the fields that have been added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_far_as(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_far_as, old, new))
    return new


def lines_of(release, user):
    return [json.loads(line) for line in (release / f"{user}.jsonl").read_bytes().splitlines()]


def assert_same_lines(old, new):
    def in_order(lines):
        named = ("type", "id", "memory", "kind", "other")
        return sorted(lines[1:-1], key=lambda line: [line.get(field, "") for field in named])

    for then, now in zip(in_order(old), in_order(new), strict=True):
        assert as_far_as(then, now) == then


def found(service, query, **arguments):
    return [
        match.content for match in call(service, ANA, "recall", query=query, **arguments).results
    ]


@pytest.mark.sqlite
def test_a_store_reads_as_it_did(reopened, release):
    then = json.loads((release / "readings.json").read_bytes())
    assert as_far_as(then, sample.readings(reopened)) == then
    for caller in (ANA, BO):
        assert_same_lines(lines_of(release, caller.user), sample.exported(reopened, caller))
    reopened.database.check()


@pytest.mark.sqlite
def test_a_store_goes_on_from_where_it_was_left(reopened, release, tmp_path):
    assert maintain(reopened, lambda step: None).extracted == 1
    assert "I am allergic to peanuts" in found(reopened, "which nuts make me ill?")
    assert "I keep bees on the roof." in found(reopened, "beekeeping", search="turns")
    assert "Zoë" in found(reopened, "会議")[0]
    assert call(reopened, ANA, "review").conflicts[0].newer.content == "My manager is Priya"
    assert call(reopened, ANA, "remember", content="I play chess").status == "reinforced"
    assert call(reopened, ANA, "remember", content="I live in Lima").superseded
    with pytest.raises(Refused, match="paused"):
        call(reopened, CY, "remember", content="I row")

    secrets = json.loads((release / "tokens.json").read_bytes())
    assert verify_token(reopened, secrets["live"]).limits.read_only
    assert verify_token(reopened, secrets["revoked"]) is None

    # Neither what was imported before, nor what was forgotten, comes in again.
    before = call(reopened, ANA, "list").total
    (tmp_path / "table.csv").write_text(f"{sample.TABLE}{sample.FORGOTTEN},,\n")
    import_path(reopened, ANA, tmp_path / "table.csv")
    assert call(reopened, ANA, "list").total == before


def test_an_export_is_imported_whole(world, release):
    world.clock.now = sample.READ_AT
    service = world.service()
    import_path(service, ANA, release / "ana.jsonl", ImportOptions(keep_released=True))
    then, now = lines_of(release, "ana"), sample.exported(service, ANA)
    # With no team here, what a team shared becomes the person's own.
    for line in then:
        if line.get("scope", {}).get("kind") == "team":
            line["scope"]["kind"] = "project"
        if line.get("sensitive") == []:  # screening may find more than it did
            del line["sensitive"]
    assert_same_lines(then, now)
