import os

import pytest

from benchmarks.client import maintain
from tests.harness import World
from tests.postgres import databases

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
for name in list(os.environ):
    if name.startswith("KEEPWELL_") and name not in ("KEEPWELL_CACHE", databases.VARIABLE):
        del os.environ[name]


def pytest_configure(config):
    config.addinivalue_line("markers", "sqlite: is about SQLite's files, so not for PostgreSQL")
    config.addinivalue_line("markers", "postgres: needs a server; see tests/postgres/run.py")


def pytest_runtest_setup(item):
    if databases.SERVER and item.get_closest_marker("sqlite"):
        pytest.skip("it is about SQLite's files")
    if not databases.SERVER and item.get_closest_marker("postgres"):
        pytest.skip("it needs PostgreSQL; run tests/postgres/run.py")


@pytest.fixture(scope="session")
def prepared_models(tmp_path_factory):
    maintain(tmp_path_factory.mktemp("preparation"))


@pytest.fixture
def world(tmp_path, prepared_models):
    world = World(tmp_path / "home")
    yield world
    world.discard()


@pytest.fixture
def assistant(world):
    """A client outside any project."""
    return world.connect()
