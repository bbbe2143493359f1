import subprocess
import sys
from pathlib import Path

import pytest

import install
from install import System, refusal


@pytest.mark.parametrize(
    ("platform", "machine", "version", "python", "reason"),
    [
        ("linux", "aarch64", (2, 28), (3, 11), None),
        ("darwin", "arm64", (14, 0), (3, 14), None),
        ("win32", "AMD64", (), (3, 13), None),
        ("linux", "x86_64", (2, 17), (3, 12), "glibc 2.28 or later"),
        ("linux", "x86_64", (), (3, 12), "glibc 2.28 or later"),
        ("darwin", "x86_64", (15, 1), (3, 12), "Apple silicon"),
        ("darwin", "arm64", (13, 7), (3, 12), "macOS 14 or later"),
        ("win32", "ARM64", (), (3, 12), "an x64 Python"),
        ("linux", "x86_64", (2, 36), (3, 15), "Python 3.11 to 3.14, and this is 3.15"),
        ("darwin", "arm64", (26,), (3, 9), "and this is 3.9"),
    ],
)
def test_a_system_without_wheels_is_told_what_would_work(
    platform, machine, version, python, reason
):
    given = refusal(System("this one", platform, machine, version), python)
    assert reason in given if reason else given is None


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the usual torch is the CPU's")
@pytest.mark.parametrize(
    ("errors", "steps", "installed", "cuda"),
    [
        ([""], 1, True, False),
        (["No matching distribution found for {cpu}", "", "", ""], 4, True, False),
        (["No matching distribution found for {cpu}", "", "can't connect", ""], 4, True, True),
        (["No space left on device"], 1, False, False),
    ],
)
def test_the_cuda_build_is_only_for_when_no_other_can_be_had(
    monkeypatch, capsys, errors, steps, installed, cuda
):
    commands = []

    def run(command, stderr=None):
        commands.append(command)
        (cpu,) = [word for word in commands[0] if str(word).endswith("+cpu")]
        error = errors[len(commands) - 1].format(cpu=cpu)
        return subprocess.CompletedProcess(command, int(bool(error)), stderr=error)

    monkeypatch.setattr(install, "_run", run)
    assert install.install(Path("python"), ["."]) == installed
    assert len(commands) == steps and ("CUDA" in capsys.readouterr().err) == cuda
