"""Models that are refused or need more precision. One child serves all: starting one is slow."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from filelock import FileLock

from keepwell.domain import ModelError
from keepwell.inference.cache import Source
from keepwell.inference.children import Child
from keepwell.inference.messages import Prepare, Prepared
from keepwell.inference.options import ModelOptions


class EmptyHub(BaseHTTPRequestHandler):
    """Knows no model, and hangs up on a request for one that is called "unreachable"."""

    def do_GET(self):
        if "unreachable" not in self.path:
            self.send_response(404)
            self.send_header("X-Error-Code", "RepoNotFound")
            self.end_headers()

    do_HEAD = do_GET


@pytest.fixture(scope="module")
def hub_address():
    with HTTPServer(("127.0.0.1", 0), EmptyHub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def hub_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("hub")


@pytest.fixture(scope="module")
def child(hub_address, hub_cache, tmp_path_factory):
    environment = {
        "HF_ENDPOINT": hub_address,
        "HF_HUB_OFFLINE": "0",
        "NO_PROXY": "127.0.0.1",
        "SENTENCE_TRANSFORMERS_HOME": str(hub_cache),
    }
    child = Child(tmp_path_factory.mktemp("workspace"), environment)
    yield child
    child.stop()


@pytest.fixture
def prepare(child, tmp_path_factory):
    def prepare_(name, kind="encoder", **options):
        request = Prepare(
            source=Source.named(str(name)),
            kind=kind,
            options=ModelOptions(**options),
            output=str(tmp_path_factory.mktemp("output") / "built"),
        )
        return child.ask(request, Prepared).description

    return prepare_


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_model_that_int8_hurts_gets_more_precision(prepare, folders):
    assert prepare(folders / "outlier").precision == "mixed"


def test_a_model_that_does_not_export_points_to_the_torch_runtime(prepare, folders):
    with pytest.raises(ModelError, match='runtime = "torch"'):
        prepare(folders / "static")

    assert prepare(folders / "static", runtime="torch").width == 8


def test_other_pooling_is_another_identity(prepare, tiny, tmp_path):
    folder = shutil.copytree(tiny, tmp_path / "copy")
    before = prepare(folder, runtime="torch").identity

    edit_json(folder / "1_Pooling" / "config.json", include_prompt=True)

    assert prepare(folder, runtime="torch").identity != before


def test_an_encoder_is_refused_as_a_cross_encoder(prepare, tiny):
    with pytest.raises(ModelError, match="not a cross-encoder"):
        prepare(tiny, kind="pair_scorer")


def test_a_models_own_code_is_never_run(prepare, tiny, tmp_path):
    folder = shutil.copytree(tiny, tmp_path / "custom")
    marker = tmp_path / "ran"
    (folder / "custom.py").write_text(f"open({str(marker)!r}, 'w').close()")
    classes = {"AutoConfig": "custom.Config", "AutoModel": "custom.Model"}
    edit_json(folder / "config.json", model_type="custom", auto_map=classes)

    with pytest.raises(ModelError, match="code of its own"):
        prepare(folder)

    assert not marker.exists()


def test_an_unknown_model_gets_one_line_with_a_remedy(prepare):
    with pytest.raises(ModelError, match=r"\A.*can't be fetched.*check the name.*\Z"):
        prepare("nobody/no-such-model")


def test_a_hub_that_cannot_be_reached_is_told_from_an_unknown_name(prepare):
    with pytest.raises(ModelError, match="hub can't be reached"):
        prepare("nobody/unreachable")


def test_abandoned_downloads_are_cleared_and_live_ones_are_not(prepare, hub_cache):
    blobs = hub_cache / "models--nobody--half" / "blobs"
    locks = hub_cache / ".locks" / "models--nobody--half"
    blobs.mkdir(parents=True)
    locks.mkdir(parents=True)
    (blobs / "dead.1.incomplete").touch()
    (blobs / "live.2.incomplete").touch()

    with FileLock(locks / "live.lock"), pytest.raises(ModelError):
        prepare("nobody/half")

    assert [path.name for path in blobs.iterdir()] == ["live.2.incomplete"]
