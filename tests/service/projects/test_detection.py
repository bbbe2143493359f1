import subprocess

import pytest
from mcp import types

from keepwell.service.projects.workspace import detect, normalised_remote
from tests.harness import contents


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    subprocess.run(["git", *identity, "-C", folder, *arguments], check=True, capture_output=True)


def repository(folder, remote=None):
    folder.mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Start")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def files(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.mark.parametrize("remote", [None, "git@example.org:acme/api.git"])
def test_a_repository_its_subfolders_worktrees_and_clones_are_one_project(tmp_path, remote):
    main = repository(tmp_path / "api", remote)
    (main / "src" / "deep").mkdir(parents=True)
    (main / "src" / "package.json").touch()
    git(main, "worktree", "add", tmp_path / "feature")
    git(tmp_path, "clone", main, "copy")
    folders = [main, main / "src" / "deep", tmp_path / "feature", tmp_path / "copy"]
    assert len({(detect(folder).locator, detect(folder).name) for folder in folders}) == 1


def test_spellings_of_a_remote_agree_and_hold_no_credentials():
    spellings = [
        "git@Example.org:Acme/api.git",
        "https://ana:s3cr@t@example.org/acme/api",
        "ssh://git@example.org:2222/acme/api.git/",
        "https://example.org/acme/api.git?token=abc",
    ]
    assert set(map(normalised_remote, spellings)) == {"example.org/acme/api"}
    assert [normalised_remote(url) for url in ("../api", "C:\\api", "file:///api")] == [None] * 3


def test_the_home_and_the_root_are_no_project_even_with_a_dotfiles_repository(
    tmp_path, monkeypatch
):
    home = repository(tmp_path / "ana")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    for name in ("Downloads", "thesis"):
        (home / name).mkdir()
    assert [detect(one) for one in (home, home / "Downloads", home.parents[-1])] == [None] * 3
    assert detect(home / "thesis").name == "thesis"


def test_two_folders_of_one_name_are_two_projects_and_neither_is_written_to(world, tmp_path):
    north, south = repository(tmp_path / "north" / "api"), tmp_path / "south" / "api"
    south.mkdir(parents=True)
    south.chmod(0o500)
    before = files(north)
    for folder, name in ((north, "api"), (south, "api-2")):
        with world.spawn(cwd=folder) as assistant:
            assert assistant.call("remember", content=f"Built as {name}")["project"] == name
            assistant.call("remember", content="I'm allergic to peanuts")
            assert assistant.call("list")["total"] == 2
    assert (files(north), files(south)) == (before, {})


def test_a_project_stays_itself_when_it_gains_a_remote(world, tmp_path):
    first = repository(tmp_path / "api")
    world.json("remember", "Built with Go", cwd=first)
    git(first, "remote", "add", "origin", "https://ana:hunter2@example.org/acme/backend.git")
    clone = repository(tmp_path / "elsewhere", "git@example.org:acme/backend")
    for folder in (first, clone):
        assert contents(world.json("list", cwd=folder)) == ["Built with Go"]
    assert world.files_holding("hunter2") == []


@pytest.mark.parametrize(
    ("flags", "variable", "mode", "roots", "expected"),
    [
        (["--project", "flag"], "CLAUDE_PROJECT_DIR", "auto", "given", "flag"),
        ([], "CLAUDE_PROJECT_DIR", "auto", "given", "environment"),
        ([], "WORKSPACE_FOLDER_PATHS", "legacy", "given", "environment"),
        ([], None, "auto", "given", "röot"),
        ([], None, "legacy", "given", "röot"),
        ([], None, "legacy", "refused", "folder"),
        (["--no-project"], "CLAUDE_PROJECT_DIR", "auto", "given", None),
    ],
)
def test_the_flag_beats_the_environment_then_roots_then_the_folder(
    world, tmp_path, flags, variable, mode, roots, expected
):
    folders = {name: repository(tmp_path / name) for name in ("environment", "röot", "folder")}

    async def list_roots(context):
        if roots == "refused":
            return types.ErrorData(code=types.METHOD_NOT_FOUND, message="No")
        return types.ListRootsResult(roots=[types.Root(uri=folders["röot"].as_uri())])

    env = {variable: str(folders["environment"])} if variable else {}
    options = {"mode": mode, "list_roots_callback": list_roots}
    with world.spawn(*flags, env=env, cwd=folders["folder"], **options) as assistant:
        assert (expected or "No projects") in assistant.read("memory://projects")
        assert assistant.call("remember", content="Built with Go").get("project") == expected


def test_projects_are_renamed_and_merged_with_all_they_hold(world):
    old, new = world.connect("old"), world.connect("new")
    old.call("remember", content="Port 80", key="port")
    old.call("remember", content="The mascot is a pangolin", scope="agent")
    new.call("remember", content="Port 443", key="port")
    for client in (old, new):
        client.call("record", thread="t", turns=[{"role": "user", "content": "Hello"}])
        client.call("core", label="active_context", action="set", text="Busy")
    assert "exists" in world.run("projects", "rename", "old", "new").stderr
    assert world.run("projects", "merge", "old", "new").returncode == 0
    assert sorted(contents(new.call("list"))) == ["Port 443", "The mascot is a pangolin"]
    assert "pangolin" in contents(new.call("recall", query="which animal is our emblem?"))[0]
    assert '"t-2"' in new.read("memory://threads") and "active_context-2" in new.text("core")
    assert world.run("projects", "rename", "new", "Web Shop").returncode == 0
    assert [(p["name"], p["memories"]) for p in world.json("projects")["projects"]] == [
        ("web-shop", 2)
    ]
    assert new.call("list")["total"] == 0


def test_a_rename_cannot_end_a_projects_isolation(world):
    world.configure("[projects.sealed]\nisolated = true")
    world.connect("sealed").call("remember", content="Built with Go")
    assert "isolated" in world.run("projects", "rename", "sealed", "open").stderr


def test_erasing_a_project_or_a_user_takes_a_preview_and_a_confirmation(world):
    world.connect("wombat", agent="other").call("remember", content="Pangolin", scope="agent")
    world.connect().call("remember", content="I play the sousaphone")
    world.connect(user="ben").call("remember", content="I play the oboe")
    for command, words in (
        (["projects", "erase", "wombat"], ["pangolin", "wombat"]),
        (["forget", "--everything"], ["sousaphone"]),
    ):
        preview = world.json(*command)
        assert preview["total"] == 1 and world.files_holding(*words)
        assert world.json(*command, "--confirm", preview["confirm"])["erasure"] == "done"
        assert world.files_holding(*words) == []
    assert world.files_holding("oboe")
