"""What users install and read."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest
import typer.main
from mcp import StdioServerParameters
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from benchmarks.client import connect, environment
from docs.generate import REFERENCE, reference
from install import lowest_constraints
from keepwell.cli.app import app
from keepwell.settings import Settings
from tests.harness import contents

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run(*command, **options):
    subprocess.run(command, check=True, capture_output=True, **options)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_serves_when_installed_outside_the_checkout(world, tmp_path, source):
    copy, place = tmp_path / "copy", tmp_path / "venv"
    shutil.copytree(
        ROOT / "keepwell", copy / "keepwell", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    if source == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--no-isolation", copy)
        (target,) = (copy / "dist").glob("*.whl")
    else:
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        for arguments in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
            run("git", *identity, *arguments, cwd=copy)
        target = f"git+{copy.as_uri()}"
    venv.create(place)
    paths = sysconfig.get_paths("venv", {"base": place, "platbase": place})
    # The dependencies are borrowed from this environment; its editable Keepwell is not.
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = shutil.which("python", path=paths["scripts"])
    run(
        python,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-compile",
        "-I",
        target,
    )
    shutil.rmtree(copy / "keepwell")

    env = environment(world.home, world.env | {"PYTHONPATH": ""})
    where = subprocess.check_output(
        [python, "-P", "-c", "import keepwell as k; print(k.__file__)"], env=env
    )
    assert str(place) in where.decode()
    assert list(Path(paths["purelib"], "keepwell").rglob("*.html"))
    command = shutil.which("keepwell", path=paths["scripts"])
    server = StdioServerParameters(
        command=command, args=["serve", "--no-project"], env=env, cwd=tmp_path
    )
    with connect(server) as assistant:
        assistant.call("remember", content="I'm allergic to mushrooms")
        assert contents(assistant.call("recall", query="what food should I avoid?"))


def test_the_reference_is_current():
    assert REFERENCE.read_text(encoding="utf-8") == reference(), "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_commands_and_snippets_are_sound(page, world):
    text = page.read_text(encoding="utf-8")
    for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (page.parent / link).exists(), link
    for language, snippet in re.findall(r"```(json|toml|sh)\n(.*?)```", text, re.DOTALL):
        if language == "json":
            json.loads(snippet)
        elif language == "toml" and "mcp_servers" not in snippet:
            world.configure(snippet)
            Settings(home=world.home)
        for line in re.findall(r"^keepwell ([^|>#\n\\]*)", snippet, re.MULTILINE):
            command = typer.main.get_command(app)
            for word in shlex.split(line):
                if word.startswith("--"):
                    assert any(word.partition("=")[0] in p.opts for p in command.params), line
                elif hasattr(command, "commands"):
                    command = command.commands[word]


def test_the_constraints_name_no_index_and_pin_every_dependency_within_its_bounds():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    assert all(re.fullmatch(r"#.*|[\w.-]+==[\w.]+", line) for line in lines)
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    for constraints in (lines, lowest_constraints().splitlines()):
        pairs = (line.split("==") for line in constraints if "==" in line)
        pins = {canonicalize_name(name): version for name, version in pairs}
        for need in map(Requirement, needs):
            assert pins[canonicalize_name(need.name)] in need.specifier, need
