"""What runs in which process, and that none outlives its parent."""

import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from keepwell.domain import ModelError
from tests.inference.samples import TEXTS

PRELUDE = """
import sys
from pathlib import Path
from keepwell.inference.models import ModelOptions, Models
models = Models(Path(sys.argv[1]), ModelOptions())
model = models.encoder(sys.argv[2])
"""
SERVE = """
import os
from importlib.machinery import EXTENSION_SUFFIXES
assert not {"onnxruntime", "tokenizers"} & set(sys.modules)
models.import_runtime()
before, events = set(sys.modules), []
sys.addaudithook(lambda event, _: events.append(event))
model.prepare().encode_queries(["hello"])
late = [getattr(sys.modules[name], "__file__", None) or "" for name in set(sys.modules) - before]
assert not [file for file in late if file.endswith(tuple(EXTENSION_SUFFIXES))]
assert not [event for event in events if event.startswith(("socket.", "subprocess."))]
assert not {"torch", "transformers", "huggingface_hub"} & set(sys.modules)
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
"""
EXIT_WHILE_LOADING = """
import atexit, threading
from keepwell.inference.cache import CacheEntry
verify, loads = CacheEntry.verify, []
CacheEntry.verify = lambda *given: loads.append(threading.main_thread().join() or verify(*given))
atexit.register(lambda: print(len(loads), threading.active_count()))
model.preload()
"""


def eventually(condition):
    """The condition's first true value. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def workers(folder):
    """This process's workers in or below `folder`."""
    found = []
    for child in psutil.Process().children(recursive=True):
        try:
            if "keepwell.inference.worker" in child.cmdline() and folder.name in child.cwd():
                found.append(child)
        except psutil.Error:
            continue
    return found


@pytest.fixture
def silent_hub(monkeypatch):
    """A stand-in for the model hub that takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.getsockname()[1]}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield server


def test_serving_needs_no_torch_network_child_or_late_native_import(tiny, tiny_cache):
    result = subprocess.run(
        [sys.executable, "-c", PRELUDE + SERVE, tiny_cache, tiny], capture_output=True, text=True
    )

    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_a_load_is_over_before_python_shuts_down(tiny, tiny_cache):
    command = [sys.executable, "-c", PRELUDE + EXIT_WHILE_LOADING, tiny_cache, tiny]
    assert subprocess.check_output(command, text=True).split() == ["1", "1"]


def test_a_runtime_that_will_not_load_becomes_each_models_problem(
    open_models, tiny, tiny_cache, tmp_path, monkeypatch
):
    (tmp_path / "onnxruntime.py").write_text("raise OSError('DLL load failed')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "onnxruntime")
    models = open_models(tiny_cache)

    models.import_runtime()

    assert models.encoder(tiny).get() is None
    assert "DLL load failed" in models.encoder(tiny).problem
    assert "DLL load failed" in models.pair_scorer("any/other").problem
    with pytest.raises(ModelError, match='runtime = "torch"'):
        models.encoder(tiny).prepare()


def test_the_torch_runtime_works_offline_in_a_worker_that_is_replaced_if_it_dies(
    open_models, tiny, tiny_cache, tiny_encoder, expected, silent_hub, tmp_path, capfd
):
    models = open_models(tiny_cache, runtime="torch")
    model = models.encoder(tiny)

    encoder = model.prepare()

    assert encoder.identity != tiny_encoder.identity
    np.testing.assert_allclose(
        encoder.encode_queries(TEXTS), expected["tiny"]["queries"], atol=1e-4
    )
    assert encoder.encode_passages(["", "\udc00"]).shape == (2, 24)
    assert "torch" not in sys.modules

    for worker in workers(tmp_path):
        worker.kill()
    with pytest.raises(ModelError, match="its process ended"):
        encoder.encode_passages(TEXTS)
    passages = eventually(model.get).encode_passages(TEXTS)
    np.testing.assert_allclose(passages, expected["tiny"]["passages"], atol=1e-4)

    models.close()
    assert not workers(tmp_path)
    assert model.get() is None
    assert capfd.readouterr() == ("", "")
    silent_hub.setblocking(False)
    with pytest.raises(BlockingIOError):
        silent_hub.accept()


def test_closing_ends_a_preparation_and_leaves_nothing(open_models, tiny, tmp_path):
    models = open_models(tmp_path)

    with ThreadPoolExecutor(1) as pool:
        preparing = pool.submit(models.encoder(tiny).prepare)
        eventually(lambda: workers(tmp_path))
        models.close()
        with pytest.raises(ModelError, match="closing"):
            preparing.result()

    assert not workers(tmp_path)
    assert not [path for path in (tmp_path / "models").iterdir() if path.is_dir()]


def test_children_die_with_a_parent_that_is_killed_during_a_download(silent_hub, tmp_path):
    command = [sys.executable, "-c", PRELUDE + "model.prepare()", tmp_path, "nobody/slow"]
    silent_hub.settimeout(120)

    with subprocess.Popen(command) as parent:
        try:
            connection, _ = silent_hub.accept()
            children = psutil.Process(parent.pid).children(recursive=True)
        finally:
            parent.kill()

    with connection:
        assert children
        eventually(lambda: not any(map(running, children)))
