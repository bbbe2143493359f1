import os

import pytest

from benchmarks.client import maintain
from tests.harness import World

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
for name in list(os.environ):
    if name.startswith("KEEPWELL_") and name != "KEEPWELL_CACHE":
        del os.environ[name]


@pytest.fixture(scope="session")
def prepared_models(tmp_path_factory):
    maintain(tmp_path_factory.mktemp("preparation"))


@pytest.fixture
def world(tmp_path, prepared_models):
    world = World(tmp_path / "home")
    yield world
    world.close()


@pytest.fixture
def assistant(world):
    """A client outside any project."""
    return world.connect()
