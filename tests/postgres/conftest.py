import pytest

from tests.postgres import databases


@pytest.fixture
def empty_database():
    url = databases.create()
    yield url
    databases.drop(url)
