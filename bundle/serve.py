"""The bundle's entry point. Python finds the `keepwell` package beside this file."""

import os
import sys
import threading
from importlib import metadata
from pathlib import Path

from filelock import FileLock

from install import install
from keepwell.cli.main import main
from keepwell.home import STORE, home_for
from keepwell.storage.sqlite.hazards import hazard_of


def check_folder() -> None:
    """The application's picker takes any folder. A store that is there already stays usable."""
    # An optional setting that was left empty can arrive as its placeholder.
    if os.environ.get("KEEPWELL_HOME", "").startswith("${user_config."):
        del os.environ["KEEPWELL_HOME"]
    chosen = os.environ.get("KEEPWELL_HOME")
    if chosen and (hazard := hazard_of(home := home_for(chosen))):
        message = f"keepwell: {hazard}. Choose another memory folder in the extension's settings."
        if not (home / STORE).exists():
            sys.exit(message)
        print(message, file=sys.stderr)


def fetch_torch() -> None:
    """Takes longer than a client waits. Only preparing a model needs it, and that is retried."""
    with FileLock(Path(sys.prefix, "torch.lock")):
        if not any(metadata.distributions(name="torch")):
            install(Path(sys.executable), ["torch"])


if __name__ == "__main__":
    check_folder()
    if sys.platform == "linux":
        threading.Thread(target=fetch_torch, daemon=True).start()
    sys.argv[1:] = ["serve", "--no-project"]
    main()
