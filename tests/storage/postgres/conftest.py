import pytest

from tests.storage.postgres import databases


@pytest.fixture
def empty_database():
    url = databases.create()
    yield url
    databases.drop(url)
