"""A short run of the kill suite. `python -m tests.endurance.kills` is the whole of it."""

import os
import re
import subprocess
import sys

import pytest

pytestmark = [
    pytest.mark.sqlite,
    pytest.mark.skipif(not hasattr(os, "fork"), reason="the workers are forked, and get SIGKILL"),
]


def test_kills_among_eight_processes_lose_nothing_and_revive_nothing(prepared_models, pytestconfig):
    # A process of its own, since one with threads can't fork safely.
    command = [sys.executable, "-m", "tests.endurance.kills", "--kills=10", "--no-preparation"]
    done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    shares = re.search(r"^10 kills: (.*)\.$", done.stdout, re.M)[1]
    assert re.findall("[a-z]+", shares) == [
        *("conversation", "erasure", "extraction", "import"),
        *("judging", "labelling", "migration", "write"),
    ]
