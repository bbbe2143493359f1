"""Shares, network drives and synced folders."""

import sqlite3
import sys
from contextlib import closing
from pathlib import PureWindowsPath
from types import SimpleNamespace

import psutil
import pytest

from keepwell.service.admin.doctor import diagnose
from keepwell.service.caller import Caller
from keepwell.storage.sqlite.connections import uri_of
from keepwell.storage.sqlite.hazards import ICLOUD, hazard_of

pytestmark = pytest.mark.sqlite
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX's paths and links")


@posix
def test_sqlite_opens_a_path_that_is_spelled_as_a_share(tmp_path):
    file = tmp_path / "Zoë's #1 100%?.db"
    share = PureWindowsPath(f"/{file}")  # POSIX takes //tmp/x for /tmp/x
    assert share.drive.startswith("\\\\")
    with closing(sqlite3.connect(f"{uri_of(share)}?mode=rwc", uri=True)) as db:
        db.execute("CREATE TABLE made (here)")
    assert file.stat().st_size
    assert uri_of(PureWindowsPath(r"C:\my data\a.db")) == "file:///C:/my%20data/a.db"


@posix
def test_synced_and_network_folders_are_told_from_local_ones(tmp_path, monkeypatch):
    for folder in (".dropbox", "work/.stfolder", "Documents", "OneDrive - Acme", ICLOUD):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / ICLOUD / "Documents").symlink_to(tmp_path / "Documents")
    (tmp_path / "link").symlink_to(tmp_path / "OneDrive - Acme")
    mounts = {"/": "ext4", tmp_path / "nas": "fuse.sshfs", tmp_path / "nas/disk": "ext4"}
    partitions = [SimpleNamespace(mountpoint=at, fstype=kind) for at, kind in mounts.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: partitions)

    for folder, cause in {
        "work/deep/memory": "Syncthing",
        "link/memory": "OneDrive",
        "Documents/memory": "iCloud",
        "Library/CloudStorage/Box-Box/memory": "cloud drive",
        "nas/memory": "network drive",
    }.items():
        assert cause in hazard_of(tmp_path / folder)
    for folder in ("memory", "nas/disk/memory", "nasty", "Dropbox-notes", "Desktop"):
        assert hazard_of(tmp_path / folder) is None


def test_doctor_reports_a_synced_home(world):
    world.home = world.home / "Dropbox" / "memory"
    diagnosis = diagnose(world.service(), Caller("ana", "test", None))
    (problem,) = [check for check in diagnosis.checks if check.status == "problem"]
    assert "synced by Dropbox" in problem.detail and not diagnosis.ok
