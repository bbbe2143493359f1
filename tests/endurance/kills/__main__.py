"""Kills processes that share a store, and checks after every few kills what they left.

    python -m tests.endurance.kills --kills 200

The seed fixes the work and the length of each fuse. How the processes interleave is up to the
system, so a failed run keeps its stores and ledgers.
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-preparation", action="store_true", help="spare the slowest kills")
    given = parser.parse_args()
    if not hasattr(os, "fork"):
        sys.exit("this needs fork and SIGKILL, which this system lacks")
    for name in [n for n in os.environ if n.startswith("KEEPWELL_") and n != "KEEPWELL_CACHE"]:
        del os.environ[name]
    # Before the libraries load: their pools of threads would not survive a fork.
    os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    os.environ |= {"TOKENIZERS_PARALLELISM": "false", "ORT_DISABLE_TELEMETRY": "1"}
    from tests.endurance.kills.campaign import Campaign
    from tests.endurance.kills.wave import Failure

    folder = Path(tempfile.mkdtemp(prefix="keepwell-kills-"))
    campaign = Campaign(folder, given.seed)
    try:
        campaign.run(given.kills, preparation=not given.no_preparation)
    except Failure as failure:
        sys.exit(f"Failed: {failure}. The stores are in {folder}")
    shutil.rmtree(folder)
    shares = ", ".join(
        f"{activity} {number}" for activity, number in sorted(campaign.kills.items())
    )
    stored, forgotten = campaign.totals()
    print(f"{campaign.kills.total()} kills: {shares}.")
    print(
        f"Of {stored:,} things stored none was lost, and of {forgotten:,} forgotten none returned."
    )


if __name__ == "__main__":
    main()
