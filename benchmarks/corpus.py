"""Real sentences and questions for the benchmarks of speed, which need many and no labels."""

import random
from pathlib import Path

from benchmarks import datasets
from benchmarks.memora_data import load_memora
from keepwell.text.passages import sentences


def texts(data: Path, count: int) -> list[str]:
    """Distinct sentences of the length of a memory, from the public sets' chats.

    Once those run out, each further one is the first half of one and the second half of another.
    """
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
    chance, real = random.Random(1), sorted(found)
    chance.shuffle(real)
    distinct = dict.fromkeys(real)
    while len(distinct) < count:
        one, two = (text.split() for text in chance.sample(real, 2))
        distinct[" ".join(one[: len(one) // 2] + two[len(two) // 2 :])] = None
    return list(distinct)[:count]


def queries(data: Path, count: int) -> list[str]:
    cases = [*datasets.load_locomo(data), *datasets.load_prefeval(data)]
    return random.Random(2).sample([q.text for case in cases for q in case.questions], count)
