"""Preparing once, noticing change and damage, and loading without blocking."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from filelock import FileLock

from keepwell.domain import ModelError
from keepwell.inference import models as models_module
from keepwell.inference.cache import ADAPTER, CacheEntry, Source
from keepwell.inference.revisions import REVISIONS
from keepwell.settings import MULTILINGUAL_ENCODER, ModelSettings
from tests.inference.samples import MINILM


def entry_of(cache, name):
    return CacheEntry(cache, Source.named(name), "encoder", "onnx")


def test_two_preparers_export_once(race):
    cache, steps, (first, second) = race

    assert sum("exporting" in step for step in steps) == 1
    assert first.identity == second.identity
    assert not list(cache.glob("models/*.work-*"))


def test_get_never_prepares_and_notices_when_someone_else_has(
    open_models, tiny, tiny_cache, tmp_path, monkeypatch
):
    monkeypatch.setattr(models_module, "PATIENCE_SECONDS", 300)
    cache = tmp_path / "empty"
    models = open_models(cache)
    model = models.encoder(tiny)
    assert (model.get(), model.prepared, model.problem) == (None, False, None)
    assert not cache.exists()

    shutil.copytree(tiny_cache, cache)

    assert model.prepared
    assert model.get().dimensions == 24
    assert models.encoder(tiny).get() is model.prepare()


def test_a_slow_load_blocks_nobody(open_models, tiny, tiny_cache, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(CacheEntry, "verify", lambda *_: release.wait())
    monkeypatch.setattr(models_module, "PATIENCE_SECONDS", 0.05)
    model = open_models(tiny_cache).encoder(tiny)

    assert (model.get(), model.problem) == (None, None)
    release.set()
    assert model.prepare() is model.get()


def test_identity_follows_a_folders_contents_and_not_its_place(
    open_models, folders, tiny_encoder, tmp_path
):
    folder = shutil.copytree(folders / "tiny", tmp_path / "moved 模型")
    model = open_models(tmp_path / "cache").encoder(str(folder))
    assert model.prepare().identity == tiny_encoder.identity

    shutil.copy(folders / "retrained" / "model.safetensors", folder)

    assert not model.prepared
    assert model.prepare().identity != tiny_encoder.identity


def test_every_default_model_is_pinned():
    names = ModelSettings()
    base = json.loads(Path(names.reader, ADAPTER).read_bytes())["base"]
    used = {names.encoder, names.turn_encoder, names.reranker, MULTILINGUAL_ENCODER, base}
    assert used == REVISIONS.keys()


def test_an_entry_is_stale_only_if_it_is_known_to_be_of_another_commit(tiny, tiny_cache):
    made, entry = entry_of(tiny_cache, tiny), entry_of(tiny_cache, MINILM)
    manifest = made.current().model_dump() | {"folder_stamp": None}
    made.folder.rename(entry.folder)

    for revision, usable in ((None, True), (REVISIONS[MINILM], True), ("0" * 40, False)):
        (entry.folder / "manifest.json").write_text(json.dumps(manifest | {"revision": revision}))
        assert bool(entry.current()) == usable


def test_a_changed_byte_is_noticed_and_repaired(
    open_models, tiny, tiny_cache, tiny_encoder, monkeypatch
):
    monkeypatch.setattr(models_module, "PATIENCE_SECONDS", 300)
    entry = entry_of(tiny_cache, tiny)
    graph = bytearray((entry.folder / "model.onnx").read_bytes())
    graph[len(graph) // 2] ^= 0xFF
    (entry.folder / "model.onnx").write_bytes(graph)
    left_by_a_kill = entry.folder.with_suffix(".work-0")
    left_by_a_kill.mkdir()
    watcher = open_models(tiny_cache).encoder(tiny)
    assert watcher.get() is None
    assert "model.onnx is damaged" in watcher.problem
    assert not watcher.prepared

    repaired = open_models(tiny_cache).encoder(tiny).prepare()

    assert repaired.identity == watcher.get().identity == tiny_encoder.identity
    assert watcher.problem is None
    assert not left_by_a_kill.exists()


@pytest.mark.parametrize("name", ["model.onnx", "tokenizer.json", "manifest.json"])
def test_an_entry_with_a_cut_or_missing_file_is_not_prepared(open_models, tiny, tiny_cache, name):
    model = open_models(tiny_cache).encoder(tiny)
    path = entry_of(tiny_cache, tiny).folder / name

    path.write_bytes(path.read_bytes()[:100])
    assert (model.prepared, model.get()) == (False, None)
    path.unlink()
    assert (model.prepared, model.get()) == (False, None)


def test_closing_ends_a_wait_for_the_lock(open_models, tiny, tmp_path):
    models = open_models(tmp_path)
    waiting = threading.Event()
    lock_path = entry_of(tmp_path, tiny).lock_path
    lock_path.parent.mkdir()

    with FileLock(lock_path), ThreadPoolExecutor(1) as pool:
        preparing = pool.submit(models.encoder(tiny).prepare, lambda _: waiting.set())
        waiting.wait()
        models.close()
        with pytest.raises(ModelError, match="closing"):
            preparing.result()


def test_a_missing_folder_is_named(open_models, tmp_path):
    model = open_models(tmp_path).encoder(str(tmp_path / "absent"))

    with pytest.raises(ModelError, match=r"absent.*no such folder") as raised:
        model.prepare()

    assert model.problem == str(raised.value)


def test_an_empty_name_is_refused(open_models, tmp_path):
    with pytest.raises(ModelError, match="name is empty"):
        open_models(tmp_path).encoder("").prepare()


def test_a_cache_that_cannot_be_written_is_named(open_models, tiny, tmp_path):
    (tmp_path / "file").touch()

    with pytest.raises(ModelError, match="is writable"):
        open_models(tmp_path / "file").encoder(tiny).prepare()


def test_a_folder_in_the_working_directory_cannot_pose_as_a_hub_model(tmp_path, monkeypatch):
    (tmp_path / MINILM).mkdir(parents=True)
    monkeypatch.chdir(tmp_path)

    assert not Source.named(MINILM).is_folder
    assert Source.named(f"./{MINILM}") == Source.named(str(tmp_path / MINILM))
