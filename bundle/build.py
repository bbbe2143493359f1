"""Builds dist/keepwell.mcpb, the Claude Desktop bundle. Needs Node's npx."""

import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path
from typing import Any

import tomlkit

sys.path.append(str(Path(__file__).resolve().parents[1]))  # install.py is in no package
from install import CONSTRAINTS, SYSTEMS
from keepwell import __version__
from keepwell.server.tools import TOOLS

MCPB = "@anthropic-ai/mcpb@2.1.2"
PYTHON = "3.11"
HERE = Path(__file__).resolve().parent
ROOT = HERE.parent


def stage(folder: Path) -> None:
    """Lays the bundle out, taking from the project whatever the project already states."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    clutter = shutil.ignore_patterns("__pycache__", ".*")
    shutil.copytree(ROOT / "keepwell", folder / "keepwell", ignore=clutter)
    for file in (HERE / "serve.py", ROOT / "LICENSE", ROOT / "install.py", CONSTRAINTS):
        shutil.copy(file, folder)

    manifest = json.loads((HERE / "manifest.json").read_text("utf-8"))
    systems = "; ".join(system.name for system in SYSTEMS)
    manifest |= {
        "version": __version__,
        "description": project["description"],
        "long_description": f"{manifest['long_description']} It runs on: {systems}.",
        "compatibility": {"platforms": sorted({system.platform for system in SYSTEMS})},
        "license": project["license"],
        "tools": [{"name": tool.name, "description": tool.description} for tool in TOOLS.values()],
    }
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n", "utf-8")
    (folder / "pyproject.toml").write_text(tomlkit.dumps(_environment(project)), "utf-8")
    (folder / ".python-version").write_text(f"{PYTHON}\n", "utf-8")


def _environment(project: dict[str, Any]) -> dict[str, Any]:
    """With no build system, uv installs the dependencies and leaves the package where it is."""
    pins = [line for line in CONSTRAINTS.read_text("utf-8").splitlines() if line[:1].isalnum()]
    (torch,) = (pin for pin in pins if pin.startswith("torch=="))
    return {
        "project": {
            "name": "keepwell-bundle",
            "version": __version__,
            "requires-python": f"=={PYTHON}.*",
            "dependencies": [*project["dependencies"], "pip; sys_platform == 'linux'"],
        },
        "tool": {
            "uv": {
                "no-build": True,
                "constraint-dependencies": pins,
                # On Linux, serve.py fetches the CPU build. Naming PyTorch's index here instead
                # would make every system depend on reaching it.
                "override-dependencies": [f"{torch}; sys_platform != 'linux'"],
                "environments": [
                    f"sys_platform == '{one.platform}' and platform_machine == '{one.machine}'"
                    for one in SYSTEMS
                ],
            }
        },
    }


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
