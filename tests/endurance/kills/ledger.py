"""What the workers attempted and were told, kept outside the store for checking it against."""

import json
import os
from dataclasses import dataclass, field


@dataclass
class Entry:
    """One thing that is stored, and forgotten, whole. Each of its texts has a word of its own."""

    type: str
    words: list[str]
    stored: bool = False
    id: str | None = None
    rewordings: dict[str, bool] = field(default_factory=dict)
    """Each one's word, and whether it was acknowledged."""
    doomed: bool = False
    """Someone has asked to forget it, and may have died before the answer."""
    forgotten: bool = False

    @property
    def every_word(self):
        return [*self.words, *self.rewordings]


class Ledger:
    """Any number of processes append to one file, which puts their events in one order."""

    def __init__(self, path):
        self._path = path
        self._position = 0
        self.entries = {}
        self.imports = {}
        """Each file's entries."""

    def note(self, event, **details):
        descriptor = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        # A kill can cut a line short, so each starts afresh and only whole ones count.
        os.write(descriptor, f"\n{json.dumps({'event': event, **details})};\n".encode())
        os.close(descriptor)

    def catch_up(self):
        """Returns the events that are new since the last call."""
        with self._path.open("a+b") as file:
            file.seek(self._position)
            whole = b"".join(file.read().rpartition(b"\n")[:2])
        self._position += len(whole)
        events = [json.loads(line[:-1]) for line in whole.splitlines() if line.endswith(b";")]
        for event in events:
            self._apply(event)
        return events

    def _apply(self, event):
        entry = self.entries.get(event.get("name"))
        match event["event"]:
            case "storing":
                self.entries[event["name"]] = Entry(event["type"], event["words"])
            case "stored":
                entry.stored, entry.id = True, event["id"]
            case "rewording" | "reworded":
                entry.rewordings[event["word"]] = event["event"] == "reworded"
            case "forgetting":
                entry.doomed = True
            case "forgotten":
                entry.forgotten = True
            case "importing":
                self.imports[event["file"]] = event["words"]
                self.entries |= {word: Entry(event["type"], [word]) for word in event["words"]}
            case "imported":
                for word in self.imports[event["file"]]:
                    self.entries[word].stored = True


def words_in_files(home, words):
    """Call it only with no store open: closing a file drops this process's SQLite locks on it."""
    found = set()
    for path in home.rglob("*"):
        try:
            data = path.read_bytes()
        except (FileNotFoundError, IsADirectoryError):
            continue
        # The keyword index leaves out the letters that a term shares with the one before it.
        found |= {f"{word} in {path.name}" for word in words if word[3:].encode() in data}
    return sorted(found)
