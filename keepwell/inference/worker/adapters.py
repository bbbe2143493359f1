"""A model that ships as a few trained weights, to be merged into one from the hub."""

import json
from pathlib import Path

import torch

from keepwell.domain import ModelError
from keepwell.inference.cache import ADAPTER, Source
from keepwell.inference.errors import cause
from keepwell.inference.worker import hub

WEIGHTS = "adapter.safetensors"
MERGED = "merged"


def merged(source: Source) -> Source:
    """The whole model, in the working folder. A layer's `up` times its `down` is added to it."""
    from safetensors.torch import load
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    settings = json.loads(Path(source.location, ADAPTER).read_bytes())
    trained = load(Path(source.location, WEIGHTS).read_bytes())
    base, config = settings["base"], settings["config"]
    config["id2label"] = {int(column): name for column, name in config["id2label"].items()}
    fetching = {"revision": Source.named(base).revision, "local_files_only": not hub.answers(base)}
    try:
        tokenizer = AutoTokenizer.from_pretrained(
            base, **fetching, model_max_length=settings["max_tokens"]
        )
        model = AutoModelForSequenceClassification.from_pretrained(
            base, **fetching, dtype=torch.float32, ignore_mismatched_sizes=True, **config
        )
    except Exception as error:  # The hub's client has no narrower base class.
        raise ModelError(f"{base} can't be fetched ({cause(error)}); check the network") from error

    weights = model.state_dict()
    for name, weight in trained.items():
        layer, _, part = name.rpartition(".")
        if part == "up":
            weights[f"{layer}.weight"] += weight.float() @ trained[f"{layer}.down"].float()
        elif part != "down":
            weights[name].copy_(weight)
    model.save_pretrained(MERGED)
    tokenizer.save_pretrained(MERGED)
    return Source(str(Path(MERGED).absolute()), is_folder=True)
