"""Builds dist/keepwell.mcpb, the Claude Desktop bundle. Needs Node's npx."""

import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

import tomlkit

from keepwell import __version__
from keepwell.server.tools import TOOLS

MCPB = "@anthropic-ai/mcpb@2.1.2"
HERE = Path(__file__).resolve().parent
ROOT = HERE.parent


def stage(folder: Path) -> None:
    """Lays the bundle out, taking from the project whatever the project already states."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    clutter = shutil.ignore_patterns("__pycache__", ".*")
    shutil.copytree(ROOT / "keepwell", folder / "keepwell", ignore=clutter)
    for file in (HERE / "serve.py", ROOT / "LICENSE"):
        shutil.copy(file, folder)

    manifest = json.loads((HERE / "manifest.json").read_text("utf-8"))
    manifest |= {
        "version": __version__,
        "description": project["description"],
        "license": project["license"],
        "tools": [{"name": tool.name, "description": tool.description} for tool in TOOLS.values()],
    }
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n", "utf-8")

    # With no build system, uv installs the dependencies and leaves the package where it is.
    needs = {key: project[key] for key in ("requires-python", "dependencies")}
    environment = {"project": {"name": "keepwell-bundle", "version": __version__, **needs}}
    (folder / "pyproject.toml").write_text(tomlkit.dumps(environment), "utf-8")


def build(output: Path) -> None:
    npx = shutil.which("npx") or sys.exit("npx was not found; install Node.js 20 or later")
    with tempfile.TemporaryDirectory() as scratch:
        folder, packed = Path(scratch, "bundle"), Path(scratch, output.name)
        stage(folder)
        for step, *paths in (("validate", folder / "manifest.json"), ("pack", folder, packed)):
            if subprocess.run([npx, "--yes", MCPB, str(step), *map(str, paths)]).returncode:
                sys.exit(f"mcpb {step} failed; see its output above")
        # mcpb drops files by a list of its own, without saying which.
        staged = {one.relative_to(folder).as_posix() for one in folder.rglob("*") if one.is_file()}
        with zipfile.ZipFile(packed) as archive:
            if missing := staged - set(archive.namelist()):
                sys.exit(f"mcpb left out {', '.join(sorted(missing))}; rename those files")
        output.parent.mkdir(exist_ok=True)
        shutil.move(packed, output)
    print(f"Wrote {output}")


if __name__ == "__main__":
    build(ROOT / "dist/keepwell.mcpb")
