"""Trains the network that tells what sort of question a query is."""

from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from keepwell.inference.loaded import unit_length
from keepwell.language.bridges import TO_ENGLISH
from keepwell.language.questions import INTENTS, LISTING, LISTS, WEIGHTS
from keepwell.text.terms import query_terms
from training import corpus
from training.vectors import SCALE, english, multilingual

WIDTH, STEPS, RATE = 256, 1200, 1e-3
_OF_TYPE = {"past": "past", "time": "time", "many": None}


def write_listing_terms(folder: Path) -> None:
    texts = [text for intent, text in corpus.intents() if intent in LISTS]
    terms = sorted({term for text in texts for term in query_terms(text)})
    (folder / LISTING).write_text("\n".join(terms) + "\n", encoding="utf-8")


def train(folder: Path) -> None:
    write_listing_terms(folder)
    torch.manual_seed(0)
    asked = [q for stream in corpus.streams("training") for q in stream.questions]
    asked = [q for n, q in enumerate(asked) if q.type in _OF_TYPE or n % 2]
    labelled = [*corpus.intents(), *((_OF_TYPE.get(q.type, "plain"), q.text) for q in asked)]
    requests = [q.text for store in corpus.requests() for q in store.questions]
    labelled += [("request", text) for text in requests[::2]]
    texts = [text for intent, text in labelled if intent]
    wanted = torch.tensor([INTENTS.index(intent) for intent, _ in labelled if intent])
    own, carried = english(texts), unit_length(TO_ENGLISH.carried(multilingual(texts)))
    foreign = np.array(TO_ENGLISH.are_foreign(texts, own))[:, None]
    vectors = torch.tensor(np.stack([np.where(foreign, carried, own), carried])) * SCALE

    layers = nn.ModuleDict(
        {"hidden": nn.Linear(384, WIDTH), "intent": nn.Linear(WIDTH, len(INTENTS))}
    )
    optimiser = torch.optim.AdamW(layers.parameters(), RATE, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.05, STEPS)
    for step in range(STEPS):
        rows, translated = torch.randint(len(texts), (96,)), step % 4 == 0
        hidden = layers["hidden"](functional.dropout(vectors[int(translated), rows], 0.15)).relu()
        guessed = layers["intent"](functional.dropout(hidden, 0.3))
        functional.cross_entropy(guessed, wanted[rows]).backward()
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    layers["hidden"].weight.data *= SCALE
    np.savez(folder / WEIGHTS, **{n: w.half().numpy() for n, w in layers.state_dict().items()})
