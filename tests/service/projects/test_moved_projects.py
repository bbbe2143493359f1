import json
import re
import shlex
import shutil
import time
from dataclasses import replace

import pytest

from keepwell.server.tools import TOOLS
from keepwell.service.caller import Caller, access_for
from keepwell.service.projects.folder_identity import stamp
from keepwell.service.projects.workspace import detect
from keepwell.service.runtime import system_clock
from tests.cli.hook.claude import Conversation
from tests.harness import contents
from tests.service.projects.test_detection import files, git, repository

FACT = "The kiln fires at cone six"
OLD, NEW = "git@example.org:ana/kiln.git", "https://example.net/studio/oven"


@pytest.fixture
def at(world, tmp_path):
    """Somebody who starts working in a folder."""
    if not stamp(tmp_path):
        pytest.skip("this file system keeps no birth times")

    def at(folder, released=False):
        """With `released`, only the locator is stored, as version 0.1.0 did."""
        workspace = detect(folder)
        binding = replace(workspace, checkout=None) if released else workspace
        return Visitor(world, Caller("ana", "helper", binding))

    return at


class Visitor:
    def __init__(self, world, caller):
        models = {"encoder": "./no-model", "turn_encoder": "", "reranker": ""}
        self.service, self.caller = world.service(models=models), caller
        self.service.clock = system_clock

    def call(self, name, **arguments):
        tool = TOOLS[name]
        access = access_for(self.service, self.caller)
        return tool.run(self.service, access, tool.arguments.parse(arguments))

    def remember(self, content=FACT, **arguments):
        return self.call("remember", content=content, **arguments)

    def sees(self):
        return sorted(memory.content for memory in self.call("list").memories)

    def hint(self):
        return command_in(self.call("list").as_text())


def command_in(text):
    found = re.search(r"`keepwell (projects merge [^`]+)`", text)
    return found and shlex.split(found[1])


def plain(folder):
    folder.mkdir(parents=True)
    return folder


@pytest.mark.parametrize(
    "changes",
    [
        [f"set-url origin {NEW}"],
        [f"set-url origin {NEW}", f"set-url origin {OLD}"],
        ["set-url origin ../backup.git"],
        ["remove origin"],
        ["remove origin", f"add origin {NEW}"],
        [f"add mirror {NEW}", "rename origin zenith", "remove zenith"],
        ["rename origin upstream", f"add origin {NEW}"],
    ],
)
def test_a_checkout_keeps_its_project_whatever_happens_to_its_remotes(at, tmp_path, changes):
    kiln = repository(tmp_path / "kiln", OLD)
    at(kiln).remember()
    for change in changes:
        git(kiln, "remote", *change.split())
        before = files(kiln)
        assert (at(kiln).sees(), at(kiln).hint(), files(kiln)) == ([FACT], None, before)
    assert at(kiln).remember("Glaze is in the shed").project == "kiln"


def test_clones_follow_a_changed_remote_but_a_new_clone_of_the_old_one_must_ask(at, tmp_path):
    kiln, older = repository(tmp_path / "kiln", OLD), repository(tmp_path / "older", OLD)
    at(kiln).remember()
    git(kiln, "remote", "set-url", "origin", NEW)
    for folder in (kiln, older, repository(tmp_path / "newer", NEW)):
        assert at(folder).sees() == [FACT]
    time.sleep(0.02)  # birth times are coarser than the clock
    stranger = at(repository(tmp_path / "from-the-template", OLD))
    assert stranger.sees() == [] and "kiln" in stranger.hint()


@pytest.mark.parametrize("make", [plain, repository])
def test_a_moved_folder_keeps_its_project_and_leaves_none_at_its_old_path(at, tmp_path, make):
    kiln = make(tmp_path / "kiln")
    running = at(kiln)
    running.remember()
    moved = kiln.rename(plain(tmp_path / "archive") / "oven")
    assert at(make(kiln)).sees() == []
    at(kiln).remember("Another kiln altogether")
    for visitor in (at(moved), running, at(moved)):
        assert visitor.sees() == [FACT]
    assert at(kiln).sees() == ["Another kiln altogether"]


def test_a_folder_keeps_its_project_as_it_becomes_a_repository_and_is_published(at, tmp_path):
    kiln = plain(tmp_path / "kiln")
    running = at(kiln)
    running.remember()
    for step in ("init", f"remote add origin {OLD}"):
        git(kiln, *step.split())
        assert running.sees() == at(kiln).sees() == [FACT]
    assert at(repository(tmp_path / "clone", OLD)).sees() == [FACT]


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize(("old", "new"), [(None, None), (None, NEW), (OLD, None), (OLD, NEW)])
def test_another_repository_at_a_deleted_ones_path_inherits_nothing(
    at, tmp_path, old, new, released
):
    kiln = repository(tmp_path / "kiln", old)
    at(kiln, released).remember()
    shutil.rmtree(kiln)
    time.sleep(0.02)  # birth times are coarser than the clock
    at(repository(kiln, new)).remember("Built with Go")
    assert at(kiln).sees() == ["Built with Go"]


@pytest.mark.parametrize("make", [plain, repository])
def test_a_copy_a_namesake_and_a_reused_inode_inherit_nothing(at, tmp_path, make):
    kiln = make(tmp_path / "kiln")
    (kiln / "notes.txt").touch()
    at(kiln).remember()
    for other in (shutil.copytree(kiln, tmp_path / "a" / "kiln"), make(tmp_path / "b" / "kiln")):
        assert (at(other).sees(), at(other).hint()) == ([], None)
    shutil.rmtree(kiln)
    assert at(make(tmp_path / "next")).sees() == at(make(kiln)).sees() == []


@pytest.mark.parametrize("released", [False, True])
def test_a_copy_that_is_put_back_in_its_place_keeps_the_project(at, tmp_path, released):
    kiln = repository(tmp_path / "kiln")
    at(kiln, released).remember()
    copy = shutil.copytree(kiln, tmp_path / "copy")
    shutil.rmtree(kiln)
    assert at(copy.rename(kiln)).sees() == [FACT]


def test_a_fork_is_a_project_of_its_own(at, tmp_path):
    kiln, fork = repository(tmp_path / "kiln", OLD), repository(tmp_path / "fork", NEW)
    at(kiln).remember()
    git(fork, "remote", "add", "upstream", OLD)
    at(fork).remember("Built with Go")
    git(fork, "remote", "remove", "origin")
    assert (at(fork).sees(), at(kiln).sees()) == (["Built with Go"], [FACT])
    copy = shutil.copytree(kiln, tmp_path / "copy")
    assert at(copy).sees() == [FACT]
    git(copy, "remote", "set-url", "origin", "git@example.org:ben/kiln.git")
    at(copy).remember("Built with Zig")
    assert (at(copy).sees(), at(kiln).sees()) == (["Built with Zig"], [FACT])


def test_a_checkout_given_another_projects_remote_joins_nothing_unasked(at, tmp_path):
    kiln, oven = repository(tmp_path / "kiln", OLD), repository(tmp_path / "oven", NEW)
    at(kiln).remember()
    at(oven).remember("Built with Go")
    git(kiln, "remote", "set-url", "origin", NEW)
    assert at(kiln).sees() == at(oven).sees() == ["Built with Go"]
    assert "kiln" in at(kiln).hint() and at(oven).hint() is None


@pytest.mark.parametrize("written", [False, True])
@pytest.mark.parametrize("change", ["remote", "move", "rename", "another disk"])
def test_the_printed_command_joins_a_likely_project(world, at, tmp_path, change, written):
    kiln = repository(tmp_path / "kiln", OLD if change == "remote" else None)
    at(kiln, released=change != "another disk").remember()
    if change == "remote":
        git(now := kiln, "remote", "set-url", "origin", NEW)
    elif change == "another disk":
        now = shutil.copytree(kiln, tmp_path / "disk" / "oven")
        shutil.rmtree(kiln)
    else:
        now = kiln.rename(plain(tmp_path / "Ana's") / "kiln" if change == "move" else f"{kiln}s 2")
    command = at(now).hint()
    assert at(now).sees() == [] and "kiln" in command
    if written:
        assert command_in(at(now).remember("Built with Go").notice) == at(now).hint() == command
    done = world.run(*command)
    assert done.returncode == 0, done.stderr
    assert (at(now).sees(), at(now).hint()) == (["Built with Go"] * written + [FACT], None)
    assert [project["name"] for project in world.json("projects")["projects"]] == ["kiln"]


def test_a_released_project_is_followed_once_it_has_been_opened(at, tmp_path):
    kiln = repository(tmp_path / "kiln", OLD)
    at(kiln, released=True).remember()
    at(kiln).sees()
    git(kiln, "remote", "set-url", "origin", NEW)
    assert at(kiln.rename(tmp_path / "oven")).sees() == [FACT]


def test_a_project_that_was_split_before_is_pointed_out_until_it_is_renamed(world, at, tmp_path):
    kiln = plain(tmp_path / "kiln")
    at(kiln, released=True).remember()
    moved = kiln.rename(plain(tmp_path / "archive") / "kiln")
    assert at(moved, released=True).remember("Built with Go").project == "kiln-2"
    assert at(moved).hint() == at(moved).hint() is not None
    assert world.run("projects", "rename", "kiln-2", "kiln-2").returncode == 0
    assert at(moved).hint() is None


@pytest.mark.parametrize("released", [False, True])
def test_a_renamed_folder_stays_isolated(world, at, tmp_path, released):
    world.configure("[projects.acme]\nisolated = true")
    at(plain(tmp_path / "home-life")).remember("I'm allergic to peanuts", scope="user")
    acme = plain(tmp_path / "acme")
    at(acme, released).remember()
    moved = acme.rename(tmp_path / "job")
    assert "peanuts" not in at(moved).call("context").text
    assert at(moved).remember("I'm left-handed").scope == "project"
    assert "peanuts" not in at(moved).call("context").text
    if released:
        assert "acme" not in at(moved).call("list").notice
        assert world.run(*at(moved).hint()).returncode == 0
    assert at(moved).sees() == ["I'm left-handed", FACT]


def test_every_answer_and_a_full_briefing_carry_the_command(world, at, tmp_path):
    kiln = repository(tmp_path / "kiln", OLD)
    person = at(kiln, released=True)
    person.remember()
    for number in range(40):
        person.remember(f"Shelf {number} holds {'many fine bowls, ' * 12}", scope="user")
    git(kiln, "remote", "set-url", "origin", NEW)
    command = command_in(Conversation(world, kiln).start())
    calls = {"context": {}, "recall": {"query": "cone"}, "list": {}, "remember": {"content": "Hot"}}
    with world.spawn(cwd=kiln) as assistant:
        for tool, arguments in calls.items():
            result = assistant.call(tool, **arguments)
            assert command_in(result.get("notice") or result["text"]) == command
            assert command_in(assistant.text(tool, **arguments)) == command
        assert world.run(*command).returncode == 0
        assert FACT in contents(assistant.call("list", scope="project"))


def test_merging_a_path_that_is_no_folder_changes_nothing(world, at, tmp_path):
    kiln = repository(tmp_path / "kiln")
    at(kiln).remember()
    for path in (tmp_path / "missing", kiln / "missing"):
        assert "no project's folder" in world.run("projects", "merge", str(path), "kiln").stderr
    assert at(kiln).sees() == [FACT]


def test_an_export_holds_only_where_a_moved_project_is_now(world, at, tmp_path):
    kiln = plain(tmp_path / "kiln")
    at(kiln).remember()
    moved = kiln.rename(tmp_path / "oven")
    at(moved).sees()
    lines = map(json.loads, world.run("export").stdout.splitlines())
    assert [one["locations"] for one in lines if "locations" in one] == [[detect(moved).locator]]
