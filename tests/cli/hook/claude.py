"""Plays Claude Code: it writes a transcript, and runs the hook as `install` sets it up."""

import json
import subprocess
import sys
import uuid

from benchmarks.client import environment


class Conversation:
    def __init__(self, world, folder):
        self.world = world
        self.folder = folder
        self.session = str(uuid.uuid4())
        self.thread = f"claude-code:{self.session}"
        self.transcript = world.home.parent / f"{self.session}.jsonl"

    def send(self, sent, *flags, env=None):
        """Whatever is sent, the exit status must be 0."""
        # The hook's own limit is lifted, so that a busy machine fails no test.
        variables = {"CLAUDE_PROJECT_DIR": str(self.folder), "KEEPWELL_HOOK_SECONDS": "600"}
        done = subprocess.run(
            [sys.executable, "-P", "-m", "keepwell", "hook", f"--home={self.world.home}", *flags],
            env=environment(self.world.home, self.world.env | variables | (env or {})),
            cwd=self.folder,
            input=sent,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
        )
        assert done.returncode == 0, done.stderr
        return done

    def event(self, name, **fields):
        common = {"session_id": self.session, "transcript_path": str(self.transcript)}
        return json.dumps({"hook_event_name": name, "cwd": str(self.folder), **common, **fields})

    def hook(self, name, **fields):
        """What the model is shown. The hook must have nothing to complain of."""
        done = self.send(self.event(name, **fields))
        assert done.stderr == ""
        return done.stdout

    def start(self, source="startup"):
        return self.hook("SessionStart", source=source)

    def prompt(self, text):
        shown = self.hook("UserPromptSubmit", prompt=text)
        self.write("user", text)
        return shown

    def stop(self, reply):
        assert self.hook("Stop", stop_hook_active=False, last_assistant_message=reply) == ""

    def exchange(self, said, reply):
        self.write("user", said)
        self.reply(reply)
        self.stop(reply)

    def reply(self, text, id=None, stop_reason="end_turn"):
        message = {"id": id or f"msg_{uuid.uuid4().hex}", "stop_reason": stop_reason}
        self.write("assistant", [{"type": "text", "text": text}], message)

    def write(self, role, content, message=None, **fields):
        line = {
            "type": role,
            "sessionId": self.session,
            "uuid": str(uuid.uuid4()),
            "timestamp": self.world.clock().isoformat(),
            "cwd": str(self.folder),
            "message": {"role": role, "content": content, **(message or {})},
            **fields,
        }
        self.append(json.dumps(line) + "\n")

    def append(self, text):
        with self.transcript.open("a", encoding="utf-8", newline="") as file:
            file.write(text)
