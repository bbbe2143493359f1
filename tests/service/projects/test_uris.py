import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from mcp import types

from keepwell.service.projects import uris


@pytest.fixture
def read_on(monkeypatch):
    def read(system, uri):
        monkeypatch.setattr(uris, "os", SimpleNamespace(name=system, environ=os.environ))
        return uris.folder_from_uri(str(types.Root(uri=uri).uri))

    return read


@pytest.mark.parametrize(
    ("uri", "folder"),
    [
        ("file:///c%3A/Users/ana/shop", r"c:\Users\ana\shop"),
        ("file:///C:/Users/Zo%C3%AB/my%20shop%23%2541", r"C:\Users\Zoë\my shop#%41"),
        ("file://localhost/d%3a/shop", r"d:\shop"),
        ("file://nas/share/shop", r"\\nas\share\shop"),
        ("file://wsl%24/Ubuntu/home/ana/shop", r"\\wsl$\Ubuntu\home\ana\shop"),
        ("file://wsl.localhost/Ubuntu/home/ana", r"\\wsl.localhost\Ubuntu\home\ana"),
    ],
)
def test_on_windows_a_root_keeps_its_drive_or_its_host(read_on, uri, folder):
    assert read_on("nt", uri) == Path(folder)


def test_elsewhere_another_machines_folder_is_not_taken_for_a_local_one(read_on, monkeypatch):
    monkeypatch.setenv("WSL_DISTRO_NAME", "Ubuntu")
    assert read_on("posix", "file:///srv/my%20shop") == Path("/srv/my shop")
    assert read_on("posix", "file://wsl.localhost/Ubuntu/srv/shop") == Path("/srv/shop")
    assert read_on("posix", "file://wsl.localhost/Debian/srv/shop") is None
    assert read_on("posix", "file://nas/srv/shop") is None
