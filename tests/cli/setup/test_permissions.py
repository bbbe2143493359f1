import json
import tomllib

import pytest

from keepwell.clients.client import READING_TOOLS, WRITING_TOOLS
from keepwell.server.tools import TOOLS

SAFE = TOOLS.keys() - {"forget"}


def test_the_clients_know_each_tool_for_what_it_is():
    assert set(READING_TOOLS) == {name for name, tool in TOOLS.items() if tool.read_only}
    assert {*READING_TOOLS, *WRITING_TOOLS} == SAFE


def test_claude_codes_rules_go_beside_the_persons_own(computer):
    path = computer.home / ".claude/settings.json"
    path.parent.mkdir()
    path.write_text(
        own := '{"permissions": {"allow": ["Bash(ls)"], "ask": ["mcp__keepwell__core"]}}'
    )
    assert "allowed the tools that erase nothing" in computer.install("claude-code")
    allowed = json.loads(path.read_text())["permissions"]["allow"]
    assert set(allowed) == {"Bash(ls)", *(f"mcp__keepwell__{tool}" for tool in SAFE)}
    computer.run("uninstall", "claude-code")
    assert path.read_text() == own


def test_what_the_person_has_said_of_a_tool_in_codex_stays(computer):
    computer.write("codex", '[mcp_servers.keepwell.tools.record]\napproval_mode = "prompt"\n')
    computer.install("codex")
    modes = {tool: rule["approval_mode"] for tool, rule in computer.entry("codex")["tools"].items()}
    assert modes == dict.fromkeys(WRITING_TOOLS, "approve") | {"record": "prompt"}


def test_geminis_policy_is_the_persons_once_they_have_changed_it(computer):
    computer.install("gemini")
    path = computer.home / ".gemini/policies/keepwell.toml"
    [rule] = tomllib.loads(path.read_text())["rule"]
    assert set(rule["toolName"]) == SAFE
    path.write_text(own := path.read_text().replace('"record", ', ""))
    computer.install("gemini")
    computer.run("uninstall", "gemini")
    assert path.read_text() == own


@pytest.mark.parametrize(
    ("own", "forget"), [({"*": "allow"}, "ask"), ({"keepwell_forget": "deny"}, "deny")]
)
def test_opencode_is_made_to_ask_before_forgetting(computer, own, forget):
    path = computer.write("opencode", json.dumps({"permission": own}))
    computer.install("opencode")
    rules = json.loads(path.read_text())["permission"]
    assert (rules["keepwell_remember"], rules["keepwell_forget"]) == ("allow", forget)
    assert list(rules)[: len(own)] == list(own)  # the last rule that matches wins
    computer.run("uninstall", "opencode")
    assert json.loads(path.read_text()) == {"permission": own}


def test_one_word_for_all_of_opencodes_tools_is_left_alone(computer):
    path = computer.write("opencode", '{"permission": "ask"}')
    assert "allowed" not in computer.install("opencode")
    computer.run("uninstall", "opencode")
    assert path.read_text() == '{"permission": "ask"}'
