import pytest

from tests.service.assisted.endpoint import Endpoint
from tests.service.assisted.user import User


@pytest.fixture
def dead_endpoint():
    endpoint = Endpoint()
    yield endpoint
    endpoint.close()


@pytest.fixture
def endpoint(dead_endpoint):
    dead_endpoint.start()
    return dead_endpoint


@pytest.fixture
def enable(world, dead_endpoint):
    """Gives a user whose LLM does these tasks."""

    def enable(*tasks, llm=None, **settings):
        table = {"enabled": True, "base_url": dead_endpoint.url, "model": "mock", "tasks": tasks}
        models = {"turn_encoder": "", "reranker": ""}
        return User(world.service(llm=table | (llm or {}), models=models, **settings))

    return enable
