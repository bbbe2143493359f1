import pytest

from tests.harness import World
from tests.server.dashboard.people import Person
from tests.server.http.servers import serving


@pytest.fixture(scope="session")
def shared_world(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("dashboard") / "home")
    yield world
    world.discard()


@pytest.fixture(scope="session")
def site(shared_world, prepared_models):
    """With no worker, so that only a test's own requests change the store."""
    service = shared_world.service(
        http={"worker": False},
        models={"turn_encoder": "", "reranker": ""},
        extraction={"enabled": False},
    )
    with serving(service) as site:
        yield site


@pytest.fixture
def ana(site):
    return Person(site)


@pytest.fixture
def size(monkeypatch):
    """Of a page, made small, since each entry costs a test a write."""
    for module in ("paging", "views.browsing", "views.threads"):
        monkeypatch.setattr(f"keepwell.service.{module}.SIZE", 2)
    return 2
