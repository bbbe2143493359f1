"""Every format, saved as editors, Windows and macOS save files."""

import gzip
import json
import re
import unicodedata
from dataclasses import replace

import pytest

from keepwell.domain import InvalidInput
from keepwell.importers.detection import FORMATS
from tests.importers.reading import zipped
from tests.importers.samples import SAMPLES, pretty

FORMS = {
    "utf-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-le"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: f"\n\n{text}\n  \n\n",
    "no last newline": str.rstrip,
    "trailing spaces": lambda text: text.replace("\n", " \n"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


def substance(result):
    records = (one for one in result.records[1:] if "--encoding" not in getattr(one, "message", ""))
    return result.formats, [replace(record, origin=None) for record in records]


def test_every_format_has_a_sample():
    assert {*SAMPLES, "document"} == {name for name, one in FORMATS.items() if not one.is_database}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("format", [*SAMPLES, "document"])
def test_a_saved_form_gives_the_same_records_as_the_clean_file(load, format, form):
    name, text = SAMPLES.get(format, SAMPLES["rules"])
    clean = load(text, name, document=format == "document")
    assert clean.formats == [format] and "Zoë" in repr(clean.records)
    saved = load(FORMS[form](text), name, document=format == "document")
    assert substance(saved) == substance(clean)


@pytest.mark.parametrize("format", ["mcp-memory", "mem0", "chatgpt", "claude-code", "letta"])
def test_json_is_read_with_separate_accents(load, format):
    name, text = SAMPLES[format]
    saved = unicodedata.normalize("NFD", text)
    assert substance(load(saved, name)) == substance(load(text, name))


@pytest.mark.parametrize("format", SAMPLES)
def test_content_decides_the_format_whatever_the_name(load, format):
    _, text = SAMPLES[format]
    assert load(text, "download").formats == [format]
    assert load(zipped({"inner/notes.txt": text}), "download").formats == [format]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_into_a_file_is_decoded(load, encoding):
    table = "text,id\n" + f"Tea,{'0' * 110_000}\n" * 10 + "Zoë’s café,1\n"
    assert load(table.encode(encoding), "a.csv").contents[-1] == "Zoë’s café"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("shift", ["", "x"])
def test_a_large_file_of_wide_characters_is_decoded(load, encoding, shift):
    table = f"text,id{shift}\n" + f"東京,{'😀' * 30_000}\n" * 10
    assert load(table.encode(encoding), "a.csv").contents == ["東京"] * 10


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1250", "Bydlí v Brně a má rád příliš žluťoučké koně"),
        ("cp1251", "Я живу в Москве и люблю чай"),
        ("cp932", "会議は毎週火曜日に東京で行う"),
        ("utf-8", "a → b ├── ✅ ❌ │ │ └──"),
    ],
)
def test_an_encoding_is_detected_and_a_guess_is_pointed_out(load, encoding, words):
    saved = f"- {words}\n".encode(encoding)
    found, named = load(saved), load(saved, encoding=encoding)
    assert found.contents == named.contents == [words]
    assert (encoding in found.remarks, named.remarks) == (encoding != "utf-8", "")


@pytest.mark.parametrize("format", ["chatgpt", "claude-ai", "claude-code", "letta", "openmemory"])
def test_roles_and_states_are_read_in_any_case(load, format):
    name, text = SAMPLES[format]
    saved = re.sub(r'"(user|human|active)"(?!,\n +"value")', lambda word: word[0].upper(), text)
    assert saved != text
    assert substance(load(saved, name)) == substance(load(text, name))


def test_what_json_forbids_is_refused_with_its_line(load):
    with pytest.raises(InvalidInput, match=r"line 4.*NaN"):
        load(pretty([{"memory": "Is NaN", "rank": float("nan")}]))


@pytest.mark.parametrize("piece", [1, 5, 7, 1 << 16])
def test_half_an_emoji_costs_only_itself(load, monkeypatch, piece):
    monkeypatch.setattr("keepwell.importers.json_stream._PIECE", piece)
    saved = json.dumps({"results": [{"memory": "a\ude00 \ud83dé 😀 \\ud83d \\\ud83d"}]})
    assert load(saved).contents == ["a\ufffd \ufffdé 😀 \\ud83d \\\ufffd"]
