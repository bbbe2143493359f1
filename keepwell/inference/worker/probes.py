"""Inputs on which an export is compared with its original.

They differ in length, casing and script, so that a fault in padding, truncation or
normalisation shows. Fingerprints depend on them: a change here needs a new cache `FORMAT`.
"""

from collections.abc import Sequence

from keepwell.inference.loaded import Input, Task

# A question, a text that answers it, one that follows from that, and one that contradicts it.
CASES = (
    (
        "What food should I avoid?",
        "I am allergic to mushrooms, so please leave them out of any recipe.",
        "Mushrooms are bad for me.",
        "I have no allergies.",
    ),
    (
        "which port does the staging DB use",
        "PostgreSQL on STAGING listens on port 6543; ERR_CONN_4711 means that the VPN is down.",
        "Staging has a database.",
        "Staging listens on port 5432.",
    ),
    (
        "Where does Zoë live?",
        "Zoë moved from São Paulo to Zürich in March 2021 and still lives there with her two cats.",
        "Zoë has pets.",
        "Zoë has never left Brazil.",
    ),
    (
        "How do we run the tests?",
        "Run `make test` before each commit.\nIt calls pytest -n 4 and takes about a minute.",
        "The project has tests.",
        "Never run the tests before a commit.",
    ),
)
FOREIGN = ("Ich bin gegen Erdnüsse allergisch", "会議は毎週火曜日に東京で行う 🙂")
LONG = " ".join(
    f"On day {day} of the walk we crossed another ridge and slept by a lake." for day in range(40)
)

PROBES: dict[Task, Sequence[Input]] = {
    "query": [*(case[0] for case in CASES), *FOREIGN, "ok"],
    "passage": [*(text for case in CASES for text in case[1:]), *FOREIGN, LONG],
    "pair": [
        *((question, answer) for question, answer, _, _ in CASES),
        *((answer, follows) for _, answer, follows, _ in CASES),
        *((answer, contradicts) for _, answer, _, contradicts in CASES),
        *((case[0], other[1]) for case, other in zip(CASES, reversed(CASES), strict=True)),
        FOREIGN,
        ("Where did we sleep?", LONG),
    ],
}
