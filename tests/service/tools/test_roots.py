import time
from unittest.mock import Mock

from mcp import types

from benchmarks.client import connect
from keepwell.server.app import build_server
from keepwell.server.identity import LocalIdentity


def test_a_completion_is_not_taken_for_a_request_for_roots_that_went_unanswered(
    world, tmp_path, monkeypatch
):
    for name in ("folder", "root"):
        (tmp_path / name / ".git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "folder")
    for name in ("CLAUDE_PROJECT_DIR", "WORKSPACE_FOLDER_PATHS"):
        monkeypatch.delenv(name, raising=False)

    async def list_roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=(tmp_path / "root").as_uri())])

    service = world.service(models={"encoder": str(tmp_path / "none")})
    identity = LocalIdentity(service.settings, unbound=False)
    server = build_server(service, identity, worker=False)
    with connect(server, list_roots_callback=list_roots) as assistant:
        prompt = types.PromptReference(name="brief")
        assistant.request("complete", prompt, {"name": "thread", "value": ""})
        later = time.monotonic() + 3600
        monkeypatch.setattr("keepwell.server.identity.time", Mock(monotonic=lambda: later))
        assert assistant.call("remember", content="Built with Go")["project"] == "root"
