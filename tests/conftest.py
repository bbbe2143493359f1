import gc
import os

import pytest

from benchmarks.client import maintain
from tests import once
from tests.harness import CACHE, World
from tests.storage.postgres import databases

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
for name in list(os.environ):
    if name.startswith("KEEPWELL_") and name not in ("KEEPWELL_CACHE", databases.VARIABLE):
        del os.environ[name]


def pytest_configure(config):
    config.addinivalue_line("markers", "sqlite: is about SQLite's files, so not for PostgreSQL")
    config.addinivalue_line("markers", "postgres: see tests/storage/postgres/run.py")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture go to one worker.

    The longest group starts first, beside those that needn't wait for the models.
    """

    def group(item):
        folder = item.path.parent.name
        return folder if folder in ("inference", "dashboard", "http") else str(item.path)

    waiting = {group(item) for item in items if "prepared_models" in item.fixturenames}
    items.sort(key=lambda item: (group(item) != "inference", group(item) in waiting))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group(item)))


def pytest_collection_finish():
    """What has been imported stays, so the collector needn't walk it again and again."""
    gc.freeze()


def pytest_runtest_setup(item):
    if databases.SERVER and item.get_closest_marker("sqlite"):
        pytest.skip("it is about SQLite's files")
    if not databases.SERVER and item.get_closest_marker("postgres"):
        pytest.skip("it needs PostgreSQL; run tests/storage/postgres/run.py")


@pytest.fixture(scope="session")
def prepared_models(tmp_path_factory):
    maintain(tmp_path_factory.mktemp("preparation"))
    with pytest.MonkeyPatch.context() as patch:
        once.share_models(patch, CACHE)
        once.share_schema_checks(patch)
        yield


@pytest.fixture
def world(tmp_path, prepared_models):
    world = World(tmp_path / "home")
    yield world
    world.discard()


@pytest.fixture
def assistant(world):
    """A client outside any project."""
    return world.connect()
