"""Small networks on embeddings: for a text's subject, and for languages other than English."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np

from keepwell.language.outputs import Matrix

WEIGHTS = "heads.npz"


def of_english(vectors: Matrix) -> Matrix:
    return _run("english", vectors)


def of_texts(vectors: Matrix) -> Matrix:
    return _run("text", vectors)


def of_pairs(earlier: Matrix, later: Matrix) -> Matrix:
    return _run("pair", pair_features(earlier, later))


def pair_features(earlier: Matrix, later: Matrix) -> Matrix:
    cosines = (earlier * later).sum(axis=1, keepdims=True)
    return np.concatenate([earlier, later, earlier * later * 10, cosines], axis=1)


def layer(trained: Mapping[str, Matrix], name: str, given: Matrix) -> Matrix:
    return np.asarray(given @ trained[f"{name}.weight"].T + trained[f"{name}.bias"])


@cache
def weights(name: str) -> dict[str, Matrix]:
    with (files("keepwell") / "weights" / name).open("rb") as file, np.load(file) as stored:
        return {key: stored[key].astype(np.float32) for key in stored.files}


@cache
def shipped_terms(name: str) -> frozenset[str]:
    return frozenset((files("keepwell") / "weights" / name).read_text("utf-8").split())


def _run(name: str, features: Matrix) -> Matrix:
    trained = weights(WEIGHTS)
    return layer(trained, f"{name}.3", np.maximum(layer(trained, f"{name}.0", features), 0))
