"""python -m training [reader] [heads] [questions] [purposes]"""

import argparse
from pathlib import Path

import torch

from training import heads, purposes, questions, reader

WEIGHTS = Path(__file__).parents[1] / "keepwell" / "weights"
PARTS = {
    "reader": lambda: reader.train(WEIGHTS / "reader"),
    "heads": lambda: heads.train(WEIGHTS),
    "questions": lambda: questions.train(WEIGHTS),
    "purposes": lambda: purposes.train(WEIGHTS),
}

parser = argparse.ArgumentParser(description="Rebuilds the weights that ship with Keepwell.")
parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default all")
torch.set_num_threads(2)
torch.set_flush_denormal(True)
for part in parser.parse_args().parts or PARTS:
    PARTS[part]()
