"""What a user sees of a damaged model cache. tests/inference checks the repair itself."""

import json
import shutil
from pathlib import Path

from keepwell import Memory
from keepwell.inference import models
from keepwell.inference.cache import MANIFEST, CacheEntry, Source
from keepwell.inference.onnx_backend import WEIGHTS
from keepwell.settings import ModelSettings
from tests.harness import CACHE


def test_damage_is_named_costs_no_write_and_ends_when_any_process_repairs_it(
    world, tmp_path, monkeypatch
):
    monkeypatch.setattr(models, "PATIENCE_SECONDS", 300)
    source, cache = Source.named(ModelSettings().encoder), tmp_path / "cache"
    sound, copy = (
        CacheEntry(Path(root), source, "encoder", "onnx").folder for root in (CACHE, cache)
    )
    shutil.copytree(sound, copy)
    with (copy / WEIGHTS).open("r+b") as file:
        file.seek(1_000_000)
        file.write(b"\xff" * 4096)

    store = {"user": "ana", "database_url": world.database_url}
    alone = {"cache": cache, "models": {"memory_encoder": ""}}
    with Memory(world.home, background=False, **alone, **store) as memory:
        stored = memory.remember("I am allergic to peanuts")
        by_keyword = memory.recall("peanuts")
        assert [match.id for match in by_keyword.results] == [stored.id]
        for result in (stored, by_keyword, memory.recall("which nuts make me ill?")):
            assert not result.semantic and f"{WEIGHTS} is damaged" in result.notice

        # What a repair leaves: the sound files, as a new publication.
        shutil.copy(sound / WEIGHTS, copy)
        manifest = json.loads((copy / MANIFEST).read_bytes()) | {"publication": "repaired"}
        (copy / MANIFEST).write_text(json.dumps(manifest))
        by_meaning = memory.recall("which nuts make me ill?")
        assert by_meaning.semantic and [match.id for match in by_meaning.results] == [stored.id]
