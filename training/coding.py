"""Trains the layers that read a project's questions, tasks and prompts."""

import random
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from keepwell.language.coding import ASKING, LAYERS, WEIGHTS, features
from keepwell.text.terms import STOP_WORDS, index_terms
from training import corpus
from training.vectors import english

SUBJECT = re.compile(r"\[(.*?)\]")
FREEDOM, WORDLESS = 8, 0.05
BORROWED = 0.25
"""The weight of an example from the other data, which is plentiful and was labelled otherwise."""

Example = tuple[str, str, float]
"""Its text, sort and weight."""


def train(folder: Path) -> None:
    trained = {}
    data = {"asked": _asked(), "stages": _stages(), "said": _said(), "deeds": _written("deeds")}
    for name, examples in data.items():
        texts, sorts, shares = zip(*examples, strict=True)
        wanted = [LAYERS[name].index(sort) for sort in sorts]
        words = sparse.csr_matrix(features(texts, None))
        whole = sparse.csr_matrix(features(texts, english(texts)))
        wordless = sparse.hstack([0 * words, whole[:, words.shape[1] :]])  # as in another language
        for layer, parts in ((name, (whole, wordless)), (f"{name}.words", (words,))):
            weights = [*shares, *(WORDLESS * share for _ in parts[1:] for share in shares)]
            fitted = LogisticRegression(C=FREEDOM, max_iter=500)
            fitted.fit(sparse.vstack(parts), wanted * len(parts), weights)
            for part, numbers in (("weight", fitted.coef_), ("bias", fitted.intercept_)):
                each = np.concatenate([0 * numbers, numbers]) if len(numbers) == 1 else numbers
                trained[f"{layer}.{part}"] = each.astype(np.float16)
    np.savez_compressed(folder / WEIGHTS, **trained)
    ways = (SUBJECT.sub("", t) for t, sort, _ in _written("asked") if sort not in ("this", "other"))
    terms = {term for text in ways for term in index_terms(text)} - STOP_WORDS
    (folder / ASKING).write_text("\n".join(sorted(terms)) + "\n", "utf-8")


def _written(name: str) -> Iterator[Example]:
    """A frame is filled with several things, so that no subject speaks for a sort."""
    sort, chance, things = "", random.Random(0), _lines("things")
    for line in _lines(name):
        if line.startswith("#"):
            sort = line[1:]
        elif "{}" in line:
            for thing in chance.sample(things, 8):
                bare = thing.removeprefix("the ") if chance.random() < 0.4 else thing
                yield line.format(f"[{bare}]" if name == "asked" else bare), sort, 0.4
        else:
            yield line, sort, 1


def _lines(name: str) -> list[str]:
    return (corpus.DATA / "coding" / f"{name}.txt").read_text("utf-8").splitlines()


def _asked() -> Iterator[Example]:
    """Each is given with and without its question mark."""
    for marked, sort, share in _written("asked"):
        yield (text := SUBJECT.sub(r"\1", marked)), sort, share
        if text.endswith("?") or sort not in ("this", "other"):
            yield text[:-1] if text.endswith("?") else f"{text}?", sort, share / 2
    questions = [q.text for stream in corpus.streams("training") for q in stream.questions]
    questions = random.Random(0).sample(questions, 900)
    questions += [text for intent, text in corpus.intents() if intent != "time"]
    yield from ((text, "other", BORROWED) for text in questions)


def _stages() -> Iterator[Example]:
    yield from _written("stages")
    for line in (corpus.DATA / "purposes.txt").read_text("utf-8").splitlines():
        if line[:2] in ("r|", "c|", "d|", "f|"):
            yield line[2:].replace("\\n", "\n"), "lasting", 2 * BORROWED


def _said() -> Iterator[Example]:
    yield from _written("said")
    requests = (one for one in _written("asked") if one[1] in ("this", "other"))
    yield from ((SUBJECT.sub(r"\1", text), "for now", BORROWED * w) for text, _, w in requests)
    for said in corpus.conversations():
        if said.keep and not said.foreign:
            yield said.utterance.text, "lasting", BORROWED
