from datetime import UTC, datetime

import pytest

from keepwell.domain import Refused
from keepwell.service.coding.files import named_paths
from keepwell.service.projects.commands import allow_reading
from keepwell.service.transfer.exporting import export_lines
from keepwell.text.globs import matches

CENTS = "Money is stored as integer cents, never floats"
NEWS = ("PR #{} was merged", "Bumped the SDK to 2.{}", "Build {} went to staging")


def test_a_full_briefing_drops_news_first_and_a_finished_todo_leaves(coder_in):
    coder = coder_in("shop", models=True)
    cents = coder.remember(CENTS)
    coder.remember("TODO: add rate limiting to the login endpoint")
    coder.remember("TODO: write tests for the refund flow")
    for number in range(3):
        for news in NEWS:
            coder.remember(news.format(400 + number), key=f"{news[:2]}{number}")
    coder.remember("Implemented the refund flow")
    coder.remember("Identifiers in URLs are ULIDs")
    coder.remember("Added rate limiting to the login endpoint")
    for query in (None, "write a haiku"):
        text = coder.call("context", max_tokens=330, query=query)["text"]
        assert f"[{cents} " in text and "ULIDs" in text and "tests for the refund flow" in text
        assert "TODO: add rate" not in text, text
        assert sum(news.format(400 + n) in text for news in NEWS for n in range(3)) < 9
    found = [one["content"] for one in coder.call("recall", query="open TODOs")["results"]]
    assert found[0].endswith("refund flow") and not any("TODO" in one for one in found[1:])


def test_an_assistant_that_repeats_a_memory_does_not_confirm_it(coder_in):
    coder = coder_in("shop", models=True)
    fact = "The root cause was a missing index on the orders table."
    coder.remember(fact)
    coder.converse("one", {"prompt": "why was it slow?", "reply": fact})
    coder.say(fact, role="assistant")
    coder.work_locally()
    assert [one.get("confirmations") for one in coder.memories()] == [None]
    coder.remember(fact)
    assert coder.memories()[0]["confirmations"] == 1


def test_a_file_that_is_gone_from_this_branch_is_told_and_retires_nothing(world, coder):
    coder.git("init", "-b", "main")
    coder.git("commit", "--allow-empty", "-m", "start")
    coder.git("branch", "old")
    (coder.folder / "src").mkdir()
    for name in ("money.py", "tax.py", "vat.py"):
        (coder.folder / "src" / name).write_text(f"# all about {name}\n")
    coder.git("add", ".")
    coder.git("commit", "-m", "add")
    money = coder.remember("Rounding is done in src/money.py, on Node.js too")
    tax = coder.remember("Rates are hard-coded in tax.py.")
    coder.remember("Exemptions are listed in `src/vat.py`")

    def gone():
        return {one["id"]: one["files_gone"] for one in coder.call("review").get("outdated", ())}

    coder.git("switch", "old")
    assert gone() == {} and " was " not in coder.briefing()
    coder.git("switch", "-c", "tidy", "main")
    coder.briefing()
    (coder.folder / "src/money.py").rename(coder.folder / "src/cash.py")
    coder.git("rm", "src/tax.py")
    told = {
        money: ['"src/money.py" was renamed to "src/cash.py"'],
        tax: ['"src/tax.py" was deleted'],
    }
    assert gone() == told and told[tax][0] in coder.briefing()
    coder.git("add", ".")
    coder.git("commit", "-m", "tidy")
    files = {path: path.stat().st_mtime_ns for path in coder.folder.rglob("*")}
    assert gone() == told
    assert coder.call("recall", query="rounding")["results"][0]["files_gone"] == told[money]
    assert files == {path: path.stat().st_mtime_ns for path in coder.folder.rglob("*")}

    coder.git("switch", "main")
    assert gone() == {} and len(coder.memories()) == 3
    coder.git("switch", "tidy")
    world.clock.now = datetime.now(UTC)
    world.clock.advance(minutes=1)
    coder.call("update", id=tax, action="confirm")
    assert gone().keys() == {money}


def test_a_rule_for_some_paths_is_shown_once_when_the_agent_turns_to_such_a_file(coder, tmp_path):
    rule = "Every migration must be reversible"
    id = coder.remember(rule, kind="procedure", paths=["db/**/*.{sql,py}"])
    assert rule not in coder.briefing() and "db/**" in coder.briefing()
    shown = coder.hook("rules", files=[str(coder.folder / "db/0001.sql")])
    assert rule in shown.text
    assert coder.hook("rules", files=["db/0002.sql"], seen=shown.ids).text == ""
    for other in (coder.folder / "src/db.py", tmp_path / "blog/db/0001.sql"):
        assert coder.hook("rules", files=[str(other)]).text == ""
    assert (
        coder.top("db/v2/0003.py") == rule
        and rule in coder.hook("recall", prompt="edit @db/a.sql").text
    )
    assert '"paths": ["db/**' in "".join(export_lines(coder.service, coder.caller))
    coder.call("update", id=id, paths=[])
    assert rule in coder.briefing()


def test_files_are_named_in_many_ways():
    text = "See src/a.rs:12, the justfile and `docs/On Call.md`, not https://x.example/b.js"
    assert {"src/a.rs", "justfile", "docs/On Call.md"} <= {*named_paths(text)}
    assert not any("b.js" in path for path in named_paths(text))


def test_patterns_are_read_as_in_gitignore():
    fitting = ["*.ts", "src", "src/", "./src/**", "/src/*/[id]/*", "**/page.ts", "app", "*.{js,ts}"]
    others = ["*.js", "/app", "src/*.ts", "sr", "app/**", "src/app/page.ts", "{a,b}" * 40]
    assert [glob for glob in fitting + others if matches(glob, "src/app/[id]/page.ts")] == fitting


def test_another_project_is_named_with_the_command_that_opens_it_unless_isolated(world, coder_in):
    world.configure("# mine\n[projects.pay-vault]\nisolated = true\n")
    shop = coder_in("shop")
    for name in ("billing-api", "pay-vault", "docs"):
        coder_in(name).remember("Retries use an idempotency key", scope="project")
    question = "How did we fix retries in billing-api?"
    assert (
        "keepwell projects allow shop billing-api" in shop.call("recall", query=question)["notice"]
    )
    assert "projects allow" in shop.hook("recall", prompt=question).text
    for query in ("How did we fix retries in pay-vault?", "update the docs"):
        assert "allow" not in shop.call("recall", query=query)["notice"]
    with pytest.raises(Refused, match="isolated"):
        allow_reading(shop.service, shop.caller, "shop", "pay-vault", True)

    assert world.run("projects", "allow", "shop", "billing-api").returncode == 0
    assert 'recall with project "billing-api"' in shop.call("recall", query=question)["notice"]
    assert shop.call("recall", query=question, project="billing-api")["results"]
    assert (world.home / "config.toml").read_text().startswith("# mine\n")
    allow_reading(shop.service, shop.caller, "shop", "billing-api", False)
    with pytest.raises(Refused, match="bound"):
        shop.call("recall", query=question, project="billing-api")
