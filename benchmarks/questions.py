"""Everyday questions to the streams' stores, through the real server, beside plain cosine.

    python -m benchmarks.questions [--part development] [--work DIR]

An answer counts in the top 3 if it is the only one, and in the top 10 if there are several.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from benchmarks import common
from benchmarks.streams import replay
from keepwell.inference.models import Models
from keepwell.settings import load_settings
from training.corpus import Question, streams

GROUPS = {
    "self": "everyday",
    "other": "everyday",
    "many": "everyday",
    "past": "the past",
    "cross": "across languages",
}


def share(question: Question, answers: set[str], found: list[str]) -> float:
    top = found[: 3 if len(question.answers) == 1 else 10]
    return len(answers.intersection(top)) / len(answers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", default="held_out", choices=["development", "held_out"])
    parser.add_argument("--work", type=Path, help="has, or gets, the store of benchmarks.streams")
    arguments = parser.parse_args()
    chosen, ours, plain, short = streams(arguments.part), defaultdict(list), defaultdict(list), []
    with common.workplace(arguments.work) as folder:
        home = folder / arguments.part
        if not common.is_filled(home):
            with common.filling(home) as server:
                for stream in chosen:
                    replay(server, stream)
        settings = load_settings(home=home)
        encoder = Models(settings.cache, settings.models).encoder(settings.models.encoder).prepare()
        with common.serving(home) as server:
            for stream in chosen:
                texts = {note.id: note.text for note in stream.notes}
                ended = {
                    id for n in stream.notes for id, to in n.relations.items() if to == "replaces"
                }
                vectors = dict(
                    zip(texts, encoder.encode_passages(list(texts.values())), strict=True)
                )
                for question in stream.questions:
                    asked = {"query": question.text, "project": stream.name, "max_tokens": 8000}
                    found = [one["content"] for one in server.call("recall", **asked)["results"]]
                    if question.type == "none":
                        short.append(len(found) <= 3)
                    elif group := GROUPS.get(question.type):
                        query, answers = (
                            encoder.encode_queries([question.text])[0],
                            {texts[id] for id in question.answers},
                        )
                        among = [id for id in texts if id not in ended or question.type == "past"]
                        nearest = sorted(among, key=lambda id: -vectors[id] @ query)
                        ours[group].append(share(question, answers, found))
                        plain[group].append(share(question, answers, [texts[id] for id in nearest]))
    common.header([f"{len(chosen)} streams", "questions", "Keepwell", "plain cosine"])
    for group, scores in ours.items():
        common.row([group, len(scores), common.mean(scores), common.mean(plain[group])])
    common.row(["unanswerable, with three results or fewer", len(short), common.mean(short), ""])


if __name__ == "__main__":
    main()
