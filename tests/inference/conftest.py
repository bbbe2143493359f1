import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import platformdirs
import pytest

from keepwell.inference.children import QUIET
from keepwell.inference.models import ModelOptions, Models
from tests.inference.samples import E5, MINILM, MULTILINGUAL, PAIRS, RERANKER, TEXTS


@pytest.fixture(scope="session")
def shared_cache():
    return Path(os.environ.get("KEEPWELL_CACHE") or platformdirs.user_cache_path("keepwell"))


@pytest.fixture(scope="session")
def folders(tmp_path_factory):
    """Holds the tiny models, and sentence-transformers' outputs for those and the real ones."""
    root = tmp_path_factory.mktemp("originals")
    jobs = {
        "tiny": {"name": str(root / "tiny"), "texts": TEXTS},
        MINILM: {"name": MINILM, "texts": TEXTS},
        MULTILINGUAL: {"name": MULTILINGUAL, "texts": TEXTS},
        E5: {"name": E5, "texts": TEXTS, "prompts": ["query: ", "passage: "]},
        RERANKER: {"name": RERANKER, "pairs": PAIRS},
    }
    subprocess.run(
        [sys.executable, "-P", Path(__file__).with_name("originals.py"), root],
        input=json.dumps(jobs).encode(),
        env=os.environ | QUIET,
        check=True,
    )
    return root


@pytest.fixture(scope="session")
def expected(folders):
    return json.loads((folders / "outputs.json").read_text())


@pytest.fixture
def open_models():
    opened = []

    def open_(cache, **options):
        opened.append(Models(cache, ModelOptions(**options)))
        return opened[-1]

    yield open_
    for models in opened:
        models.close()


@pytest.fixture(scope="session")
def race(folders, tmp_path_factory):
    """Two preparers of the tiny model, started together: their cache, steps and encoders."""
    cache = tmp_path_factory.mktemp("race") / "Zoë 测试" / "my cache"
    steps = []

    def prepare(_):
        return Models(cache, ModelOptions()).encoder(str(folders / "tiny")).prepare(steps.append)

    with ThreadPoolExecutor(2) as pool:
        return cache, steps, list(pool.map(prepare, range(2)))


@pytest.fixture
def tiny(folders):
    return str(folders / "tiny")


@pytest.fixture
def tiny_encoder(race):
    return race[2][0]


@pytest.fixture
def tiny_cache(race, tmp_path):
    """A cache of the test's own, with the tiny model prepared."""
    return shutil.copytree(race[0], tmp_path / "Zoë 测试")
