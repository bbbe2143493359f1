import pytest

from tests.importers.reading import read_all, save


@pytest.fixture
def load(tmp_path):
    """Saves one file and reads it."""

    def load(content, name="file.txt", **settings):
        return read_all(save(tmp_path / name, content), **settings)

    return load


@pytest.fixture
def load_folder(tmp_path):
    """Saves files in `tmp_path / "folder"` and reads the folder."""

    def load_folder(files, **settings):
        for name, content in files.items():
            save(tmp_path / "folder" / name, content)
        return read_all(tmp_path / "folder", **settings)

    return load_folder
