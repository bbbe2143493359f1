"""Real sentences and questions for the benchmarks of speed, which need many and no labels."""

import random
from pathlib import Path

from benchmarks import datasets
from benchmarks.memora_data import load_memora
from keepwell.retrieval.passages import sentences


def texts(data: Path, count: int) -> list[str]:
    """Distinct sentences of the length of a memory, from the public sets' chats."""
    cases = [*datasets.load_locomo(data), *datasets.load_longmemeval(data)]
    threads = {thread for case in cases for thread in case.threads}
    threads |= {session.thread for session in load_memora(data)}
    found = {
        turn.content[start:end].strip()
        for thread in threads
        for turn in thread.turns
        for start, end in sentences(turn.content)
        if 50 <= end - start <= 250
    }
    if len(found) < count:
        raise ValueError(f"the data has only {len(found)} sentences")
    ordered = sorted(found)
    random.Random(1).shuffle(ordered)
    return ordered[:count]


def queries(data: Path, count: int) -> list[str]:
    cases = [*datasets.load_locomo(data), *datasets.load_prefeval(data)]
    return random.Random(2).sample([q.text for case in cases for q in case.questions], count)
