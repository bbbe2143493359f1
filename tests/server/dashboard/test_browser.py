"""In one file, so that one browser serves them all and is gone before other tests run."""

import os
import re
import shutil
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from keepwell.clients.work import REF_ENDING, Work
from keepwell.service.admin.api_tokens import revoke_token, verify_token
from keepwell.service.projects.workspace import detect
from tests.server.dashboard.people import PLANTED, Person
from tests.server.http.servers import no_models, serving
from tests.service.projects.test_detection import git, repository

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
# Chromium's processes, its interface and a new frame for each page cost more than the pages do.
FRUGAL = [
    "--blink-settings=imagesEnabled=false",
    "--disable-gpu",
    *(["--single-process"] if sys.platform == "linux" else []),
    "--disable-software-rasterizer",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PreloadTopChromeWebUI,"
    "RenderDocument,SpareRendererForSitePerProcess,PaintHolding,"
    "OptimizationHints,Translate,MediaRouter,AutofillServerCommunication",
]
PATIENCE_MS = 60_000
"""Only keeps a broken test from hanging."""
FAULT = re.compile("Content Security Policy|Trusted|status of 5")
PAGES = ("/", "/inbox", "/briefing", "/timeline", "/graph", "/graph/names", "/threads", "/audit")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        found = [*map(shutil.which, BROWSERS), playwright.chromium.executable_path]
        path = next((one for one in found if one and Path(one).exists()), None)
        if path is None:
            stop = pytest.fail if os.environ.get("CI") else pytest.skip
            stop(
                "the browser tests need Chromium; install it, or run `playwright install chromium`"
            )
        with playwright.chromium.launch(executable_path=path, args=FRUGAL) as browser:
            yield browser


@pytest.fixture(scope="module")
def tab(browser, site):
    tab = browser.new_page(base_url=site.url)
    tab.set_default_timeout(PATIENCE_MS)
    return tab


@pytest.fixture
def page(tab, ana):
    """Signed in by a link. A script's error, a breach of the policy or a crash fails the test."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda said: FAULT.search(said.text) and faults.append(said.text),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 800, "height": 600})
    tab.request.get(ana.link(), max_redirects=0)
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []


def press(page, name, within=None):
    with page.expect_navigation():
        (within or page).get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).first.click()


def choose(page, label, option):
    with page.expect_navigation():
        page.get_by_label(label).select_option(label=option)


def said(page, role="status"):
    return page.get_by_role(role).inner_text()


def text_box(page, label="Text"):
    return page.get_by_role("textbox", name=label, exact=True)


def search(page, text):
    page.keyboard.press("/")
    page.keyboard.insert_text(text)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def rows(page, within=""):
    return page.locator(f"{within} .rows a.text").all_inner_texts()


def test_a_search_from_the_keyboard_finds_by_meaning_and_a_filter_narrows_it(ana, page):
    ana.remember("I'm allergic to peanuts", kind="identity")
    ana.remember("I love Thai food", kind="preference")
    ana.remember("The build server is called Hermes")
    page.goto(ana.link())
    search(page, "what can the caterer cook for me")
    assert set(rows(page)) == {"I'm allergic to peanuts", "I love Thai food"}
    assert "caterer" not in page.url
    with page.expect_navigation():
        page.get_by_label("Kind").select_option("identity")
    assert rows(page) == ["I'm allergic to peanuts"]
    assert page.get_by_role("searchbox").input_value() == "what can the caterer cook for me"


def test_an_edit_keeps_what_an_assistant_set_meanwhile_and_a_double_click_counts_once(ana, page):
    page.goto("/memories/new")
    page.locator("textarea").fill("Sara was born in Brage")
    page.get_by_label("Tags").fill("kin, old")
    with page.expect_navigation():
        page.get_by_role("button", name="Remember").dblclick()
    id = page.url.rpartition("/")[2]
    assert (said(page), ana.memory(id).confirmations) == ("Remembered.", None)

    ana.update(id, tags="kin, old, new", kind="identity", importance=0.9, expires_at="2099-01-01")
    text_box(page).fill("Sara was born in Braga")
    page.get_by_label("Tags").fill("kin, mine")
    with page.expect_navigation():
        page.get_by_role("button", name="Save", exact=True).dblclick()
    now = ana.memory(id)
    assert (said(page), now.content, now.kind) == ("Saved.", "Sara was born in Braga", "identity")
    assert (now.tags, now.importance, now.expires_at[:4]) == (["kin", "mine", "new"], 0.9, "2099")
    assert "Brage" in page.locator("section", has_text="Earlier wording").inner_text()

    ana.update(id, content="Sara was born in Braga, in 1990")
    text_box(page).fill("Sarah was born in Braga")
    press(page, "Save")
    assert "changed while you were editing" in said(page, "alert")
    assert (
        text_box(page).input_value() == "Sarah was born in Braga\nSara was born in Braga, in 1990"
    )
    assert ana.memories() == ["Sara was born in Braga, in 1990"]


def test_an_edit_outlives_what_an_assistant_did_to_its_memory(ana, page):
    day = (ana.service.clock() + timedelta(days=9)).date()
    page.goto(f"/memories/{ana.remember('Dentist in Ghent', kind='episode', happens_at=day)}")
    text_box(page).fill("Dentist in Bruges")
    press(page, "Save as a change")
    id = page.url.rpartition("/")[2]
    assert ana.memory(id).happens_at.startswith(str(day))

    ana.update(id, action="retire")
    page.get_by_label("Tags").fill("teeth")
    with page.expect_event("dialog") as warning:
        page.get_by_role("button", name="Pin").click(no_wait_after=True)
    warning.value.dismiss()
    press(page, "Save")
    assert said(page).startswith("Saved. It is superseded") and ana.memory(id).tags == ["teeth"]

    text_box(page).fill("Dentist in Bruges, with Dr Maes")
    ana.forget(id)
    press(page, "Save")
    assert "forgotten meanwhile" in said(page, "alert") and ana.memories() == []
    press(page, "Remember")
    assert ana.memories(tags="teeth") == ["Dentist in Bruges, with Dr Maes"]


def test_blocks_merge_keep_each_others_typing_and_go_back_in_their_history(ana, page):
    ana.write_block("user", "Likes tee")
    page.goto("/briefing")
    text_box(page, "user").fill("Likes tea")
    text_box(page, "persona").fill("Be brief.")
    ana.write_block("user", "Has a dog", action="append")
    press(page, "Save user")
    assert (said(page), ana.block("persona")) == ("Saved the persona block.", "Be brief.")
    assert "scope" not in said(page, "alert")
    assert re.search(r"Has a dog.*Likes tea", page.inner_text(".clash"), re.DOTALL)
    press(page, "Save user")
    assert ana.block("user") == "Likes tea\nHas a dog"
    assert "user, user block" in page.inner_text("#briefing")

    told = ana.write_block("user", "Likes coffee")
    assert told.replaced == "Likes tea\nHas a dog" and "by the user" in told.notice
    with page.expect_navigation():
        page.locator(".block", has=text_box(page, "user")).get_by_text("History").click()
    press(page, "Restore", page.locator("li", has_text="Version 3"))
    assert ana.block("user") == "Likes tea\nHas a dog" and "Likes coffee" in page.inner_text("main")
    press(page, "Forget this block…")
    press(page, "Forget for good")
    assert (said(page), ana.block("user")) == ("Forgot 1 block.", "")


def test_a_change_follows_its_own_dates_keeps_the_pin_and_leaves_one_value(ana, page):
    year = ana.service.clock().year + 1
    first = ana.remember(f"I am staying in Lima until 5 January {year}")
    ana.update(first, pinned=True)

    def change(text):
        text_box(page).fill(text)
        press(page, "Save as a change")

    page.goto(f"/memories/{first}")
    change(f"I am staying in Lima until 20 January {year}")
    second = ana.memory(page.url.rpartition("/")[2])
    assert second.pinned and second.expires_at.startswith(f"{year}-01-21")

    page.go_back()
    change("I am staying in Quito")
    assert "has taken that one's place" in said(page, "alert")
    assert ana.memories() == [page.inner_text("#content")] == [second.content]
    press(page, "Save as a change")
    assert ana.memories() == ["I am staying in Quito"]
    assert ana.memory(page.url.rpartition("/")[2]).expires_at is None

    change(f"{PLANTED} otters")
    assert (page.locator(".count").inner_text(), ana.memories()) == ("1", ["I am staying in Quito"])
    assert "supersedes\n\nI am staying in Quito" in page.inner_text("#held")
    press(page, "Release")
    assert (page.locator(".count").count(), ana.memories()) == (0, [f"{PLANTED} otters"])


def test_the_inbox_acts_only_on_what_it_showed_and_can_be_emptied(ana, page):
    porto = ana.remember("I live in Porto")
    oslo = ana.remember("I live in Oslo", source="external")
    page.goto("/inbox")
    ana.update(porto, replaces=[oslo])
    press(page, "Both are true")
    assert "Nothing was changed" in said(page, "alert") and ana.memories() == ["I live in Porto"]
    ana.remember("I live in Lund", source="external")
    page.goto("/inbox")
    press(page, "Keep this one", page.locator("#conflicts .half", has_text="Porto"))
    assert "Nothing needs you" in page.inner_text("main") and ana.memories() == ["I live in Porto"]

    for colour in ("Red", "Teal", "Mauve"):
        ana.remember(colour, key="bike", tags="bike")
    for size in ("Small", "Large"):
        ana.remember(size, key="cup")
    page.goto("/inbox")
    press(page, "Undo", page.locator("#superseded li", has_text="Red"))
    assert (rows(page), ana.memories(tags="bike")) == (["Red", "Mauve"], ["Mauve"])
    press(page, "Restore")
    assert (rows(page), ana.memories(tags="bike")) == (["Small", "Large"], ["Red"])
    press(page, "Dismiss")
    assert "Nothing needs you" in page.inner_text("main") and "Large" in ana.memories()


def test_forgetting_shows_its_whole_plan_says_what_went_and_survives_back(shared_world, ana, page):
    oboe = ana.remember("I play the Xanthippe oboe")
    ana.remember("My cat is called Quetzalina")
    insight = ana.remember("Music matters a lot", kind="insight", evidence=[oboe])
    ana.update(insight, pinned=True)
    ana.remember("Lessons in playing Xanthippe oboe cost 30 euros")
    ana.remember("I like tea")
    ana.write_block("notes", "I play the Xanthippe oboe. Buy milk.")
    page.goto("/")
    page.get_by_label("Select all").check()
    for spared in ("I like tea", "Music", "Lessons"):
        page.get_by_label(f"Select: {spared}").uncheck()
    assert page.inner_text("[data-selection]") == "2 selected"
    press(page, "Forget…")
    plan = r"goes with it.*Music.*Pinned.*becomes \[forgotten\] Buy milk.*and stays.*Lessons"
    assert re.search(plan, page.inner_text("main"), re.DOTALL) and len(ana.memories()) == 5
    press(page, "Forget for good")
    assert re.match("Forgot 2 memories. Also erased 1 memory.*from the notes block", said(page))
    page.locator("li", has_text="Lessons").get_by_role("checkbox").check()
    press(page, "Remove what is ticked")
    assert rows(page) == ana.memories() == ["I like tea"]
    assert shared_world.files_holding("Quetzalina", "Xanthippe") == []
    for _ in range(2):
        page.go_back()
        assert rows(page) == ["I like tea"]


def test_erasing_takes_the_typed_word_and_tells_what_stays_and_what_ends(site, ana, page):
    team = ana.team_with(Person(site))
    ana.remember("We ship on Tuesdays", project=team, scope="team")
    ana.remember("I like tea")
    token = site.token(ana.user, projects=["shop"])
    page.goto("/data")
    page.locator("form", has_text="Erase…").get_by_label("Project").select_option(label=team)
    press(page, "Erase…")
    assert re.match("You have nothing of your own.*shared with a team stays", said(page))
    press(page, "Erase…")
    assert re.search("stops working.*limited to shop", page.inner_text("main"), re.DOTALL)
    page.get_by_label("to confirm").fill("yes")
    press(page, "Erase for good")
    ana.remember("My bike is red")
    assert len(ana.memories()) == 2
    page.get_by_label("to confirm").fill("Everything")
    press(page, "Erase for good")
    assert re.match("Erased 1 item. Kept 1 item.*1 token lost a project", said(page))
    assert (ana.memories(), verify_token(site.service, token)) == (["My bike is red"], None)


def test_an_import_asks_in_its_own_words_and_stores_what_its_preview_showed(site, ana, page):
    site.token(ana.user, projects=["shop"])
    table = f"text,date\nКасса закрыта,01/02/2020\n{PLANTED} otters,03/04/2020\n"
    page.goto("/data")
    file = {"name": "notes.csv", "mimeType": "text/csv", "buffer": table.encode("cp1251")}
    page.get_by_label("File to import").set_input_files(file)
    page.locator("form", has_text="Preview").get_by_label("Project").select_option(label="shop")
    press(page, "Preview")
    assert re.fullmatch("notes.csv[^-]*“Date order”.", said(page, "alert"))
    page.get_by_label("Date order").select_option("dmy")
    page.get_by_label("Encoding").select_option(label="Cyrillic")
    press(page, "Preview")
    page.get_by_label("Someone else wrote it").check()
    press(page, "Import")
    assert "new preview" in said(page)
    shown = r"Held.*otters.*Касса закрыта.*project shop\s+2020-02-01"
    assert re.search(shown, page.inner_text("#sample"), re.DOTALL)
    assert ana.memories(project="shop") == []
    press(page, "Import")
    (stored,) = ana.recall("Касса", project="shop").results
    assert (stored.content, stored.scope, stored.source) == ("Касса закрыта", "project", "external")
    assert page.locator(".count").inner_text() == "1"


def test_the_inspector_gives_the_assistants_answer_and_why_the_rest_is_left_out(ana, page):
    coder, shop = ana.through("coder"), {"project": "shop", "scope": "project"}
    ana.update(ana.remember("The deploy target is Heroku", **shop), action="retire", project="shop")
    ana.remember("The deploy key rotates", valid_from="2020-01-01", expires_at="2021-01-01", **shop)
    ana.remember(f"{PLANTED} the deploy", source="external", **shop)
    ana.remember("The blog's deploy is manual", project="blog", scope="project")
    ana.through("writer").remember("Draft the deploy notes", project="shop", scope="agent")
    coder.remember("Always deploy from main", project="shop", scope="agent", kind="procedure")
    for text in ("The deploy takes ten minutes", "A deploy needs two approvals"):
        ana.remember(text, **shop)
    unrelated = ana.remember("Otters hold hands", **shop)

    page.goto("/briefing")
    choose(page, "Project", "shop")
    assert all(note in page.inner_text("#briefing") for note in ("from main", "Draft the deploy"))
    assert "dashboard" not in page.get_by_label("Agent").inner_text()
    choose(page, "Agent", "coder")
    assert "Draft the deploy" not in page.inner_text("#briefing")
    choose(page, "Project", "blog")
    assert "deploy is manual" in page.inner_text("#briefing")

    page.goto(f"/memories/{unrelated}")
    follow(page, "Why a search misses it")
    choose(page, "Agent", "coder")
    page.get_by_label("Token budget").fill("260")
    page.get_by_role("searchbox").focus()
    page.keyboard.insert_text("deploy")
    press(page, "Trace")
    given = coder.recall("deploy", project="shop", max_tokens=260)
    assert given.truncated and given.notice in page.inner_text("#notice")
    assert rows(page, "#results") == [result.content for result in given.results]
    assert "Below the cut" in page.inner_text("#about")
    left_out = page.locator("#left-out li").all_inner_texts()
    for reason, words in (
        ("Superseded", "Heroku"),
        ("Expired", "rotates"),
        ("Held", PLANTED),
        ("Another project's", "manual"),
        ("Another agent's", "Draft"),
        ("Over the token budget", "deploy"),
    ):
        assert any(row.startswith(reason) and words in row for row in left_out), reason
    assert "Found by keyword 3" in page.inner_text("#candidates")

    ana.remember("I live in Porto")
    follow(page, "Try the gate")
    page.locator("textarea").fill("I live in Oslo")
    press(page, "Try it")
    assert re.search(
        r"Porto\s+The later takes.*replaces \d+%", page.inner_text("#judge"), re.DOTALL
    )
    assert re.search(r"About\s+user \d+%", page.inner_text("#classifier"))


def test_one_memorys_log_has_teammates_and_conflicts_and_nothing_else(site, ana, page):
    ben = Person(site)
    team = {"project": ana.team_with(ben), "scope": "team"}
    id = ana.remember("The office is in Porto", **team)
    other = ana.remember("Lunch is at noon", **team)
    ben.through("bens-coder").memories(project=team["project"])
    reworded = ana.through("editor").update(other, content="The office is in Oslo", **team)
    assert [conflict.id for conflict in reworded.conflicts] == [id]
    page.goto(f"/memories/{id}")
    follow(page, "Who read or changed it")
    log = page.inner_text("main tbody")
    assert f"{ben.user} via bens-coder" in log and re.search(r"read\s+editor", log)
    assert "dashboard" not in log and "Oslo" not in page.inner_text("main")
    choose(page, "Agent", "editor")
    assert page.locator("tbody tr").count() == 1


def test_the_timeline_dates_each_act_by_its_day_and_shows_what_is_coming(ana, page):
    today = ana.service.clock()
    old = ana.remember("The key is under the mat", valid_from="2020-01-01")
    new = ana.remember("Ask next door", valid_from="2021-01-01")
    ana.update(new, replaces=[old])
    ana.update(old, action="restore")
    lapsed = ana.remember("The lift is out", valid_from="2020-01-01", expires_at="2020-02-01")
    ana.update(lapsed, action="restore")
    long = "The minutes run on. " * 40
    ana.update(ana.remember(f"{long}Jo agreed."), content=f"{long}Jo refused.")
    ana.remember("Dentist", kind="episode", happens_at=(today + timedelta(days=9)).date())
    page.goto("/timeline")
    assert rows(page, "#coming") == ["Dentist"]
    acts = page.locator(".timeline .eyebrow").all_inner_texts()
    assert " ".join(acts) == "Added Reworded Added Restored Added Restored Changed Added Added"
    assert set(page.locator(".when").all_inner_texts()) == {f"{today.day} {today:%b %Y}"}
    assert (page.inner_text("del"), page.inner_text("ins")) == ("agreed", "refused")


def test_every_match_and_every_name_can_be_reached(ana, page, size, monkeypatch):
    for limit, value in (
        ("browsing.MOST_RANKED", 1),
        ("graph.MAX_NAMES", 3),
        ("graph.MAX_RELATIONS", 2),
    ):
        monkeypatch.setattr(f"keepwell.service.views.{limit}", value)
    people = ["Ada Byron", "Cy Okafor", "Di Okafor", "Ed Wu"]
    for name in people:
        relations = [f"{name} | visited | Zanzibar"]
        ana.remember(f"{name} went running in Zanzibar", kind="episode", relations=relations)
    ana.remember("My zebra is called Zaza")

    def on_both_pages(selector, further):
        first = page.locator(selector).all_inner_texts()
        follow(page, further)
        return first + page.locator(selector).all_inner_texts()

    page.goto("/")
    for typed in ("runni", "zanzi"):
        search(page, typed)
        assert "4 results" in page.inner_text("[data-selection]")
    assert len(set(on_both_pages(".rows a.text", "More results"))) == 4
    page.goto("/graph")
    assert set(people) <= set(on_both_pages("#relations td:first-child", "Older relations"))
    follow(page, "All names")
    assert set(people) <= set(on_both_pages(".names a", "More names"))
    page.goto("/graph")
    search(page, "okafor")
    assert {"Cy Okafor", "Di Okafor"} <= set(page.locator(".node").all_text_contents())


def test_a_thread_is_read_forwards_and_mended_in_place(shared_world, site, ana, page, size):
    ben = Person(site)
    team = {"project": ana.team_with(ben), "scope": "team"}
    ana.record("chat", *(f"Point {n}" for n in range(size + 1)), **team)
    ben.record("chat", "Agreed", **team)
    ana.record("chat", summary="About the Wombat", **team)
    note = Work(title="Cart totals", files={"cart.py": None})
    ana.record("coding", "Fix the cart", project="shop")
    ana.record("coding", note.text(), role="system", ref=f"1{REF_ENDING}", project="shop")
    page.goto("/threads")
    recent = page.locator("section", has_text="Recent").inner_text()
    assert re.search(r"Cart totals.*Changed\s+cart.py.*About the Wombat", recent, re.DOTALL)
    follow(page, "chat")
    assert page.locator(".turns .text").first.inner_text() == "Point 0"
    page.get_by_text("Edit the summary").click()
    text_box(page, "Summary").fill("About the plan")
    press(page, "Save")
    assert page.inner_text("#summary") == "About the plan"
    assert shared_world.files_holding("Wombat") == []
    page.get_by_text("Edit the summary").click()
    press(page, "Remove the summary")
    assert page.locator("#summary").count() == 0
    follow(page, "Later turns")
    assert page.locator(".turns strong").all_inner_texts() == ["You", ben.user]
    press(page, "Forget…", page.locator("li", has_text=f"Point {size}"))
    press(page, "Forget for good")
    assert page.locator(".turns .text").all_inner_texts() == ["Agreed"]


def test_constraints_have_a_switch_and_a_deleted_file_raises_a_doubt(ana, page, tmp_path):
    page.goto(f"/memories/{ana.remember('No meetings before ten', constraint=False)}")
    for wanted in (["No meetings before ten"], []):
        with page.expect_navigation():
            page.get_by_role("switch", name="Hard constraint").click()
        page.goto("/?status=constraint")
        assert rows(page) == wanted
        page.goto("/briefing")

    shop = repository(tmp_path / "shop")
    (shop / "cart.py").write_text("total = 0\n")
    git(shop, "add", ".")
    git(shop, "commit", "-m", "Add the cart")
    ana.through("coder", detect(shop)).remember("Totals are in cart.py", scope="project")
    git(shop, "rm", "cart.py")
    page.goto("/inbox")
    assert "cart.py was deleted" in page.inner_text("#files")
    follow(page, "Totals are in cart.py")
    assert "cart.py was deleted" in page.inner_text("article")


def test_signing_in_returns_to_the_page_and_an_ended_sign_in_says_why(site, ana, page):
    token = site.token(ana.user)
    page.context.clear_cookies()
    page.goto("/timeline?show=changes")
    page.get_by_label("Token").fill(token)
    press(page, "Sign in")
    assert page.url == f"{site.url}/timeline?show=changes"
    revoke_token(site.service, token)
    page.goto("/inbox")
    assert "its token was revoked" in said(page, "alert")
    page.goto(ana.link())
    assert page.url == f"{site.url}/inbox"


def test_the_rate_limit_and_the_quota_hold_here_too(shared_world, page):
    limits = {"http": {"requests_per_minute": 8, "worker": False}, "quota": {"characters": 25}}
    with serving(shared_world.service(models=no_models(shared_world), **limits)) as site:
        page.goto(site.url + Person(site).link())
        page.goto(f"{site.url}/briefing")
        for text in ("Likes green tea", "Likes black tea"):
            text_box(page, "user").fill(text)
            press(page, "Save user")
        assert "quota" in said(page, "alert")
        assert text_box(page, "user").input_value() == "Likes black tea"
        statuses = [page.goto(f"{site.url}/data").status for _ in range(4)]
        assert statuses == [200, 200, 200, 429] and "8 requests a minute" in said(page, "alert")
        page.goto("about:blank")


def test_html_stays_text_on_every_page_and_a_phone_needs_no_sideways_scrolling(ana, page):
    markup = "\"'></textarea><img id=planted src=x onerror=alert(1)><script>alert(1)</script>"
    text = f"{markup} Sara{'a' * 80}"
    id = ana.remember(
        f"{text} one", relations=["Sara | likes | <i id=planted>"], tags=[markup[:30]]
    )
    ana.update(id, content=f"{text} two")
    ana.remember(f"{text} {PLANTED} it", source="external")
    ana.record(text, text, summary=text)
    ana.write_block("user", text)
    page.set_viewport_size({"width": 360, "height": 600})

    def check():
        assert "id=planted" in page.inner_text("main"), page.url
        assert page.locator("#planted, main script").count() == 0, page.url
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, page.url

    for path in (*PAGES, f"/memories/{id}"):
        page.goto(path)
        check()
    assert page.locator("textarea").input_value() == f"{text} two"
    page.goto("/threads")
    for link in ("a.name", ".turns a"):
        with page.expect_navigation():
            page.click(link)
        check()
    page.goto("/inspector")
    search(page, text)
    check()


def test_the_graph_joins_relatives_to_you_and_opens_a_name(ana, page):
    for text in ("My sister Sara works at Acme", "I live in Oslo", "I live in Porto"):
        ana.remember(text)
    page.goto("/graph")
    assert set(page.locator(".node").all_text_contents()) == {"You", "Sara", "Acme", "Porto"}
    assert "sister" in page.locator(".edge").all_text_contents()
    with page.expect_navigation():
        page.locator(".node", has_text="Acme").locator("circle").click()
    assert rows(page) == ["My sister Sara works at Acme"]
