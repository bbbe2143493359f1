import pytest

from tests.harness import World
from tests.service.transfer.people import Person, without_models


@pytest.fixture
def ana(world):
    return Person(without_models(world))


@pytest.fixture
def elsewhere(world, tmp_path):
    """Ana on a second machine, whose clock agrees with the first."""
    other = World(tmp_path / "other")
    other.clock = world.clock
    person = Person(without_models(other))
    person.world = other
    yield person
    other.discard()


@pytest.fixture
def file(tmp_path):
    def write(name, text, encoding="utf-8"):
        path = tmp_path / "files" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return write
