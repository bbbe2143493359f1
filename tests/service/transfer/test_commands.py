"""The commands, run in this process but for one."""

import json
import os
import stat

import pytest
from typer.testing import CliRunner

from keepwell.cli.app import app
from keepwell.domain import InvalidInput


@pytest.fixture
def keepwell(world, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        env = world.env | {"KEEPWELL_HOME": str(world.home), "KEEPWELL_TIMEZONE": "UTC"}
        return CliRunner().invoke(app, list(map(str, arguments)), env=env, catch_exceptions=False)

    return run


def test_the_real_command_reports_on_stdout_and_shows_progress_on_stderr(world, file):
    notes = file("notes.md", "# Tea\n\nPrefers oolong.\n\n# Dog\n\nHas a beagle.\n")
    done = world.run("import", str(notes), "--document", "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["memories"] == 2
    assert "Importing" in done.stderr and "Embedding 2 of 4 vectors" in done.stderr


def test_options_reach_the_reader_and_the_store(keepwell, file):
    path = file("list.txt", "[01/02/2024] - Живёт в Порту, у моря\n", "cp1251")
    options = ["--encoding", "cp1251", "--date-order", "mdy", "--format", "pasted", "--no-embed"]
    options += ["--project", "shop", "--scope", "project"]
    assert "Would store 1 memory" in keepwell("import", path, *options, "--dry-run").stdout
    assert "1 in project shop" in keepwell("import", path, *options).stdout
    text = keepwell("export", "--format", "markdown").stdout
    assert "- Живёт в Порту, у моря (2024-01-02)" in text
    with pytest.raises(InvalidInput, match="dmy"):
        keepwell("import", path, "--date-order", "ymd")


def test_an_exported_file_is_private_and_half_of_one_is_a_failure(keepwell, ana, tmp_path):
    ana.remember("Prefers tea")
    path = tmp_path / "out.jsonl"
    assert "can't reach" in keepwell("export", "-o", path).stderr
    assert os.name == "nt" or stat.S_IMODE(path.stat().st_mode) == 0o600
    lines = path.read_text("utf-8").splitlines(keepends=True)
    assert lines[1:] == keepwell("export").stdout.splitlines(keepends=True)[1:]
    assert keepwell("import", path, "--no-embed").exit_code == 0
    path.write_text("".join(lines[:-1]), "utf-8")
    assert keepwell("import", path, "--no-embed").exit_code == 1


@pytest.mark.sqlite
def test_backups_go_outside_the_home_and_the_store_is_never_written_over(keepwell, world, ana):
    ana.remember("Prefers tea")
    made = json.loads(keepwell("backup", "--json").stdout)
    ana.remember("Rows on Sundays")
    assert "Restored 1 memory" in keepwell("restore", made["path"]).stdout
    copies = (world.home.parent / "account" / "keepwell-backups").iterdir()
    assert sorted(copy.name.partition("-")[0] for copy in copies) == ["keepwell", "replaced"]
    for command in (["export", "-o"], ["restore"]):
        with pytest.raises(InvalidInput, match="the store itself"):
            keepwell(*command, ana.service.database.path)
    assert set(ana.memories()) == {"Prefers tea"}


def test_markdown_replaces_a_file_only_when_told_to(keepwell, ana, file):
    ana.remember("Prefers tea")
    path = file("notes.md", "My own notes")
    with pytest.raises(InvalidInput, match="--force"):
        keepwell("export", "--format", "markdown", "-o", path)
    assert path.read_text("utf-8") == "My own notes"
    keepwell("export", "--format", "markdown", "-o", path, "--force")
    assert "Prefers tea" in path.read_text("utf-8")
