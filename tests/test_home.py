"""The default home on Windows, where it moved out of AppData."""

from pathlib import Path

import pytest

from keepwell import home as homes
from keepwell.cli.hook.options import read_options
from keepwell.service.admin.doctor import diagnose
from keepwell.service.caller import Caller
from keepwell.settings import load_settings
from tests.harness import World, contents

pytestmark = pytest.mark.sqlite
ORDINARY = "AppData/Local/keepwell"
PRIVATE = "AppData/Local/Packages/Claude_abc123/LocalCache/Local/keepwell"


@pytest.fixture
def account(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path / "AppData/Local"))
    monkeypatch.setattr(homes, "WINDOWS", True)
    return tmp_path


def plant(folder, **files):
    folder.mkdir(parents=True)
    for name, text in files.items():
        (folder / {"store": "keepwell.db", "config": "config.toml"}.get(name, name)).write_text(
            text
        )


def texts(folder):
    return sorted(file.read_text() for file in folder.iterdir())


def test_a_client_that_names_the_old_home_finds_its_memories_in_the_new(
    account, prepared_models, monkeypatch
):
    before, after = World(account / ORDINARY), World(account / ORDINARY)
    with monkeypatch.context() as earlier:
        earlier.setattr(homes, "WINDOWS", False)
        before.connect(models=False).call("remember", content="I keep bees")
        before.close()
    plant(account / PRIVATE, store="a smaller store")

    assert contents(after.connect(models=False).call("list")) == ["I keep bees"]

    assert not list(account.glob("AppData/**/keepwell*"))
    assert read_options(["--home", str(account / ORDINARY)]).home == account / ".keepwell"
    assert load_settings().home == read_options([]).home == account / ".keepwell"
    (aside,) = homes.stores_set_aside(account / ".keepwell")
    checks = diagnose(after.service(), Caller("ana", "test", None)).checks
    assert texts(aside) == ["a smaller store"] and any(str(aside) in c.detail for c in checks)
    after.discard()


def test_files_that_lay_apart_come_together_and_none_is_lost(account):
    plant(account / ORDINARY, store="store", config="old settings")
    plant(account / PRIVATE, log="log")
    plant(account / ".keepwell", config="new settings")

    assert texts(homes.home_for(None)) == ["log", "old settings", "store"]
    assert "new settings" in [file.read_text() for file in account.glob(".keepwell-*/*")]


def test_a_store_that_is_in_use_stays_the_home_until_it_can_move(account, monkeypatch):
    plant(account / PRIVATE, store="store")

    def in_use(*_):
        raise PermissionError

    with monkeypatch.context() as while_open:
        while_open.setattr(Path, "rename", in_use)
        assert homes.home_for(None) == account / PRIVATE
    assert homes.home_for(account / "elsewhere") == account / "elsewhere"
    assert texts(homes.home_for(None)) == ["store"] and not (account / PRIVATE).exists()
