import pytest

from keepwell.service.background import extraction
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


@pytest.fixture(autouse=True)
def reader_misses_much(monkeypatch):
    """The LLM is for what the reader misses, which here is all but a home in Amman."""
    extract = extraction.extract_memories
    monkeypatch.setattr(
        extraction,
        "extract_memories",
        lambda *turn: [one for one in extract(*turn) if "Amman" in one.content],
    )
