"""Installs Keepwell in .venv, with the versions that were tested and PyTorch's CPU build."""

# This runs before anything is installed, and must get as far as refusing on an old Python.
from __future__ import annotations

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent
CONSTRAINTS = ROOT / "constraints.txt"
PROJECT = ROOT / "pyproject.toml"
TESTING = ["-m", "pytest", "-q", "-rs", "-n", "2"]


class System(NamedTuple):
    name: str
    platform: str
    machine: str
    oldest: tuple[int, ...] = ()
    """Of glibc or macOS."""


# Where PyTorch, ONNX Runtime and FAISS all have wheels.
SYSTEMS = (
    System("Linux on x86-64 with glibc 2.28 or later", "linux", "x86_64", (2, 28)),
    System("Linux on Arm64 with glibc 2.28 or later", "linux", "aarch64", (2, 28)),
    System("macOS 14 or later on Apple silicon", "darwin", "arm64", (14,)),
    System("Windows with an x64 Python", "win32", "AMD64"),
)


def this_system() -> System:
    """As this Python sees it, which may be under emulation."""
    machine, base, version = platform.machine(), sys.platform, ""
    if sys.platform == "linux":
        library, version = platform.libc_ver()
        base, version = ("glibc", version) if library == "glibc" else ("Linux without glibc", "")
    elif sys.platform == "darwin":
        base, version = "macOS", platform.mac_ver()[0]
    elif sys.platform == "win32":  # where `machine` names the processor, and not this build
        base, machine = "Windows", sysconfig.get_platform().partition("-")[2].upper()
    if sys.maxsize < 2**32:
        machine = "32 bits"
    name = f"{base} {version}".strip()
    return System(f"{name} on {machine}", sys.platform, machine, _numbers(version))


def refusal(system: System, python: tuple[int, ...]) -> str | None:
    """Why Keepwell can't be installed there."""
    if not any(
        (system.platform, system.machine) == (one.platform, one.machine)
        and system.oldest >= one.oldest
        for one in SYSTEMS
    ):
        listed = "".join(f"\n  {one.name}" for one in SYSTEMS)
        return f"The libraries that Keepwell needs aren't built for {system.name}. Use:{listed}"
    (bounds,) = re.findall(r'requires-python = ">=(.+),<(.+)"', PROJECT.read_text("utf-8"))
    oldest, beyond = map(_numbers, bounds)
    if not oldest <= python < beyond:
        return (
            f"Keepwell needs Python {bounds[0]} to {beyond[0]}.{beyond[1] - 1}, and this is "
            f"{python[0]}.{python[1]}. Run install.py with one of those."
        )
    return None


def install(python: Path, arguments: list[str], constraints: Path = CONSTRAINTS) -> bool:
    """`pip install`, except that on Linux, where the usual torch is for CUDA, it takes the CPU's.

    pip's own sources come first, so a mirror or a folder of wheels can stand in for PyTorch's.
    """
    pip = [python, "-m", "pip", "install", "--quiet", "--only-binary", ":all:", "-c", constraints]
    if sys.platform == "linux":
        (pinned,) = re.findall(r"^torch==.+", constraints.read_text("utf-8"), re.MULTILINE)
        cpu = f"{pinned}+cpu"
        tried = _run([*pip, cpu, *arguments], stderr=subprocess.PIPE)
        if not tried.returncode or cpu not in tried.stderr:
            print(tried.stderr, end="", file=sys.stderr)
            return not tried.returncode
        uv = [python, "-m", "uv", "pip", "install", "--python", python, "--no-deps"]
        if _run([*pip, "uv"]).returncode or _run([*uv, "--torch-backend", "cpu", cpu]).returncode:
            print(
                "PyTorch's CPU build can't be reached, so its CUDA build of several gigabytes is "
                f"used. To avoid that, stop now and put a wheel of {cpu} in a folder that "
                "PIP_FIND_LINKS names.",
                file=sys.stderr,
            )
    return not _run([*pip, *arguments]).returncode


def lowest_constraints() -> str:
    """Each dependency at the oldest release that pyproject.toml allows."""
    floors = re.findall(r'"([\w-]+)(?:\[\w+\])?>=([\d.]+)', PROJECT.read_text("utf-8"))
    return "".join(f"{name}=={version}\n" for name, version in floors)


def put_on_path(command: Path) -> str:
    """Returns what to type."""
    link = Path.home() / ".local" / "bin" / command.name
    try:
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        (shutil.copy if os.name == "nt" else os.symlink)(command, link)
    except OSError:
        return str(command)
    found = shutil.which("keepwell")
    if found and link.samefile(found):
        return "keepwell"
    print(f"Put {link.parent} first on your PATH, so that `keepwell` alone finds it.")
    return str(link)


def main() -> int | str:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--dev", action="store_true", help="editable, with the project's tools")
    parser.add_argument(
        "--test", nargs=argparse.REMAINDER, help="as --dev, then run pytest with what follows"
    )
    parser.add_argument(
        "--lowest", action="store_true", help="as --dev, in .venv/lowest, with the oldest versions"
    )
    options = parser.parse_args()
    if reason := refusal(this_system(), sys.version_info[:2]):
        return reason

    folder = ROOT / (".venv/lowest" if options.lowest else ".venv")
    scripts, suffix = (folder / "Scripts", ".exe") if os.name == "nt" else (folder / "bin", "")
    python, constraints = scripts / f"python{suffix}", CONSTRAINTS
    if not (scripts / f"pip{suffix}").exists():
        venv.main([str(folder)])
    if options.lowest:
        constraints = folder / "constraints.txt"
        constraints.write_text(lowest_constraints(), "utf-8")

    developing = options.dev or options.lowest or options.test is not None
    wanted = ["--no-compile", "-e", ".[dev,postgres]"] if developing else ["."]
    print(f"Installing in {folder}. The first time takes a few minutes.", flush=True)
    if not install(python, wanted, constraints):
        return "Keepwell was not installed; pip's message is above."
    if options.test is not None:
        return subprocess.run([python, *TESTING, *options.test], cwd=ROOT).returncode
    if not developing:
        command = put_on_path(scripts / f"keepwell{suffix}")
        print(f"Keepwell is installed. To connect your assistants, run: {command} install")
    return 0


def _run(command: list[str | Path], stderr: int | None = None) -> subprocess.CompletedProcess[str]:
    """Leaves standard input and output alone, since a server may be using them."""
    return subprocess.run(
        command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=2, stderr=stderr, errors="replace"
    )


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in re.findall(r"\d+", version))


if __name__ == "__main__":
    sys.exit(main())
