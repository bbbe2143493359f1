from benchmarks.coding_data import as_lines
from keepwell.clients.client import Host
from keepwell.service.hooks.history import past_conversations, read_history
from keepwell.service.transfer.exporting import export_lines
from keepwell.service.transfer.importing import import_path
from keepwell.text.framing import unframe

COUPONS = {
    "prompt": "implement percentage coupons in the cart",
    "steps": [
        "> Let's look at the cart:",
        "+ src/okapi.ts",
        "! pnpm test",
        "> Each line is rounded separately.",
        "+ src/total.ts",
        "$ pnpm test",
        "! API_TOKEN=ghp_0123456789abcdefghijklmnopqrstuvwxyzAB pnpm lint",
    ],
    "left": ["Reject expired coupons"],
    "reply": "Coupons work, and the discount is rounded once. Shall I do expiry next?",
}
LOGO = {"prompt": "swap the logo", "steps": ["+ logo.svg"], "reply": "The logo is new."}
FLAKY = {
    "prompt": "the browser tests fail",
    "steps": ["! npx playwright test", "+ e2e/pay.spec.ts", "$ npx playwright test"],
    "reply": "The browser tests clicked Pay before the card frame had loaded. They wait now.",
}


def test_the_next_agent_gets_rules_then_this_branchs_work_then_commands(coder):
    coder.remember("Never push to main", kind="procedure")
    coder.converse("coupons", COUPONS)
    coder.converse("logo", LOGO, branch="brand")
    coder.converse("aside", {"prompt": "what is 2+2?", "reply": "4"})
    text = coder.briefing()
    order = ["Never push", "Where the last", "src/okapi.ts, src/total.ts", "`pnpm test` passed"]
    order += ["rounded once", "Reject expired", "last failed", "Shall I", "swap the logo", "Known"]
    at = 0
    for words in order:
        at = text.index(words, at)
    assert "Let's look" not in text and "ghp_" not in text and "Worth learning" not in text
    assert unframe(text).text == ""
    assert "rounded once" in coder.call("context", query="hello, what now?")["text"]

    assert "The logo is new" in coder.briefing("logo").split("## Other")[0].split("so far")[1]
    coder.converse("coupons", COUPONS, {"prompt": "go on", "steps": ["$ pnpm lint"], "reply": "OK"})
    assert "last failed" not in coder.briefing()
    (coder.folder / ".git" / "HEAD").write_text("ref: refs/heads/brand\n")
    coder.call("record", thread="claude-code:logo", summary="The favicon still has the old logo.")
    assert "favicon" in coder.briefing().split("## Other")[0]


def test_questions_about_the_work_and_prompts_get_their_answers(coder_in):
    coder = coder_in("shop", models=True)
    coder.converse("flaky", FLAKY, {"prompt": "please fix these", "reply": "Fixed."})
    rule = "We never use floats for money in this repo."
    coder.converse("coupons", COUPONS | {"prompt": f"Add a code to every coupon. {rule}"})
    coder.work_locally()
    assert [one["content"] for one in coder.memories()] == [rule]
    for question, words in {
        "Where did we leave off?": "Reject expired coupons",
        "Which files did we change last time?": "Changed: src/okapi.ts, src/total.ts",
        "How do I run the tests?": "`pnpm test`",
        "What did we try for that error?": "Tried: Each line is rounded separately.",
        "Which files did we change for the browser tests?": "Changed: e2e/pay.spec.ts",
    }.items():
        assert words in coder.top(question, 1), question
    for prompt in ("please fix these", "commit this", "add a sitemap", "How do I deploy to Fly?"):
        assert coder.hook("recall", prompt=prompt).text == ""
    shown = coder.hook("recall", prompt="the browser tests are failing again")
    assert "card frame" in shown.text and len(shown.ids) == 1


def test_a_record_is_exported_imported_and_erased_like_all_else(world, coder, tmp_path):
    rows = coder.converse("coupons", COUPONS)
    export = tmp_path / "export.jsonl"
    export.write_text("".join(export_lines(coder.service, coder.caller)))
    before = coder.call("thread", id="claude-code:coupons")["thread"]["record"]
    assert "src/okapi.ts" in before and world.files_holding("ghp_0123") == []

    coder.call("forget", confirm=coder.call("forget", query="okapi")["confirm"])
    assert world.files_holding("okapi") == [] and "`pnpm test` passed" in coder.briefing()
    coder.call("forget", confirm=coder.call("forget", thread="claude-code:coupons")["confirm"])
    coder.hook("record", "coupons", rows=as_lines(rows))
    assert world.files_holding("pnpm", "expired coupons") == [] and "##" not in coder.briefing()

    coder.caller = type(coder.caller)("omar", "claude-code", "shop")
    import_path(coder.service, coder.caller, export)
    assert coder.call("thread", id="claude-code:coupons")["thread"]["record"] == before


def test_past_conversations_go_to_their_own_projects_once_and_not_from_a_pause(coder_in, tmp_path):
    shop, blog = coder_in("shop"), coder_in("blog")
    kept = {"coupons": shop.rows("coupons", COUPONS), "logo": blog.rows("logo", LOGO)}
    shop.service.clock.advance(hours=1)
    shop.pause()
    kept["flaky"] = shop.rows("flaky", FLAKY)
    shop.service.clock.advance(hours=1)
    shop.pause(False)
    folder = tmp_path / ".claude" / "projects" / "any"
    folder.mkdir(parents=True)
    for name, rows in kept.items():
        (folder / f"{name}.jsonl").write_bytes(as_lines(rows))
    found, heard = past_conversations(Host("linux", {}, tmp_path, ""), ["claude-code"]), []
    read = read_history(shop.service, found, lambda *counts: heard.append(counts))
    assert (read.conversations, read.turns, read.problems, heard[-1]) == (2, 6, [], (3, 3))
    assert "rounded once" in shop.briefing() and "logo" not in shop.briefing()
    assert "logo is new" in blog.briefing()
    assert read_history(shop.service, found, lambda *counts: None).turns == 0
    assert import_path(shop.service, shop.caller, folder / "coupons.jsonl").stored == 0
