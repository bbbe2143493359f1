"""How changed and compatible statements fare through the real server, with no `key` given."""

import json
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from benchmarks import common
from benchmarks.client import Connection
from benchmarks.common import header, mean, row

PAIRS = Path(__file__).with_name("pairs")
COLUMNS = ["updates", "superseded", "or in `conflicts`", "compatible", "retired", "with a conflict"]


@dataclass(frozen=True)
class Outcome:
    update: bool
    superseded: bool
    conflict: bool


def outcome(result: Any, old: str | None) -> Outcome:
    """Of an update of `old`; or, with None, of a write that is compatible with all there is."""
    conflicts = [conflict["id"] for conflict in result["conflicts"]]
    if old is None:
        return Outcome(False, bool(result["superseded"]), bool(conflicts))
    return Outcome(True, old in result["superseded"], old in conflicts)


def report(name: str, outcomes: list[Outcome]) -> None:
    updates = [one for one in outcomes if one.update]
    others = [one for one in outcomes if not one.update]
    row(
        [
            name,
            len(updates),
            mean(one.superseded for one in updates),
            mean(one.superseded or one.conflict for one in updates),
            len(others),
            mean(one.superseded for one in others),
            mean(one.conflict for one in others),
        ]
    )


def memorycode(server: Connection, data: Path) -> None:
    """One store gets the first text of every rule, and then each later text in turn."""
    topics = json.loads((data / "memorycode" / "topics.json").read_text(encoding="utf-8"))
    rules = topics["instructions"] + topics["fillers_instruction"]
    outcomes: dict[int, list[Outcome]] = {rule["id"]: [] for rule in rules}
    ids: dict[str, str] = {}

    def remember(text: str) -> Any:
        result = server.call("remember", content=text, project="memorycode")
        ids[text] = result["id"]
        return result

    for rule in rules:
        outcomes[rule["id"]].append(outcome(remember(rule["text"][0]), None))
    bystanders = 0
    for rule in rules:
        for old, new in pairwise(rule["text"]):
            result = remember(new)
            outcomes[rule["id"]].append(outcome(result, ids[old]))
            bystanders += len(set(result["superseded"]) - {ids.get(text) for text in rule["text"]})
            if ids[old] not in result["superseded"]:  # as the caller would settle it
                server.call("update", id=result["id"], replaces=[ids[old]], project="memorycode")
    report("MemoryCode", [one for some in outcomes.values() for one in some])
    report(
        "its odd ids, held out", [one for id, some in outcomes.items() if id % 2 for one in some]
    )
    row(["other rules retired by an update", bystanders, *[""] * 5])


def pairs(server: Connection, name: str) -> None:
    """Each pair has a project to itself."""
    outcomes = []
    for number, line in enumerate((PAIRS / f"{name}.jsonl").read_text("utf-8").splitlines()):
        pair, where = json.loads(line), {"project": f"{name}-{number}", "scope": "project"}
        old = server.call("remember", content=pair["old"], **where)
        new = server.call("remember", content=pair["new"], **where)
        outcomes.append(outcome(new, old["id"] if pair["label"] == "update" else None))
    report(f"pairs, {name.replace('_', ' ')}", outcomes)


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--pairs", nargs="*", default=["tuning", "held_out"])
    arguments = parser.parse_args()
    header(["", *COLUMNS])
    with common.workplace(None) as home, common.filling(home) as server:
        memorycode(server, arguments.data)
        for name in arguments.pairs:
            pairs(server, name)


if __name__ == "__main__":
    main()
