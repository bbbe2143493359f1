"""What must hold in each real client. run.py runs these; pytest doesn't collect them by itself."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from keepwell.text.framing import HEADER
from tests.clients.real.account import PROGRAMS, Account, keepwell_call, shell_call, write_call
from tests.clients.real.model import ScriptedModel

ROOT = Path(__file__).parents[3]
TOOLS = ("remember", "recall", "context", "list", "update", "record", "core", "graph", "review")
RULE = "Always keep prices in integer cents"
# These are limited to paths, so they are in no briefing.
FILE_RULE, KIOSK = "Never import the ORM in a view", "The kiosk display listens on port 7421"
# A module to add, and a fact to remember, for each client.
WORK = {
    "claude-code": ("basket", "The staging server is called heron"),
    "codex": ("invoice", "Releases go out on Thursdays"),
    "gemini": ("voucher", "The logo was drawn in Inkscape"),
    "opencode": ("parcel", "Support tickets live in Zammad"),
    "copilot": ("refund", "The warehouse is in Rotterdam"),
}


class Visit(NamedTuple):
    client: str
    requests: list[str]
    before: str | None
    """The client that was used last."""
    stored: list[dict]


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as model:
        yield model
        model.shutdown()


@pytest.fixture(scope="module")
def account(tmp_path_factory, model):
    account = Account(tmp_path_factory.mktemp("account"), model)
    account.keepwell("remember", RULE, "--kind", "procedure")
    account.keepwell("remember", FILE_RULE, "--kind", "procedure", "--path", "*.py")
    account.keepwell("remember", KIOSK, "--kind", "procedure", "--path", "kiosk/**")
    account.used = []
    return account


@pytest.fixture(scope="module", params=PROGRAMS)
def visit(request, account):
    """The clients share one account and project, and take turns."""
    client, before = request.param, account.used[-1] if account.used else None
    module, fact = WORK[client]
    account.keepwell("install", client, "--hooks")
    account.lengthen_hook_timeouts()
    if client == "codex":
        assert "open /hooks" in doctor(account)["codex hooks"]["detail"]
        account.trust_codex_hooks()
        assert doctor(account)["codex hooks"]["status"] == "ok"
    script = [
        keepwell_call(client, "remember", content=fact),
        keepwell_call(client, "core", action="append", label="project", text=f"Has a {module}"),
        write_call(client, account.project / f"{module}.py"),
        shell_call(client, f"make test-{module}"),
        f"I added the {module}, but its tests have no target yet.",
    ]
    requests = account.converse(client, f"Add a {module} module to the shop", script)
    account.used.append(client)
    return Visit(client, requests, before, account.stored())


def doctor(account):
    checks = json.loads(account.run("keepwell", "doctor", "--json", check=False))["checks"]
    return {check["name"]: check for check in checks}


def memory(stored, text):
    [found] = [line for line in stored if line["type"] == "memory" and line["content"] == text]
    return found


def turns(stored, client):
    threads = [line for line in stored if line["type"] == "thread"]
    ids = {line["id"] for line in threads if line["name"].startswith(f"{client}:")}
    return [line for line in stored if line["type"] == "turn" and line["thread"] in ids]


def test_the_tools_are_in_the_first_request(visit):
    for tool in TOOLS:
        assert f'"name": "{PROGRAMS[visit.client].tool.format(tool)}"' in visit.requests[0]


def test_what_erases_nothing_runs_unasked(visit):
    module, fact = WORK[visit.client]
    assert memory(visit.stored, fact)["id"] in visit.requests[1]
    assert any(
        f"Has a {module}" in json.dumps(line) for line in visit.stored if line["type"] == "block"
    )
    assert visit.requests[2].count(HEADER) > visit.requests[1].count(HEADER)


def test_the_briefing_is_in_the_first_request_with_the_last_clients_work(visit):
    assert visit.requests[0].count(RULE) == 1
    if visit.before:
        assert f"{WORK[visit.before][0]}.py" in visit.requests[0].partition(HEADER)[2]
        assert f"I added the {WORK[visit.before][0]}" in visit.requests[0]


def test_the_turns_and_the_work_are_recorded(visit):
    module, fact = WORK[visit.client]
    prompt, work, reply = turns(visit.stored, visit.client)
    assert prompt["content"] == f"Add a {module} module to the shop"
    assert f"{module}.py" in work["content"] and f"make test-{module}" in work["content"]
    assert "failed" in work["content"].lower()
    assert reply["content"] == f"I added the {module}, but its tests have no target yet."
    assert prompt["agent"] == memory(visit.stored, fact)["agent"]


def test_a_files_rule_comes_when_the_agent_turns_to_it(visit):
    assert [FILE_RULE in request for request in visit.requests] == [False] * 3 + [True] * 2


def test_a_prompt_brings_a_memory_and_forgetting_needs_the_person(visit, account):
    fact, prompt = WORK[visit.client][1], "Which port does the kiosk display listen on?"
    script = [keepwell_call(visit.client, "forget", ids=[memory(visit.stored, fact)["id"]]), "No."]
    requests = account.converse(visit.client, prompt, script)
    assert KIOSK in requests[0] and KIOSK not in visit.requests[0]
    stored = account.stored()
    assert memory(stored, fact)
    assert len(turns(stored, visit.client)) == len(turns(visit.stored, visit.client))


def test_the_first_client_is_briefed_on_the_last_ones_work(account):
    [request] = account.converse(account.used[0], "Hello", ["Hello."])
    assert f"I added the {WORK[account.used[-1]][0]}" in request


def test_histories_give_the_turns_that_the_hooks_did(account, tmp_path):
    def said(clients, *home):
        stored = account.stored(*home)
        return {(one, turn["ref"], turn["role"]) for one in clients for turn in turns(stored, one)}

    home = ("--home", str(tmp_path / "imported"))
    readable = [client for client in account.used if PROGRAMS[client].history]
    for client in readable:
        account.keepwell("import", account.home / PROGRAMS[client].history, "--no-embed", *home)
    assert said(readable, *home) == said(readable)
    home = ("--home", str(tmp_path / "offered"))
    account.keepwell("install", "--yes", "--history", "--no-models", *home)
    assert said(account.used, *home) == said(account.used)


def test_uninstalling_leaves_no_client_with_tools_or_hooks(account):
    account.keepwell("uninstall", "--yes")
    for client in account.used:
        [request] = account.converse(client, "Hello", ["Hello."])
        assert "Keepwell" not in request


@pytest.mark.parametrize(
    ("client", "commands", "flags"),
    [
        (
            "claude-code",
            ["claude plugin marketplace add {}", "claude plugin install keepwell@keepwell"],
            ["--allowedTools", "mcp__plugin_keepwell_keepwell__remember"],
        ),
        ("codex", ["codex plugin marketplace add {}", "codex plugin add keepwell@keepwell"], []),
        (
            "gemini",
            ["gemini extensions install {} --consent"],
            ["--allowed-tools", "mcp_keepwell_remember"],
        ),
    ],
    ids=["claude-code", "codex", "gemini"],
)
def test_the_plugin_gives_tools_briefing_and_recording(tmp_path, model, client, commands, flags):
    account, copy = Account(tmp_path, model), tmp_path / "keepwell"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".git", ".venv", "build", "*cache*"))
    account.keepwell("remember", RULE, "--kind", "procedure")
    for command in commands:
        account.run(*(word.format(copy) for word in command.split()))
    call = keepwell_call(client, "remember", content=WORK[client][1])
    if client == "codex":
        assert "open /hooks" in doctor(account)["codex plugin"]["detail"]
        account.trust_codex_hooks()
    elif client == "claude-code":
        call = call._replace(name=flags[1])
    assert doctor(account)[f"{client} plugin"]["status"] == "ok"
    requests = account.converse(client, "Note this down", [call, "Noted."], *flags)
    stored = account.stored()
    assert f'"name": "{call.name}"' in requests[0] and requests[0].count(RULE) == 1
    assert memory(stored, WORK[client][1])["scope"] == memory(stored, RULE)["scope"]
    said = [turn["content"] for turn in turns(stored, client) if turn["role"] != "system"]
    assert said == ["Note this down", "Noted."]
