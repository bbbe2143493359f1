"""python -m training [PART ...]"""

import argparse
from functools import partial

import torch

from keepwell.settings import WEIGHTS
from training import bridges, coding, encoder, heads, judge, purposes, questions, reader

# Each needs those before it.
PARTS = {
    "reader": lambda: reader.train(WEIGHTS / "reader"),
    "encoder": lambda: encoder.train(WEIGHTS / "encoder"),
    **{
        part.__name__.rpartition(".")[2]: partial(part.train, WEIGHTS)
        for part in (bridges, heads, judge, questions, purposes, coding)
    },
}

parser = argparse.ArgumentParser(description="Rebuilds the weights that ship with Keepwell.")
parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default all")
torch.set_num_threads(2)
torch.set_flush_denormal(True)
for part in parser.parse_args().parts or PARTS:
    PARTS[part]()
