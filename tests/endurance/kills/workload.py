"""What a worker does to the store, noting each attempt before it and each answer after it."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from benchmarks.coding_data import as_lines, made_up
from keepwell.clients.hook_events import read_stretch
from keepwell.domain import InvalidInput, NotFound
from keepwell.server.tools import TOOLS
from keepwell.service.caller import Caller, access_for
from keepwell.service.hooks.answering import answer
from keepwell.service.hooks.messages import HookRequest
from keepwell.service.tools.remember import Remember, remember
from keepwell.service.transfer import lines
from keepwell.service.transfer.importing import import_path
from tests.importers.samples import gpt_conversation, gpt_message

CALLER = Caller("ana", "worker", "shop")
SCOPES = ("user", "project")
IMPORTED = {"csv": 45, "export": 12, "chatgpt": 12}
"""Records in a file. The table takes more than one commit."""
EXCHANGES = 3


class Workload:
    def __init__(self, service, unready, ledger, fuse, random, files):
        """`unready` has the same store, and no models."""
        self._service = service
        self._unready = unready
        self._ledger = ledger
        self._fuse = fuse
        self._random = random
        self._files = files

    def step(self, activities):
        choices = {
            "write": [self.remember] * 4 + [self.record, self.append, self.reword, self.move],
            "erasure": [self.forget] * 3,
            "import": [self.import_file],
            "conversation": [self.converse],
            "labelling": [self.remember_unread],
            "judging": [self.remember_unread],
            "extraction": [self.record],
        }
        self._ledger.catch_up()
        self._random.choice([step for name in activities for step in choices[name]])()

    def remember(self):
        word = self._begin("memory")[0]
        padding = [self._sentence(self._word()) for _ in range(self._random.choice([0, 0, 0, 12]))]
        stored = self._call(
            "write",
            "remember",
            content=" ".join([self._sentence(word), *padding]),
            scope=self._random.choice(SCOPES),
            key=self._random.choice([None, None, "colour", "shape"]),
        )
        self._ledger.note("stored", name=word, id=stored.id)

    def remember_unread(self):
        """A changing fact, which is left to the background to label and to judge."""
        word, access = self._begin("memory")[0], access_for(self._unready, CALLER)
        request = Remember(content=f"I now live in {word}.", scope="user")
        self._ledger.note("stored", name=word, id=remember(self._unready, access, request).id)
        self._service.work_due.set()

    def converse(self):
        """A hook records a transcript: each exchange's prompt, its note of work and its reply."""
        words = [self._word() for _ in range(3 * EXCHANGES)]
        exchanges = [
            {"prompt": f"Fix {asked}", "steps": [f"+ {changed}", "$ ls"], "reply": f"Done: {said}."}
            for asked, changed, said in zip(*[iter(words)] * 3, strict=True)
        ]
        file = f"{self._word()}.jsonl"
        rows = made_up({"id": file, "exchanges": exchanges}, self._files, self._service.clock())
        (self._files / file).write_bytes(as_lines(rows))
        self._ledger.note("importing", file=file, type="turn", words=words)
        self.finish_import(file)

    def record(self):
        words = self._begin("thread", 3)
        # A liking is extracted in the background, and that memory has to go with its turn.
        texts = [f"I really like {words[0]} tea.", *map(self._sentence, words[1:])]
        turns = [{"role": "user", "content": text} for text in texts]
        self._call("write", "record", thread=words[0], turns=turns)
        self._ledger.note("stored", name=words[0], id=None)

    def append(self):
        word = self._begin("line")[0]
        label = f"log_{self._random.randrange(16)}"
        self._call("write", "core", label=label, action="append", text=word)
        self._ledger.note("stored", name=word, id=None)

    def reword(self):
        if name := self._pick(lambda entry: entry.id):
            word, id = self._word(), self._ledger.entries[name].id
            self._ledger.note("rewording", name=name, word=word)
            with suppress(NotFound):
                self._call("write", "update", id=id, content=self._sentence(word))
                self._ledger.note("reworded", name=name, word=word)

    def move(self):
        if name := self._pick(lambda entry: entry.id):
            id, scope = self._ledger.entries[name].id, self._random.choice(SCOPES)
            with suppress(NotFound, InvalidInput):  # forgotten or superseded meanwhile
                self._call("write", "update", id=id, scope=scope)

    def forget(self):
        type = self._random.choice(["memory", "memory", "thread", "turn"])
        name = self._pick(lambda entry: entry.type == type) or self._pick(lambda entry: entry.id)
        if name and (selection := self._selection(name)):
            self._ledger.note("forgetting", name=name)
            result = self._call("erasure", "forget", **selection)
            if result.forgotten:
                self._ledger.note("forgotten", name=name, erasure=result.erasure)

    def import_file(self):
        """Mostly an earlier file again: one that was cut short, or has lost records to `forget`."""
        known = list(self._ledger.imports)
        fresh = not known or self._random.random() < 0.4
        self.finish_import(self._new_file() if fresh else self._random.choice(known))

    def finish_import(self, file):
        if file.endswith(".jsonl"):
            with self._fuse.during("conversation"):
                self._run_hook(self._files / file)
        else:
            with self._fuse.during("import"):
                import_path(self._service, CALLER, self._files / file)
        self._ledger.note("imported", file=file)

    def _run_hook(self, transcript):
        """From the transcript's start, as when a hook has died before it could note its place."""
        caller = (CALLER.user, CALLER.agent, CALLER.binding, str(self._files))
        request = HookRequest(
            "record", "claude-code", transcript.name, *caller, "", [], [], 0, "", 600
        )
        problem = answer(self._service, request, partial(read_stretch, transcript)).problem
        assert not problem, problem

    def _selection(self, name):
        entry = self._ledger.entries[name]
        if entry.id:
            return {"ids": [entry.id]}
        if entry.type == "thread":
            token = self._call(None, "forget", thread=name).confirm
            selection = token and {"confirm": token}
        else:
            found = self._call(None, "recall", query=name).results
            ids = [match.id for match in found if name in match.content]
            selection = ids and {"ids": ids}
        self._ledger.catch_up()
        assert selection or entry.doomed, f"{name} was acknowledged, and can't be found"
        return selection

    def _new_file(self):
        format = self._random.choice(list(IMPORTED))
        words = [self._word() for _ in range(IMPORTED[format])]
        texts = [self._sentence(word) for word in words]
        if format == "csv":
            content = "text,tags\n" + "".join(f"{text},crates\n" for text in texts)
        elif format == "chatgpt":
            messages = (gpt_message("user", text) for text in texts)
            content = json.dumps([gpt_conversation(*messages, id=self._word())])
        else:
            content = self._export(texts)
        file = f"{self._word()}.{'csv' if format == 'csv' else 'json'}"
        (self._files / file).write_text(content)
        type = "turn" if format == "chatgpt" else "memory"
        self._ledger.note("importing", file=file, type=type, words=words)
        return file

    def _export(self, texts):
        times = ("valid_from", "recorded_at", "stated_at", "updated_at", "confirmed_at")
        common = dict.fromkeys(times, datetime.now(UTC)) | {"scope": {"kind": "user"}}
        memories = [
            lines.MemoryLine(id=f"m_{self._word()}", content=text, kind="fact", **common)
            for text in texts
        ]
        whole = [lines.Header(), *memories, lines.Closing(lines=len(memories))]
        return "".join(line.written() for line in whole)

    def _begin(self, type, texts=1):
        words = [self._word() for _ in range(texts)]
        self._ledger.note("storing", name=words[0], type=type, words=words)
        return words

    def _pick(self, suits):
        entries = self._ledger.entries.items()
        names = [name for name, one in entries if one.stored and not one.doomed and suits(one)]
        return self._random.choice(names) if names else None

    def _call(self, activity, name, **arguments):
        tool, access = TOOLS[name], access_for(self._service, CALLER)
        with self._fuse.during(activity or "read"):
            return tool.run(self._service, access, tool.arguments.parse(arguments))

    def _word(self):
        """With no vowel and no s, so that it is its own stem."""
        return "".join(self._random.choices("bcdfghjklmnpqrtvwxz", k=12))

    def _sentence(self, word):
        return f"Crate {word} holds {self._word()} {self._word()} {self._word()}."
