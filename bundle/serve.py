"""The bundle's entry point. Python finds the `keepwell` package beside this file."""

import os
import sys

from keepwell.cli.main import main

if __name__ == "__main__":
    # An optional setting that was left empty can arrive as its placeholder.
    if os.environ.get("KEEPWELL_HOME", "").startswith("${user_config."):
        del os.environ["KEEPWELL_HOME"]
    sys.argv[1:] = ["serve", "--no-project"]
    main()
