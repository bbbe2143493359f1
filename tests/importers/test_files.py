"""Folders, archives, limits and files that can't be read."""

import gzip
import json
import os
import stat
import tracemalloc
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from keepwell.domain import InvalidInput
from keepwell.importers import limits
from keepwell.importers.reading import read
from tests.importers.reading import options, read_all, save, zipped
from tests.importers.samples import SAMPLES, entity, gpt_conversation, gpt_message, lines, pretty

UNREADABLE = {
    "empty.txt": (b"", "empty"),
    "photo.txt": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "isn't text"),
    "paper.txt": (b"%PDF-1.7\n", "PDF"),
    "page.txt": (b"<!DOCTYPE html><p>hunter2", "--format"),
    "settings.json": (b'{"key": "hunter2"}', "--format"),
    "chat.txt": (b'```json\n[{"memory": "hunter2"}]\n```', "code fence"),
    "none.json": (b"[]", "no entries"),
    "script.py": (b"key = 'hunter2'\n", "--format"),
    ".env": (b"KEY=hunter2\n", "--format"),
    "cut.json": (b'{"results": [\n{"memory": "hunter2', "cut short"),
    "cut.gz": (gzip.compress(b"- Likes tea\n" * 50)[:-12], "damaged"),
    "cut.zip": (zipped({"a.txt": "Tea"})[:-12], "damaged"),
    "book.xlsx": (zipped({"[Content_Types].xml": "<a/>"}), "save it as CSV"),
    "deep.json": (b'{"results": ' + b"[" * 100_000, "100 levels"),
    "twice.gz": (gzip.compress(gzip.compress(b"Tea")), "too deep in archives"),
    "other.db": (b"SQLite format 3\0" + b"hunter2" * 100, "database can't be read"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_an_unreadable_file_is_an_error_alone_and_a_skip_in_a_folder(load, load_folder, name):
    content, cause = UNREADABLE[name]
    with pytest.raises(InvalidInput, match=cause) as error:
        load(content, name)
    assert name in str(error.value) and "hunter2" not in str(error.value)
    result = load_folder({name: content, "tea.txt": "Likes tea"})
    assert result.contents == ["Likes tea"]
    assert cause in result.reasons[name]


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"format": "xml"}, "use one of keepwell, chatgpt"),
        ({"encoding": "hex"}, "--encoding"),
        ({"format": "mem0"}, "isn't JSON"),
        ({"format": "csv", "document": True}, "together"),
    ],
)
def test_a_bad_option_is_named(load, setting, cause):
    with pytest.raises(InvalidInput, match=cause):
        load("Likes tea", **setting)


def test_a_missing_path_or_empty_folder_is_an_error(tmp_path):
    with pytest.raises(InvalidInput, match="No such file"):
        read_all(tmp_path / "gone.json")
    with pytest.raises(InvalidInput, match="no files"):
        read_all(tmp_path)


def test_a_named_format_overrides_detection(load):
    assert load("Likes tea\n", "notes.log", format="pasted").contents == ["Likes tea"]


def test_a_folder_is_read_in_order_of_name_without_its_clutter(load_folder):
    files = {"z.txt": "Z", ".cursor/r.mdc": "R", "a.zip": zipped({"y.txt": "Y", "x.txt": "X"})}
    result = load_folder(files | {".git/a.txt": "Git", "node_modules/p/README.md": "Package"})
    assert [m.origin.file for m in result.memories] == [
        "a.zip/x.txt",
        "a.zip/y.txt",
        "z.txt",
        ".cursor/r.mdc",
    ]


@pytest.mark.skipif(os.name != "posix", reason="needs named pipes, and links that anyone may make")
def test_links_and_pipes_in_a_folder_are_not_opened(tmp_path):
    private = save(tmp_path / "outside/private.txt", "Private")
    folder = save(tmp_path / "folder/a.txt", "Likes tea").parent
    (folder / "file.txt").symlink_to(private)
    (folder / "dir").symlink_to(private.parent)
    os.mkfifo(folder / "pipe.txt")
    result = read_all(folder)
    assert result.contents == ["Likes tea"]
    assert list(result.reasons) == ["dir", "file.txt", "pipe.txt"]
    assert read_all(folder / "file.txt").contents == ["Private"]


def test_a_zip_is_never_extracted_and_is_opened_two_deep_but_not_through_links(load, tmp_path):
    link = zipfile.ZipInfo("link.txt")
    link.external_attr = stat.S_IFLNK << 16
    inner = zipped({"a.txt": "Inner", "third.zip": zipped({"a.txt": "Third"})})
    result = load(zipped({"../up.txt": "Tea", link: "a.txt", "inner.zip": inner}), "in/a.zip")
    assert result.contents == ["Inner", "Tea"]
    assert "symbolic link" in result.reasons["a.zip/link.txt"]
    assert "too deep" in result.reasons["a.zip/inner.zip/third.zip"]
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.zip", "in"]


def test_zips_inside_a_zip_share_its_limits(load):
    inner = zipped({"a.png": bytes(9_000_000)})
    result = load(zipped({"a.zip": inner, "b.zip": inner}), "both.zip")
    assert "isn't text" in result.reasons["both.zip/a.zip/a.png"]
    assert "200 times its size" in result.reasons["both.zip/b.zip"]


def test_a_compression_method_that_cannot_be_bounded_is_skipped(load):
    result = load(zipped({"a.txt": "Tea"}, zipfile.ZIP_BZIP2), "a.zip")
    assert "compression method" in result.reasons["a.zip/a.txt"]


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"a.txt": data})])
def test_an_archive_that_unpacks_too_far_is_refused(load, pack):
    with pytest.raises(InvalidInput, match="200 times its size"):
        load(pack(b" " * 17_000_000))


@pytest.mark.parametrize(
    ("limit", "content", "cause"),
    [
        ("MAX_FILE_BYTES", "Likes tea. " * 20, "larger than the limit"),
        ("MAX_FILES", zipped({f"{n}.txt": "Tea" for n in range(101)}), "more than the limit"),
        ("MAX_ZIP_INDEX_BYTES", zipped({f"{n}.txt": "Tea" for n in range(9)}), "more than"),
        ("MAX_PROSE", "Likes tea. " * 20, "limit for text"),
        ("MAX_PROSE_LINES", "Tea\n" * 101, "limit for text"),
        ("MAX_LINE", pretty([{"memory": "x" * 200_000}]), "a value is longer"),
        ("MAX_LINE", "text,date\n" + "x" * 200, "a row is longer"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "zip",
)
def test_a_file_past_a_limit_is_refused(load, monkeypatch, limit, content, cause):
    monkeypatch.setattr(limits, limit, 100)
    with pytest.raises(InvalidInput, match=cause):
        load(content)


@pytest.mark.parametrize("limit", ["MAX_ENTRY", "MAX_ENTRY_VALUES"])
def test_an_entry_past_a_limit_costs_only_itself(load, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 100)
    result = load(pretty([{"memory": "Big", "metadata": [[]] * 200}, {"memory": "Small"}]))
    assert result.contents == ["Small"]
    assert "limit for one entry" in result.skipped[0].reason


def test_a_line_past_a_limit_costs_only_itself(load, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE", 20_000)
    nested = "".join('{"a":' + "[" * depth + "]" * depth + "}\n" for depth in (100, 5000))
    result = load(
        lines(entity("A", "Rows"), entity("B", "x" * 20_000)) + nested + lines(entity("C"))
    )
    assert result.contents == ["A: Rows", "C: person"]
    assert [(s.origin.line, "limit" in s.reason) for s in result.skipped] == [
        (2, True),
        (3, True),
        (4, True),
    ]


@pytest.fixture
def large_export():
    chat = gpt_conversation(gpt_message("user", "Likes tea. " * 2000))
    return json.dumps([chat] * 700)


def test_an_export_is_streamed_and_not_held_in_memory(tmp_path, large_export):
    path = save(tmp_path / "conversations.json", large_export)
    tracemalloc.start()
    try:
        assert sum(1 for _ in read(path, options())) == 1401
        assert tracemalloc.get_traced_memory()[1] < len(large_export) / 2
    finally:
        tracemalloc.stop()


def test_progress_rises_to_the_total_as_records_are_taken(tmp_path, large_export):
    path = save(tmp_path / "a.zip", zipped({"a.json": large_export}, zipfile.ZIP_STORED))
    size = path.stat().st_size
    heard = []
    records = read(path, options(), lambda done, total: heard.append((done, total)))
    for _ in range(700):
        next(records)
    assert 0.4 < heard[-1][0] / size < 0.6
    list(records)
    assert heard == sorted(heard)
    assert (heard[0], heard[-1]) == ((0, size), (size, size))


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


@settings(
    max_examples=100,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(
    sample=st.sampled_from([text for _, text in SAMPLES.values() if text[0] in "[{"]),
    value=st.sampled_from([None, True, -1, 1e300, 10**30, "", "\ud800", [], [[]], {}, {"a": []}]),
    place=st.integers(0, 100),
)
def test_a_field_of_the_wrong_type_never_causes_a_crash(load, sample, value, place):
    is_lines = sample.startswith('{"')
    entries = [json.loads(part) for part in (sample.splitlines() if is_lines else [sample])]
    places = list(slots(entries))
    parent, key = places[place % len(places)]
    parent[key] = value
    try:
        load("\n".join(map(json.dumps, entries)), "a.json")
    except InvalidInput as error:
        assert "a.json" in str(error)
