import pytest

from tests.harness import World
from tests.server.http.issuer import issuing
from tests.server.http.servers import METRICS_TOKEN, serving


@pytest.fixture(scope="session")
def shared_world(tmp_path_factory, prepared_models):
    world = World(tmp_path_factory.mktemp("http") / "home")
    yield world
    world.discard()


@pytest.fixture(scope="session")
def issuer():
    with issuing() as issuer:
        yield issuer


@pytest.fixture(scope="session")
def site(shared_world, issuer):
    """Told that it listens everywhere, which is when the SDK's own checks would switch off."""
    http = {
        "public_url": "https://memory.example.com",
        "allowed_hosts": ["keepwell.internal"],
        "allowed_origins": ["https://chat.example.com"],
        "metrics_token": METRICS_TOKEN,
        "oauth": {"issuer": issuer.url, "required_scope": "memory", "write_scope": "memory:write"},
    }
    service = shared_world.service(
        http=http,
        models={"turn_encoder": "", "reranker": ""},
        extraction={"enabled": False},
        projects={"sealed": {"isolated": True}},
    )
    with serving(service, "0.0.0.0") as site:
        yield site
