"""A scratch account, in which each client talks to the scripted model."""

import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from keepwell.cli.setup.codex_trust import listed_hooks
from tests.clients.real.model import Call
from tests.harness import CACHE, HUB

_TRUST = ("trusted_hash", "trusted_content_hash")
_HOOK_TIMEOUT = re.compile(r'"timeout": 1[05](?:000)?\b')


class Program(NamedTuple):
    command: str
    """Before the prompt. It allows a shell and writing files, and says nothing of Keepwell."""
    tool: str
    """How it names one of Keepwell's tools to the model."""
    shell: tuple[str, str]
    write: tuple[str, str, str]
    """The tool, and its arguments."""
    history: str = ""
    """What `keepwell import` reads."""


PROGRAMS = {
    "claude-code": Program(
        "claude --permission-mode default --allowedTools Bash,Write -p",
        "mcp__keepwell__{}",
        ("Bash", "command"),
        ("Write", "file_path", "content"),
        ".claude/projects",
    ),
    "codex": Program(
        "codex exec --sandbox danger-full-access",
        "{}",
        ("exec_command", "cmd"),
        ("exec", "", ""),
        ".codex/sessions",
    ),
    "gemini": Program(
        "gemini -m gemini-2.5-pro --allowed-tools run_shell_command,write_file -p",
        "mcp_keepwell_{}",
        ("run_shell_command", "command"),
        ("write_file", "file_path", "content"),
        ".gemini/tmp",
    ),
    "opencode": Program(
        "opencode run",
        "keepwell_{}",
        ("bash", "command"),
        ("write", "filePath", "content"),
        ".local/share/opencode/opencode.db",
    ),
    # `install` can't allow its tools, so this does what the person would.
    "copilot": Program(
        "copilot --allow-tool=shell,write,keepwell(remember),keepwell(core) -p",
        "keepwell-{}",
        ("bash", "command"),
        ("create", "path", "file_text"),
    ),
}


class Account:
    def __init__(self, root, model):
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "start this with run.py"
        self.home, self.project, self._model = root / "ana", root / "shop", model
        self.project.mkdir()
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "KEEPWELL_CACHE": CACHE,
            "KEEPWELL_HOOK_SECONDS": "90",  # a slow machine is not the subject
            "HF_HOME": HUB,
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "any",
            "ENABLE_TOOL_SEARCH": "true",
            "GOOGLE_GEMINI_BASE_URL": model.url,
            "GEMINI_API_KEY": "any",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{model.url}/v1",
            "COPILOT_MODEL": "m",
            "COPILOT_OFFLINE": "true",
            "npm_config_offline": "true",
        }
        options = {"baseURL": f"{model.url}/v1", "apiKey": "any"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
        for path, content in {
            ".codex/config.toml": 'model_provider = "x"\n\n[model_providers.x]\nname = "x"\n'
            f'base_url = "{model.url}/v1"\n',
            ".profile": f"PATH='{self.env['PATH']}'\n",  # Codex runs a hook in a login shell
            ".gemini/settings.json": {"security": {"auth": {"selectedType": "gemini-api-key"}}},
            ".config/opencode/opencode.json": {"model": "x/m", "provider": {"x": provider}},
        }.items():
            (self.home / path).parent.mkdir(parents=True, exist_ok=True)
            (self.home / path).write_text(
                content if isinstance(content, str) else json.dumps(content)
            )
        self.run("git", "init", "--initial-branch=main")

    def run(self, *command, check=True):
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        print(command, done.stdout[-1500:], done.stderr[-3000:], sep="\n")
        return done.stdout

    def keepwell(self, *arguments):
        return self.run(sys.executable, "-m", "keepwell", *arguments)

    def stored(self, *arguments):
        lines = map(json.loads, self.keepwell("export", *arguments).splitlines())
        return [line for line in lines if "type" in line]

    def converse(self, client, prompt, script, *flags):
        """The requests that the model got, as JSON text."""
        self._model.follow(script)
        program, *usual = PROGRAMS[client].command.split()
        self.run(program, *flags, *usual, prompt)
        return [json.dumps(request) for request in self._model.requests]

    def lengthen_hook_timeouts(self):
        """Tenfold, as a person with a slow machine might."""
        for pattern in (".*/settings.json", ".*/hooks.json", ".copilot/hooks/*.json"):
            for path in self.home.glob(pattern):
                path.write_text(_HOOK_TIMEOUT.sub(r"\g<0>0", path.read_text()))

    def trust_codex_hooks(self):
        """Writes what /hooks would."""
        with (self.home / ".codex/config.toml").open("a") as config:
            for hook in listed_hooks("codex", self.env, self.project):
                config.write(f"\n[hooks.state.{json.dumps(hook['key'])}]\n")
                # A plugin's hook has the hash of the plugin's files too.
                hashes = zip(_TRUST, hook["currentHash"].split("/"), strict=False)
                config.writelines(f'{name} = "{value}"\n' for name, value in hashes)


def keepwell_call(client, tool, **arguments):
    namespace = "mcp__keepwell" if client == "codex" else None
    return Call(PROGRAMS[client].tool.format(tool), arguments, namespace)


def shell_call(client, command):
    tool, argument = PROGRAMS[client].shell
    return Call(tool, {argument: command, "description": "Run it"})


def write_call(client, path):
    tool, named, content = PROGRAMS[client].write
    if client == "codex":
        patch = f"*** Begin Patch\n*** Add File: {path}\n+pass\n*** End Patch"
        return Call(tool, f"await tools.apply_patch({json.dumps(patch)})")
    return Call(tool, {named: str(path), content: "pass\n"})
