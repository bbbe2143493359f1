import json

import pytest

from tests.harness import contents, refusal

UNCLOSED = "I see <private>Dr Zarq on Fridays"
TYPED = "Sign with PKey<Private>, never log a PKey<Private>, and rotate it yearly"


def test_a_type_named_private_is_stored_whole_by_every_tool(world):
    assistant = world.connect(models=False)
    stored = assistant.call("remember", content=TYPED, key="Key<Private>", tags=["Key<Private>"])
    assert stored["content"] == TYPED and not stored.get("redacted")
    assistant.call("record", thread="keys", turns=[{"role": "user", "content": TYPED}])
    assert "rotate it yearly" in assistant.read("memory://thread/keys")
    block = assistant.call("core", label="user", action="set", text=TYPED)["blocks"][0]
    assert block["text"] == TYPED


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("remember", {"content": UNCLOSED}),
        ("remember", {"content": "Busy on Fridays", "tags": [UNCLOSED]}),
        ("remember", {"content": "Busy on Fridays", "key": UNCLOSED}),
        ("remember", {"content": "Busy on Fridays", "relations": [f"me | says | {UNCLOSED}"]}),
        ("record", {"thread": "week", "turns": [{"role": "user", "content": UNCLOSED}]}),
        ("record", {"thread": "week", "summary": UNCLOSED}),
        ("core", {"label": "user", "action": "set", "text": UNCLOSED}),
    ],
)
def test_an_unclosed_tag_is_refused_with_the_reason(world, tool, arguments):
    assistant = world.connect(models=False)
    said = refusal(assistant, tool, **arguments)
    assert "never closed" in said and "Zarq" not in said
    assert world.files_holding("zarq", "Fridays") == []


def test_an_import_skips_only_the_record_with_an_unclosed_tag(world, tmp_path):
    path = tmp_path / "notes.json"
    path.write_text(json.dumps([{"memory": text} for text in ("I like tea", UNCLOSED, TYPED)]))
    done = world.run("import", str(path))
    assert done.returncode == 0, done.stderr
    assert "`<private>` tag is never closed" in " ".join((done.stdout + done.stderr).split())
    assert sorted(contents(world.connect(models=False).call("list"))) == ["I like tea", TYPED]
    assert world.files_holding("zarq") == []
