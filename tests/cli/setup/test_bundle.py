import json
import os
import subprocess
import sys
import tomllib

from bundle.build import stage
from keepwell import __version__
from keepwell.server.probe import Launch, probe


def test_the_staged_bundle_serves_outside_any_project(computer):
    folder = computer.home / "bundle"
    stage(folder)
    manifest = json.loads((folder / "manifest.json").read_text())
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    assert manifest["version"] == project["version"] == __version__
    assert any(need.startswith("mcp") for need in project["dependencies"])

    command = [sys.executable, str(folder / manifest["server"]["entry_point"])]
    env = {"KEEPWELL_HOME": str(computer.store), "KEEPWELL_USER": "ana"}
    stored = probe(Launch(command, env, folder), "remember", {"content": "Deploys run on Fridays"})
    assert stored["scope"] == "user"

    synced = computer.home / "Dropbox" / "memory"
    chosen = os.environ | env | {"KEEPWELL_HOME": str(synced)}
    refused = subprocess.run(command, env=chosen, input="", capture_output=True, text=True)
    assert refused.returncode and "synced by Dropbox" in refused.stderr and not synced.exists()
