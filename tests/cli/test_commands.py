import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.client import environment
from keepwell import KeepwellError, Memory
from keepwell.settings import load_settings
from tests.harness import contents, ids

ROOT = Path(__file__).parents[2]


def test_the_verbs_work_on_the_command_line(world):
    stored = world.json("remember", "-", "--tag", "food", input="I'm allergic to mushrooms\n")
    found = world.json("recall", "what food should I avoid?")
    assert ids(found) == [stored["id"]] and found["results"][0]["source"] == "user"
    assert world.json("update", stored["id"], "--pinned")["pinned"]
    assert "mushrooms" in world.run("context").stdout
    assert contents(world.json("list", "--tag", "food")) == ["I'm allergic to mushrooms"]
    assert world.json("forget", stored["id"])["erasure"] == "done"
    assert world.run("forget", stored["id"]).returncode == 1


def test_an_expected_error_is_one_line_with_its_remedy(world):
    done = world.run("remember", "Milk", "--expires-at", "next week")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.count("\n") == 1 and "use 2027-01-31" in done.stderr


def test_maintain_finishes_what_doctor_finds_pending(world):
    world.connect(models=False).call("remember", content="I'm allergic to mushrooms")
    world.close()
    assert "not embedded; run `keepwell maintain`" in world.run("doctor").stdout
    assert world.json("maintain")["embedded"] >= 1
    assert {
        check["status"]
        for check in world.json("doctor")["checks"]
        if check["name"] == "pending work"
    } == {"ok"}


def test_the_demo_holds_and_leaves_the_real_store_alone(world):
    done = world.run("demo", env={"KEEPWELL_DATABASE_URL": f"sqlite:///{world.home}/real.db"})
    assert done.returncode == 0, done.stderr
    assert "All of that held" in done.stdout and not world.home.exists()


def test_a_flag_beats_the_environment_which_beats_the_file(world, monkeypatch):
    world.configure(
        '\ufeffuser = "file"\nagent = "file"\nproject = "file"\n[decay]\nstale_below = 0.5'
    )
    monkeypatch.setenv("KEEPWELL_HOME", str(world.home))
    for name in ("KEEPWELL_AGENT", "KEEPWELL_PROJECT"):
        monkeypatch.setenv(name, "environment")
    monkeypatch.setenv("KEEPWELL_DECAY__ENABLED", "false")
    settings = load_settings(project="flag", agent=None)
    assert (settings.user, settings.agent, settings.project) == ("file", "environment", "flag")
    assert (settings.decay.enabled, settings.decay.stale_below) == (False, 0.5)


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ("colour = 1", "colour: no such setting"),
        ("[projects.a]\nisolate = true", "projects.a.isolate: no such setting"),
        ('timezone = "Mars/Base"', "timezone: not a time zone"),
        ("[decay.half_life_days]\nrumour = 1", "decay.half_life_days.rumour"),
        ("[decay", "line 1|end of document"),
    ],
)
def test_a_bad_setting_is_named(world, config, named):
    world.configure(config)
    with pytest.raises(KeepwellError, match=named):
        load_settings(home=world.home)


@pytest.mark.parametrize("example", sorted((ROOT / "configs").glob("*.toml")), ids=lambda p: p.name)
def test_each_example_configuration_loads_and_changes_something(world, example):
    default = load_settings(home=world.home)
    world.configure(example.read_text(encoding="utf-8"))
    assert load_settings(home=world.home) != default


def test_the_python_api_shares_the_store_and_its_rules(world):
    with Memory(world.home, user="ana", project="shop") as memory:
        id = memory.remember("The API listens on port 8080", tags=["ops"]).id
        assert memory.recall("which port?").results[0].id == id
        assert memory.record("t", [{"role": "user", "content": "My name is Noor."}]).recorded == 1
        memory.maintain()
        assert [field.value for field in memory.profile().fields] == ["Noor"]
        assert "8080" in memory.context("port").text
        with pytest.raises(KeepwellError, match="bound to shop"):
            memory.list(project="blog")
    assert id in ids(world.json("list", "--project", "shop"))


def test_the_example_chat_loop_remembers_between_runs(world):
    def chat(line):
        command = [sys.executable, ROOT / "examples" / "chat.py"]
        env = environment(world.home)
        return subprocess.run(
            command, input=line, env=env, capture_output=True, text=True, check=True
        )

    chat("I'm allergic to mushrooms.\n")
    assert "mushrooms" in chat("Suggest a dinner\n").stdout
