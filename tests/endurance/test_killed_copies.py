"""A backup, restore or export gets SIGKILL at each step that touches a file."""

import os
import signal
import sys
from itertools import count

import pytest

from keepwell.service.admin.backups import back_up, restore
from keepwell.service.runtime import Service
from keepwell.service.transfer.exporting import export_lines, save
from tests import forking
from tests.service.transfer.people import Person, without_models

pytestmark = [
    pytest.mark.sqlite,
    pytest.mark.skipif(not forking.AVAILABLE, reason="uses Linux's nameless files"),
]
STEPS = ("sqlite3.connect", "os.link", "os.rename", "open")


def die_at(step, task, settings, folder, nameless):
    """Runs in a process of its own."""
    if not nameless:
        del os.O_TMPFILE
    with Service(settings) as service:
        steps = count()

        def hook(event, arguments):
            counts = event in STEPS and (event != "open" or str(folder) in str(arguments[0]))
            if (counts or event == "copying") and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        def profile(frame, event, function):
            if event == "call" and frame.f_code.co_name in ("copyfileobj", "sync", "refill"):
                sys.audit("copying")

        sys.addaudithook(hook)
        sys.setprofile(profile)
        if task == "start":
            service.database.scopes()
        elif task == "backup":
            back_up(service, folder)
        elif task == "restore":
            restore(service, folder.parent / "backup.db", folder)
        else:
            save(service, export_lines(service, Person(service).caller), folder / "export")


def was_killed(*arguments):
    process = forking.start(die_at, *arguments)
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return bool(process.exitcode)


def hidden(folder):
    return [path for path in folder.iterdir() if path.name.startswith(".")]


@pytest.mark.parametrize("nameless", [True, False], ids=["Linux", "without nameless files"])
@pytest.mark.parametrize("task", ["backup", "restore", "export"])
def test_a_killed_copy_leaves_nothing_hidden(world, tmp_path, task, nameless):
    ana, folder, left = Person(without_models(world)), tmp_path / "copies", 0
    ana.remember("I keep an axolotl")
    back_up(ana.service, tmp_path / "backup.db")
    folder.mkdir()
    for step in count():
        if not was_killed(step, task, ana.service.settings, folder, nameless):
            break
        left += any(b"axolotl" in path.read_bytes() for path in hidden(folder))
        if step % 2:
            assert list(Person(without_models(world)).memories()) == ["I keep an axolotl"]
        else:
            ana.call("forget", ids=[ana.remember("A passing thought")])
        assert hidden(folder) == [] and list(world.home.glob("*partial*")) == []
    assert step > 3 and bool(left) != nameless


def test_a_sweep_spares_a_copy_that_is_being_written(world, tmp_path, monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE")
    ana = Person(without_models(world))
    id = ana.remember("A passing thought")

    def lines():
        yield "first\n"
        ana.call("forget", ids=[id])
        yield "second\n"

    save(ana.service, lines(), tmp_path / "export")
    assert (tmp_path / "export").read_text() == "first\nsecond\n"


@pytest.mark.parametrize("nameless", [True, False], ids=["Linux", "without nameless files"])
def test_a_first_start_that_is_killed_is_no_damage(world, tmp_path, nameless):
    for step in count():
        home = tmp_path / f"home-{step}"
        settings = without_models(world).settings.model_copy(update={"home": home})
        if not was_killed(step, "start", settings, home, nameless):
            break
        in_place = (home / "keepwell.db").exists() and not hidden(home)
        with Service(settings) as service:
            service.database.check()
        assert hidden(home) == []
        if in_place and not nameless:  # from here on the two are the same
            break
    assert step > 3
