"""How whole streams of notes fare through the real server, with no `key` or `kind` given.

    python -m benchmarks.streams [--part development --show]

After each write, what was missed or wrongly retired is put right, as a caller would.
"""

import argparse
from collections import Counter
from pathlib import Path

from benchmarks import common
from benchmarks.client import Connection
from keepwell.text.framing import quote
from training.corpus import Stream, streams

CHANGES = ("replaces", "changes")


def replay(
    server: Connection, stream: Stream, show: bool = False
) -> tuple[Counter, dict[str, str]]:
    """What happened, and each note's memory."""
    count: Counter[str] = Counter()
    ids: dict[str, str] = {}
    texts = {note.id: note.text for note in stream.notes}
    here = {"project": stream.name}

    def note_down(what: str, *said: str) -> None:
        count[what] += 1
        if show:
            print(f"{what}: {' → '.join(said)}")

    for note in stream.notes:
        result = server.call(
            "remember", content=note.text, valid_from=str(note.day), scope="project", **here
        )
        ids[note.id], notes = result["id"], {memory: id for id, memory in ids.items()}
        retired = [notes[id] for id in result["superseded"]]
        doubted = [notes[one["id"]] for one in result["conflicts"]]
        count.update(writes=1, kinds=f"kind:{result['kind']}" in note.truths)
        for id, relation in note.relations.items():
            if relation in CHANGES:
                count.update(changes=1, superseded=id in retired, noticed=id in retired + doubted)
                if id not in retired + doubted:
                    note_down("missed", texts[id], note.text)
        for id in retired:
            if note.relations.get(id) not in ("replaces", "repeats"):
                note_down("retired", texts[id], note.text)
                server.call("update", id=ids[id], action="restore", **here)
        for id in set(doubted) - note.relations.keys():
            note_down("pointless", texts[id], note.text)
        outdated = [
            ids[id] for id, to in note.relations.items() if to == "replaces" and id not in retired
        ]
        settled = [ids[id] for id in doubted if ids[id] not in outdated]
        if (outdated or settled) and not result.get("valid_to") and result["status"] == "stored":
            server.call(
                "update", id=result["id"], replaces=outdated, compatible_with=settled, **here
            )
        if "flag:constraint" not in note.truths:
            count["others"] += 1
            if result.get("constraint"):
                note_down("taken for a constraint", note.text)

    briefing = server.call("context", query="Plan my week", **here)["text"]
    section = briefing.partition("## Hard constraints")[2].partition("\n## ")[0]
    last, current = list(stream.history())[-1]
    for note in (*current, last):
        if "flag:constraint" in note.truths and last.relations.get(note.id) != "replaces":
            count["constraints"] += 1
            if quote(note.text) not in section:
                note_down("not briefed", note.text)
    return count, ids


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", default="held_out", choices=["development", "held_out"])
    parser.add_argument(
        "--show", action="store_true", help="list each error of the development part"
    )
    parser.add_argument("--work", type=Path, help="keeps the store for benchmarks.questions")
    arguments = parser.parse_args()
    chosen, show = streams(arguments.part), arguments.show and arguments.part != "held_out"
    n: Counter[str] = Counter()
    with (
        common.workplace(arguments.work) as folder,
        common.filling(folder / arguments.part) as server,
    ):
        for stream in chosen:
            n += replay(server, stream, show)[0]
    common.header([f"{len(chosen)} streams", "count", "of", "share"])
    for name, part, whole in (
        ("Changes noticed", n["noticed"], n["changes"]),
        ("Changes superseded", n["superseded"], n["changes"]),
        ("True facts retired, of writes", n["retired"], n["writes"]),
        ("Pointless conflicts, of writes", n["pointless"], n["writes"]),
        ("Hard constraints briefed", n["constraints"] - n["not briefed"], n["constraints"]),
        ("Other notes taken for one", n["taken for a constraint"], n["others"]),
        ("Kinds as labelled", n["kinds"], n["writes"]),
    ):
        common.row([name, part, whole, part / whole])


if __name__ == "__main__":
    main()
