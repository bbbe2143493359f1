"""A digest of what decides a model's outputs, and of nothing else.

Its name, its place and the libraries' versions stay out, so that machines which share a store
agree on it.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

from keepwell.domain import ModelError
from keepwell.inference.worker.hub import downloaded_folder
from keepwell.inference.worker.original import Original
from keepwell.inference.worker.probes import PROBES

SETTINGS_FILES = ("config.json", "sentence_bert_config.json")
# Saving a model rewrites these without changing what it does.
INCIDENTAL_SETTINGS = {"_name_or_path", "transformers_version"}


def fingerprint(original: Original) -> str:
    facts = {
        "weights": _weights(original),
        "settings": _settings(_folder(original)),
        "modules": [type(module).__name__ for module in original.model],
        "tokens": _tokens(original),
        "prompts": original.prompts,
        "max_tokens": original.max_tokens,
        "truncated_to": getattr(original.model, "truncate_dim", None),
    }
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:20]


def _weights(original: Original) -> list[str]:
    """Sorted and without names, which transformers changes from version to version."""
    return sorted(
        hashlib.sha256(weight.detach().float().contiguous().numpy().tobytes()).hexdigest()
        for name, weight in original.model.named_parameters()
        # Encoders don't use BERT's pooler, and one that the checkpoint lacks is random.
        if original.kind != "encoder" or ".pooler." not in name
    )


def _folder(original: Original) -> Path:
    if original.source.is_folder:
        return Path(original.source.location)
    commit = original.source.revision or getattr(original.model.config, "_commit_hash", None)
    if folder := downloaded_folder(original.source.location, commit):
        return folder
    raise ModelError("its download can't be found in the hub's cache; name it by folder instead")


def _settings(folder: Path) -> list[dict[str, Any]]:
    """The files as their author wrote them. Once loaded they gain the library's defaults."""
    listing = folder / "modules.json"
    modules = json.loads(listing.read_bytes()) if listing.exists() else [{"path": ""}]
    paths = [folder / module["path"] / name for module in modules for name in SETTINGS_FILES]
    tables = [json.loads(path.read_bytes()) for path in paths if path.exists()]
    return [{key: table[key] for key in table.keys() - INCIDENTAL_SETTINGS} for table in tables]


def _tokens(original: Original) -> object:
    """The vocabulary, and how some texts are split, which shows casing and normalisation."""
    tokenizer = getattr(original.model, "tokenizer", None)
    vocabulary = tokenizer.get_vocab() if tokenizer and hasattr(tokenizer, "get_vocab") else None
    task = original.tasks[0]
    features = [original.model.preprocess([probe]) for probe in PROBES[task]]
    return vocabulary, [each["input_ids"].tolist() for each in features if "input_ids" in each]
