"""Keepwell's hooks in a client's files, beside the person's own."""

import json
import re
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from keepwell.cli.setup.document import Edits
from keepwell.cli.setup.files import mentions_keepwell
from keepwell.cli.setup.hook_command import command_fields, hook_words, interpreter_of
from keepwell.cli.setup.jsonc import Key
from keepwell.clients.client import Client, Hooks, Host
from keepwell.clients.hook_events import Task, events_of
from keepwell.settings import Settings

# The person waits for all but the last, which may have a long transcript to record.
SECONDS: dict[Task, int] = {"brief": 15, "recall": 10, "rules": 10, "record": 30}
_SCRIPT_COMMAND = re.compile(r'^const COMMAND = \[("(?:[^"\\\n]|\\.)*").*', re.MULTILINE)


class ListedHooks:
    """Commands in a JSON file, listed by event."""

    def __init__(self, client: Client, hooks: Hooks, host: Host, edits: Edits) -> None:
        self._client, self._hooks, self._host, self._edits = client, hooks, host, edits
        self.path = hooks.file(host)
        self.events = events_of(client.name).TASKS

    def installed(self) -> dict[str, str]:
        """The interpreter of each event that has our hook."""
        found = self._ours() if mentions_keepwell(self.path) else ()
        return {str(path[1]): python for path, python in found}

    def switched_off_by(self) -> str | None:
        path, off = self._hooks.off_switch
        value = self._edits.document(self.path).get(path[:-1], dict).get(path[-1])
        return ".".join(path) if value is off else None

    def add(self, settings: Settings) -> None:
        """Brings hooks that are there up to date, keeping their timeouts and matchers."""
        hooks, document = self._hooks, self._edits.document(self.path)
        words = hook_words(self._client, self._host, settings)
        command = command_fields(words, self._host, hooks.names_shell)
        present = [path for path, _ in self._ours()]
        for path in present:
            document.merge(path, command)
        if hooks.layout == "flat" and "version" not in document.get([], dict):
            document.put(["version"], 1)
        for event, task in self.events.items():
            if any(path[1] == event for path in present):
                continue
            timeout = hooks.most_seconds.get(event, SECONDS[task]) * hooks.ticks
            handler: dict[str, object] = {"type": "command", **command, "timeout": timeout}
            # With no matcher, the start's event also comes after compaction.
            matcher = {"matcher": hooks.file_tools} if task == "rules" else {}
            listed = handler if hooks.layout == "flat" else {"hooks": [handler]}
            document.append(["hooks", event], {**matcher, **listed})

    def remove(self) -> None:
        document = self._edits.document(self.path)
        for path, _ in reversed(list(self._ours())):
            group = document.get(["hooks", str(path[1])], list)[int(path[2])]
            document.remove(path if len(group.get("hooks", ())) > 1 else path[:3])
        # With only its version, the client would report the file as broken.
        if self._hooks.layout == "flat" and list(document.get([], dict)) == ["version"]:
            document.discard()

    def _ours(self) -> Iterator[tuple[list[Key], str]]:
        for event, listed in self._edits.document(self.path).get(["hooks"], dict).items():
            for place, item in _tables(["hooks", event], listed):
                for path, handler in [
                    (place, item),
                    *_tables([*place, "hooks"], item.get("hooks")),
                ]:
                    if python := interpreter_of(handler.get("command")):
                        yield path, python


class ScriptedHooks:
    """A plugin of ours that runs the command, for a client whose hooks are JavaScript."""

    def __init__(self, client: Client, hooks: Hooks, host: Host, edits: Edits) -> None:
        self._client, self._host = client, host
        self.path = hooks.file(host)
        self.events = events_of(client.name).TASKS
        self._file = edits.whole(self.path)

    def installed(self) -> dict[str, str]:
        found = _SCRIPT_COMMAND.search((self._file.original or b"").decode(errors="replace"))
        return dict.fromkeys(self.events, json.loads(found[1])) if found else {}

    def switched_off_by(self) -> None:
        return None

    def add(self, settings: Settings) -> None:
        script = (
            files("keepwell.clients").joinpath(self._client.name, "plugin.js").read_text("utf-8")
        )
        line = f"const COMMAND = {json.dumps(hook_words(self._client, self._host, settings))}"
        self._file.write(_SCRIPT_COMMAND.sub(lambda _: line, script).encode())

    def remove(self) -> None:
        self._file.discard()


def hooks_of(client: Client, host: Host, edits: Edits) -> ListedHooks | ScriptedHooks | None:
    if not client.hooks:
        return None
    kind = ScriptedHooks if client.hooks.layout == "script" else ListedHooks
    return kind(client, client.hooks, host, edits)


def has_hooks(client: Client, host: Host) -> bool:
    hooks = hooks_of(client, host, Edits())
    return bool(hooks and hooks.installed())


def _tables(path: list[Key], items: object) -> list[tuple[list[Key], dict[str, Any]]]:
    numbered = enumerate(items if isinstance(items, list) else [])
    return [([*path, index], item) for index, item in numbered if isinstance(item, dict)]
