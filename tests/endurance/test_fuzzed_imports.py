"""A file of any format, damaged in any way, gives usable records or one clear error."""

import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepwell.domain import MAX_CONTENT, MAX_NAME, MAX_TAGS, InvalidInput
from tests.endurance.seeded import seeded
from tests.importers.reading import read_all, save, zipped
from tests.importers.samples import SAMPLES

FRAGMENTS = [
    *('"', "\\", "\\ud83d", "\\u0000", "{", "}", "[", "]", ",", ":", "null", "NaN\n", "1e999"),
    *("9" * 5000, "-1", "\0", "\r", "\n", "\n\n", "\ufeff", "\t", ";", "sep=|\n", "```", "---\n"),
    *("# ", "- ", "[[", "]]", "@a.md", "<!--", "&a [*a]", "!!binary ", "? ", "<<: ", "= "),
    *("0000-00-00", "9999-12-31T23:59:59-23:59", "0001-01-01T00:00:00+23:59", "31/02/24", "²"),
]
INSERTED = st.sampled_from(FRAGMENTS).map(str.encode) | st.binary(max_size=3)
EDITS = st.lists(
    st.tuples(st.integers(0, 2000), st.sampled_from([0, 0, 1, 8, 2000]), INSERTED), max_size=3
)
PACKINGS = {
    "": lambda name, data: data,
    ".gz": lambda name, data: gzip.compress(data, mtime=0),
    ".zip": lambda name, data: zipped({name: data}),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


def edited(data, edits):
    for place, removed, inserted in edits:
        at = place % (len(data) + 1)
        data = data[:at] + inserted + data[at + removed :]
    return data


@seeded(400)
@given(
    sample=st.sampled_from(list(SAMPLES)),
    edits=EDITS,
    packing=st.sampled_from(["", "", "", *PACKINGS]),
    edits_once_packed=st.just([]) | st.just([]) | EDITS,
    format=st.none() | st.none() | st.sampled_from([*SAMPLES, "document"]),
)
def test_any_damage_is_survived(folder, sample, edits, packing, edits_once_packed, format):
    name, text = SAMPLES[sample]
    packed = PACKINGS[packing](name, edited(text.encode(), edits))
    path = save(folder / (name + packing), edited(packed, edits_once_packed))
    try:
        found = read_all(path, format=format, zone="Pacific/Apia")
    except InvalidInput as error:
        assert "\n" not in str(error) and "costs 5" not in str(error)
        return
    assert not any("costs 5" in skipped.reason for skipped in found.skipped)
    for record in found.memories + found.turns:
        assert record.content.strip() and len(record.content) <= MAX_CONTENT
        assert b"\0" not in record.content.encode()
        assert record.at is None or (record.at.tzinfo and 1000 <= record.at.year <= 9000)
    for memory in found.memories:
        assert len(memory.tags) <= MAX_TAGS and all(0 < len(tag) <= MAX_NAME for tag in memory.tags)


def test_a_number_of_thousands_of_digits_is_a_clear_error(folder):
    path = save(folder / "long.json", '[{"memory": "Likes tea", "id": ' + "1" * 5000 + "}]")
    with pytest.raises(InvalidInput, match="digits"):
        read_all(path)


@pytest.mark.parametrize("indent", [None, 1])
def test_entries_after_a_very_long_value_keep_their_text_and_their_line(folder, indent):
    entries = [{"memory": "One", "blob": "z\né" * 150_000}, {"memory": "Two"}]
    found = read_all(save(folder / "blob.json", json.dumps(entries, indent=indent)))
    assert found.contents == ["One", "Two"]
    assert [memory.origin.line for memory in found.memories] == ([2, 6] if indent else [1, 1])
