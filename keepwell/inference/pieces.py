"""Tokenizing with a Unigram vocabulary that stays on disk.

Loaded whole, such a vocabulary takes more memory than its model. A text can only be split into
pieces that occur in it, so a tokenizer that is made of just those splits it the same way.
"""

import json
import os
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from keepwell.inference.loaded import Input

TEXTS, FACTS = "pieces.npy", "piece_facts.npy"
RECENT_WORDS = 2048


class Tokens(NamedTuple):
    ids: Sequence[int]
    type_ids: Sequence[int]


def mapped(path: Path) -> NDArray[Any]:
    """Read as it is used, and shared by processes. Windows couldn't replace a mapped file."""
    return np.asarray(np.load(path, mmap_mode=None if os.name == "nt" else "r"))


def set_aside(described: str, folder: Path) -> str:
    """Moves a tokenizer's vocabulary, if it is of that sort, to `folder`. Returns what is left."""
    whole = json.loads(described)
    model = whole["model"]
    if model["type"] != "Unigram" or model.get("byte_fallback") or model["unk_id"] is None:
        return described
    texts, scores = zip(*model["vocab"], strict=True)
    order = np.argsort(texts)
    np.save(folder / TEXTS, np.array(texts)[order])
    np.save(folder / FACTS, np.stack([order, np.array(scores)[order]], axis=1))
    # What is unknown is scored just below the rarest piece.
    model["vocab"] = [model["vocab"][model["unk_id"]], model["vocab"][np.argmin(scores)]]
    return json.dumps(whole | {"model": model | {"unk_id": 0}, "added_tokens": []})


class Pieces:
    def __init__(self, tokenizers: Any, rest: Any, folder: Path) -> None:
        self._library, self._rest = tokenizers, rest
        self._texts, self._facts = mapped(folder / TEXTS), mapped(folder / FACTS)
        self._longest = self._texts.itemsize // 4
        self._always = self._rows(map(rest.id_to_token, range(2)))
        self._in_word = lru_cache(RECENT_WORDS)(self._among_parts)

    def tokenize(self, inputs: Sequence[Input]) -> list[Tokens]:
        rest = self._rest
        rows = self._occurring(
            [t for one in inputs for t in ([one] if isinstance(one, str) else one)]
        )
        ids, scores = self._facts[rows].T.tolist()
        vocabulary = list(zip(self._texts[rows].tolist(), scores, strict=True))
        tokenizer = self._library.Tokenizer(self._library.models.Unigram(vocabulary, 0))
        for step in ("normalizer", "pre_tokenizer", "post_processor"):
            setattr(tokenizer, step, getattr(rest, step))
        tokenizer.enable_truncation(**rest.truncation)
        return [
            Tokens(
                [
                    id if special else int(ids[id])
                    for id, special in zip(one.ids, one.special_tokens_mask, strict=True)
                ],
                one.type_ids,
            )
            for one in tokenizer.encode_batch_fast(inputs)
        ]

    def _occurring(self, texts: Sequence[str]) -> list[int]:
        """The rows of the pieces that occur in them, after that of the unknown piece."""
        normalizer, splitter = self._rest.normalizer, self._rest.pre_tokenizer
        words = {normalizer.normalize_str(text) if normalizer else text for text in texts}
        if splitter:
            words = {word for text in words for word, _ in splitter.pre_tokenize_str(text)}
        return list(dict.fromkeys(chain(self._always, *map(self._in_word, words))))

    def _among_parts(self, word: str) -> list[int]:
        parts = {
            word[start:end]
            for start in range(len(word))
            for end in range(start + 1, min(start + self._longest, len(word)) + 1)
        }
        return self._rows(parts)

    def _rows(self, texts: Iterable[str]) -> list[int]:
        """Of those that are pieces."""
        wanted = np.array(list(texts), self._texts.dtype)
        rows = self._texts[:-1].searchsorted(wanted)
        return cast("list[int]", rows[self._texts[rows] == wanted].tolist())
