import json
import os
import stat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepwell.cli.setup import jsonc
from keepwell.cli.setup.document import Document
from keepwell.domain import KeepwellError

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")

JSON_FILES = [
    "{}",
    '{"theme":"dark","mcpServers":{"a":{"command":"x"}}}',
    '{\n\t"theme": "dunkel ü \\u00fc", "n": 1.50\n}\n',
    '// top\n{\n  "mcpServers": {\n    "a": {"url": "http://x//y/*"}, // mine\n  },\n}\n// end',
    '{\n    "mcpServers": {\n        "a": {} // no comma, "yet"\n        /* } */\n    }\n}',
    '{\n  "mcpServers": {\n    // "old": {},\n  }\n}\n',
    '{"mcpServers": {"dead": {}}, "mcpServers": {"live": {"args": [",]",],},}}',
    '{"projects": {"/p": {"mcpServers": {"keepwell": {"command": "x"}}}}}',
]
TOML_FILES = [
    "",
    'model = "o"  # mine\n',
    "[mcp_servers.a]\ncommand = 'x'\n\n# trusted\n[projects.\"/p\"]\nlevel=1\n# end\n",
    'note = """\n[mcp_servers.keepwell]\ncommand = "x"\n"""\n[[profiles]]\nn = 1\n',
    'mcp_servers.a.command = "x"\n',
    '[mcp_servers] # all of them\na = { command = "x" }\n',
]
FORMS = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "mixed": lambda text: text.replace("\n", "\r\n", 1).encode(),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("client", "text"),
    [("gemini", text) for text in JSON_FILES] + [("codex", text) for text in TOML_FILES],
)
def test_install_only_inserts_and_uninstall_gives_back_the_same_bytes(computer, client, text, form):
    original = FORMS[form](text)
    path = computer.write(client, original)
    computer.install(client)
    assert computer.entry(client)["command"]
    installed = iter(path.read_bytes())
    assert all(byte in installed for byte in original)
    computer.run("uninstall", client)
    assert path.read_bytes() == original


@pytest.mark.parametrize("client", ["gemini", "codex"])
def test_new_lines_end_as_the_files_own_do(computer, client):
    path = computer.write(client, "\r\n")
    computer.install(client)
    assert b"\n" not in path.read_bytes().replace(b"\r\n", b"")


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { a = { command = "x" } } # keep\n',
        '# keep\nmcp_servers = { keepwell = { command = "x" } }\n',
        'model = "o"  # keep',
        '[mcp_servers]\nkeepwell = { command = "x", env = { A = "1" } }\n# keep\n[b]\n',
        '[mcp_servers]\nkeepwell.command = "x"\n# keep\n',
        '[mcp_servers."keepwell"]\ncommand = "x"\n\n# keep\n[b]\n[mcp_servers.keepwell.env]\n',
        '[mcp_servers.keepwell]\nargs = [\n  "x",\n]\n\n# keep\n[mcp_servers.b]\ncommand = "x"',
    ],
)
def test_every_way_of_writing_a_toml_table_is_handled(computer, text):
    path = computer.write("codex", text)
    computer.install("codex")
    assert computer.entry("codex")["env"]["KEEPWELL_USER"] == "ana"
    computer.run("uninstall", "codex")
    assert "keepwell" not in path.read_text()
    assert "# keep" in path.read_text()


def test_a_repair_changes_only_the_value_that_is_wrong(computer):
    computer.install("vscode")
    good = computer.config("vscode").read_text().replace('"env": {', '"env": { // mine')
    path = computer.write("vscode", good.replace(json.dumps(computer.host.python), '"/gone"'))
    computer.install("vscode")
    assert path.read_text() == good


GAPS = st.sampled_from(["", " ", "\n", "\n  ", "\r\n", ' // a, "b" }\n', "/* ] , */", "/*\n*/"])
VALUES = st.sampled_from(["1", '"//"', '"\\""', "{}", "[1,]", '{"k": [/**/]}'])


@st.composite
def objects(draw):
    keys = draw(st.lists(st.sampled_from("abk"), max_size=4))
    members = [
        f'{draw(GAPS)}"{key}"{draw(GAPS)}:{draw(GAPS)}{draw(VALUES)}{draw(GAPS)}' for key in keys
    ]
    trailing = "," if members and draw(st.booleans()) else ""
    return "{" + ",".join(members) + trailing + draw(GAPS) + "}"


@settings(deadline=None, max_examples=200)
@given(objects())
def test_an_edit_means_what_was_asked_wherever_the_comments_are(text):
    data = jsonc.parse(text)
    assert jsonc.parse(jsonc.put(text, ["k"], {"x": [1]})) == data | {"k": {"x": [1]}}
    data.pop("k", None)
    assert jsonc.parse(jsonc.remove(text, ["k"])) == data


@pytest.mark.parametrize(
    ("client", "content", "message"),
    [
        ("cursor", b'{\n/* a\nb */\n"a": 1\n"key": "hunter2"}', "at line 5"),
        ("cursor", b'{\n"key": "hunter2\n}', "at line 2"),
        ("cursor", b"{\n/* never closed\n}", "at line 2"),
        ("cursor", b"{\n,}", "at line 2"),
        ("cursor", b'{\n"a": "caf\xe9"}', r"not UTF-8 \(at line 2"),
        ("cursor", "{}".encode("utf-16"), "save it as UTF-8"),
        ("cursor", b"[]", "the top level is not a table"),
        ("cursor", b'{"mcpServers": ["hunter2"]}', "mcpServers is not a table"),
        ("cursor", b"[" * 5000, "can't be parsed"),
        ("codex", b"a = 1\nkey = hunter2\n", "at line 2"),
        ("codex", b"a = 1\nb = [\n", "at line 2"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_a_file_that_cannot_be_understood_is_refused_untouched(computer, client, content, message):
    path = computer.write(client, content)
    for command in (["install", client, "--no-models"], ["uninstall", client]):
        with pytest.raises(KeepwellError, match=message) as refusal:
            computer.run(*command)
        assert str(path) in str(refusal.value)
        assert "hunter2" not in str(refusal.value)
    assert computer.files() == {path: content}


def test_comments_in_a_file_that_must_be_plain_json_are_kept_and_pointed_out(computer):
    path = computer.write("claude-desktop", "{} // mine")
    assert "may reject" in computer.install("claude-desktop")
    assert path.read_text().endswith("// mine")


@posix
def test_a_link_stays_a_link_with_its_permissions_and_backups_are_private(computer):
    real = computer.home / "dotfiles/mcp.json"
    real.parent.mkdir()
    real.write_text("{}")
    real.chmod(0o644)
    link = computer.config("cursor")
    link.parent.mkdir()
    link.symlink_to("../dotfiles/mcp.json")
    computer.install("cursor")
    installed = real.read_text()
    computer.run("uninstall", "cursor")

    assert link.is_symlink()
    assert stat.S_IMODE(real.stat().st_mode) == 0o644
    assert list(real.parent.iterdir()) == [real]
    backups = sorted(link.parent.glob("*.bak"))
    assert [backup.read_text() for backup in backups] == ["{}", installed]
    assert {stat.S_IMODE(backup.stat().st_mode) for backup in backups} == {0o600}


def test_a_read_only_file_is_refused(computer):
    computer.write("cursor", "{}").chmod(0o444)
    with pytest.raises(KeepwellError, match="read-only"):
        computer.install("cursor")


def test_what_the_client_wrote_meanwhile_is_not_overwritten(computer):
    path = computer.write("claude-code", "{}")
    document = Document(path)
    document.merge(["mcpServers"], {"keepwell": {"command": "x"}})
    path.write_text('{"new": 1}')
    with pytest.raises(KeepwellError, match="changed meanwhile"):
        document.save()
    assert path.read_text() == '{"new": 1}'


def test_a_full_disk_leaves_the_file_as_it_was(computer, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = computer.write("cursor", "{}")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(KeepwellError, match="No space left"):
        computer.install("cursor")
    assert computer.files() == {path: b"{}"}
