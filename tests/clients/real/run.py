"""Runs Keepwell in the real clients, headless, against a scripted model.

    python tests/clients/real/run.py [PYTEST ARGUMENTS]

It needs Linux, with `unshare`, `ip` and Node 24, so it is no part of the pytest run. The clients'
latest versions are installed from npm into build/clients. Once the models are prepared, all else
happens in scratch accounts, in a network namespace that has only loopback.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[3]
PACKAGES = (
    "@anthropic-ai/claude-code",
    "@openai/codex",
    "@google/gemini-cli",
    "opencode-ai",
    "@github/copilot",
)


def main() -> int:
    if missing := [name for name in ("unshare", "ip", "node", "npm") if not shutil.which(name)]:
        sys.exit(f"the real clients' tests need {', '.join(missing)} on the PATH")
    if int(subprocess.check_output(["node", "--version"], text=True)[1:].partition(".")[0]) < 24:
        sys.exit("the clients need Node 24 or later; put node and npm on the PATH")
    prefix = ROOT / "build/clients"
    npm = ["npm", "--global", "--prefix", str(prefix)]
    subprocess.run([*npm, "install", "--loglevel=error", *PACKAGES], check=True)
    subprocess.run([*npm, "ls"], check=True)
    with tempfile.TemporaryDirectory() as home:
        subprocess.run([sys.executable, "-m", "keepwell", "maintain", "--home", home], check=True)
    offline = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && "$@"', "sh"]
    pytest = [sys.executable, "-m", "pytest", "-v", str(Path(__file__).with_name("checks.py"))]
    env = os.environ | {"PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.call([*offline, *pytest, *sys.argv[1:]], cwd=ROOT, env=env)


if __name__ == "__main__":
    sys.exit(main())
