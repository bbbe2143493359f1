"""Recall quality through the real server, on LoCoMo, LongMemEval and PrefEval."""

import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from benchmarks import common, datasets
from benchmarks.client import Connection
from benchmarks.common import header, mean, row
from benchmarks.datasets import Case, Question
from keepwell.retrieval.fusion import WEIGHTS

# Only turns are searched and scored, so no time goes on drawing memories from them.
TURNS_ONLY = "[extraction]\nenabled = false\n"
# Each adds its signals to those above it.
STAGES = {
    "both, weighted": ["match", "identifier", "quoted", "graph"],
    "+ neighbouring turns": ["reply", "nearby", "thread", "window"],
    "+ speaker": ["speaker"],
    "+ dates": ["date", "tells_when", "tells_time"],
}


def only(signals: Iterable[str], extra: str = "") -> str:
    off = "".join(f"{name} = 0\n" for name in WEIGHTS.keys() - set(signals))
    return f"[recall]\nabstain = false\n{extra}\n[recall.weights]\n{off}"


def configurations(stages: bool) -> list[tuple[str, str, bool]]:
    """A name, a config.toml, and whether to ask with `deep`."""
    one_encoder = '[models]\nmemory_encoder = ""\nturn_encoder = ""\n'
    listed = [("plain cosine", one_encoder + only(["match"], 'retrievers = ["vector"]'), False)]
    if stages:
        listed += [
            ("BM25 alone", only(["match"], 'retrievers = ["keyword"]'), False),
            ("vectors alone", only(["match"], 'retrievers = ["vector"]'), False),
            ("both, by reciprocal rank", only([], 'fusion = "rrf"'), False),
        ]
        signals: list[str] = []
        for name, added in STAGES.items():
            signals += added
            listed.append((name, only(signals), False))
    return [*listed, ("default", "", False)]


@dataclass(frozen=True)
class Answer:
    case: Case
    question: Question
    refs: list[str]

    @property
    def score(self) -> float:
        return self.question.recall(self.refs)


def ask(
    server: Connection, cases: Sequence[Case], refs: dict[str, str] | None = None, **options: object
) -> list[Answer]:
    """`refs` maps the ids of memories to the set's own; turns carry theirs."""
    answers = []
    for case in cases:
        for question in case.questions:
            found = server.call(
                "recall", query=question.text, project=case.name, max_tokens=8000, **options
            )
            assert found["semantic"], found["notice"]
            named = [refs.get(r["id"], "") if refs else r.get("ref", "") for r in found["results"]]
            answers.append(Answer(case, question, named))
    return answers


def report(answers: Sequence[Answer], name: str, categories: Sequence[str]) -> None:
    by_category = (mean(a.score for a in answers if a.question.category == c) for c in categories)
    held_out = mean(a.score for a in answers if not a.case.tuning)
    row([name, mean(a.score for a in answers), held_out, *by_category])


def score_turns(
    title: str,
    home: Path,
    cases: list[Case],
    isolated: list[str],
    runs: list[tuple[str, str, bool]],
) -> list[Answer]:
    categories = sorted({question.category for case in cases for question in case.questions})
    header([title, "all", "held out", *categories])
    default = []
    for name, config, deep in runs:
        with common.serving(home, isolated, config) as server:
            answers = ask(server, cases, search="turns", deep=deep)
        report(answers, name, categories)
        default = answers if name == "default" else default
    return default


def remembered(home: Path, cases: Sequence[Case]) -> dict[str, str]:
    if not common.is_filled(home):
        refs = {}
        with common.filling(home, [case.name for case in cases]) as server:
            for case in cases:
                for memory in case.memories:
                    start = memory.at and memory.at.isoformat()
                    stored = server.call(
                        "remember", content=memory.content, valid_from=start, project=case.name
                    )
                    refs[stored["id"]] = memory.ref
            (home / "refs.json").write_text(json.dumps(refs))
    return dict(json.loads((home / "refs.json").read_text()))


def locomo(data: Path, home: Path, runs: list[tuple[str, str, bool]]) -> None:
    cases = datasets.load_locomo(data)
    names = [case.name for case in cases]
    if not common.is_filled(home):
        with common.filling(home, names, TURNS_ONLY) as server:
            for case in cases:
                for thread in case.threads:
                    common.record(server, thread, case.name)
    score_turns("LoCoMo recall@10", home, cases, names, runs)


def locomo_memories(data: Path, home: Path, runs: list[tuple[str, str, bool]]) -> None:
    cases = [datasets.as_memories(case) for case in datasets.load_locomo(data)]
    refs = remembered(home, cases)
    header(["LoCoMo as memories, recall@10", "all", "held out"])
    for name, config, deep in runs:
        with common.serving(home, [case.name for case in cases], config) as server:
            report(ask(server, cases, refs, deep=deep), name, [])


def longmemeval(data: Path, home: Path, runs: list[tuple[str, str, bool]]) -> None:
    """The filler that all stores share lies in the user scope, and the rest in a project each."""
    cases = datasets.load_longmemeval(data)
    filler = set.intersection(*(set(case.threads) for case in cases))
    if not common.is_filled(home):
        with common.filling(home, config=TURNS_ONLY) as server:
            for thread in sorted(filler, key=lambda thread: thread.at):
                common.record(server, thread, None)
            for case in cases:
                for thread in (thread for thread in case.threads if thread not in filler):
                    common.record(server, thread, case.name)
    answers = score_turns("LongMemEval recall@10", home, cases, [], runs)
    updates = [answer for answer in answers if answer.question.category == "knowledge-update"]
    newer = sum(map(newer_first, updates))
    print(f"\nThe newer evidence comes first in {newer} of {len(updates)} knowledge updates.")


def newer_first(answer: Answer) -> bool:
    evidence = answer.question.evidence
    dates = {
        t.ref: thread.at
        for thread in answer.case.threads
        for t in thread.turns
        if t.ref in evidence
    }
    first = next((ref for ref in answer.refs if ref in evidence), None)
    return first is not None and dates[first] == max(dates.values())


def prefeval(data: Path, home: Path, runs: list[tuple[str, str, bool]]) -> None:
    """Each store is also asked every tenth question of LoCoMo, so that all are asked once."""
    cases = datasets.load_prefeval(data)
    refs, names = remembered(home, cases), [case.name for case in cases]
    unrelated = [question for case in datasets.load_locomo(data) for question in case.questions]
    strangers = [
        Case(case.name, case.tuning, tuple(unrelated[number :: len(cases)]))
        for number, case in enumerate(cases)
    ]
    header(["PrefEval", "hit@5", "held out", "unrelated get nothing", "held out"])
    for name, config, deep in runs:
        with common.serving(home, names, config) as server:
            hits = ask(server, cases, refs, limit=5, deep=deep)
            others = ask(server, strangers, refs, limit=5)
        row([name, *both(hits, lambda a: a.score), *both(others, lambda a: not a.refs)])

    with common.serving(home, names) as server:
        briefed = []
        for case in cases:
            for question in case.questions:
                briefing = server.call(
                    "context", query=question.text, max_tokens=600, project=case.name
                )
                briefed.append(Answer(case, question, [refs[id] for id in briefing["ids"]]))
    header(["PrefEval", "all", "held out"])
    report(briefed, "in `context` at 600 tokens", [])


def both(answers: Sequence[Answer], measure: Callable[[Answer], float]) -> list[float]:
    return [mean(map(measure, answers)), mean(measure(a) for a in answers if not a.case.tuning)]


SETS = {run.__name__: run for run in (locomo, locomo_memories, longmemeval, prefeval)}


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--stages", action="store_true", help="also the baselines and each stage")
    parser.add_argument("--deep", action="store_true", help="also with the cross-encoder")
    parser.add_argument("--postgres", action="store_true", help="on a throwaway PostgreSQL")
    arguments = parser.parse_args()
    if arguments.postgres and arguments.work:
        parser.error("a throwaway database can't be kept; give --postgres or --work")
    runs = configurations(arguments.stages) + ([("deep", "", True)] if arguments.deep else [])
    with common.workplace(arguments.work) as folder:
        for name in arguments.sets:
            home = folder / name
            with common.on_postgres(home) if arguments.postgres else nullcontext():
                SETS[name](arguments.data, home, runs)


if __name__ == "__main__":
    main()
