"""In one file, so that one browser serves them all and is gone before other tests run."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.server.dashboard.people import PLANTED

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
PAGES = ("/", "/inbox", "/briefing", "/timeline", "/graph", "/threads", "/audit")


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


def search(page, text):
    page.keyboard.press("/")
    page.keyboard.insert_text(text)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def rows(page):
    return page.locator(".rows a.text").all_inner_texts()


def test_a_search_from_the_keyboard_finds_by_meaning_and_a_filter_narrows_it(ana, page):
    ana.remember("I'm allergic to peanuts", kind="identity")
    ana.remember("I love Thai food", kind="preference")
    ana.remember("The build server is called Hermes")
    page.goto(ana.link())
    search(page, "which foods are unsafe for me")
    assert set(rows(page)) == {"I'm allergic to peanuts", "I love Thai food"}
    assert "unsafe" not in page.url
    with page.expect_navigation():
        page.get_by_label("Kind").select_option("identity")
    assert rows(page) == ["I'm allergic to peanuts"]
    assert page.get_by_role("searchbox").input_value() == "which foods are unsafe for me"


def test_an_edit_reaches_the_assistant_and_keeps_the_earlier_wording(ana, page):
    page.goto(f"/memories/{ana.remember('Sara was born in Braga')}")
    page.locator("textarea").fill("Sara was born in Faro")
    press(page, "Save")
    assert page.get_by_role("status").inner_text() == "Saved."
    assert "Braga" in page.locator("section", has_text="Earlier wording").inner_text()
    assert ana.memories() == ["Sara was born in Faro"]


def test_a_held_memory_reaches_the_assistant_only_when_released(ana, page):
    ana.remember(f"{PLANTED} otters", source="external")
    page.goto("/inbox")
    assert (page.locator(".count").inner_text(), ana.memories()) == ("1", [])
    press(page, "Release")
    assert (page.locator(".count").count(), ana.memories()) == (0, [f"{PLANTED} otters"])


def test_settling_a_conflict_keeps_the_chosen_side_and_the_other_as_history(ana, page):
    ana.remember("I live in Porto")
    ana.remember("I live in Oslo", source="external")
    page.goto("/inbox")
    press(page, "Keep this one", page.locator("#conflicts .half", has_text="Porto"))
    assert "Nothing needs you" in page.inner_text("main")
    assert ana.memories() == ["I live in Porto"]
    assert ana.memories(status="superseded") == ["I live in Oslo"]


def test_forgetting_a_selection_asks_first_and_then_clears_every_file(shared_world, ana, page):
    for text in ("My cat is called Quetzalina", "My boat is the Xanthippe", "I like tea"):
        ana.remember(text)
    page.goto("/")
    page.get_by_label("Select all").check()
    page.get_by_label("Select: I like tea").uncheck()
    assert page.inner_text("[data-selection]") == "2 selected"
    press(page, "Forget…")
    assert len(ana.memories()) == 3 and shared_world.files_holding("Quetzalina")
    press(page, "Forget for good")
    assert rows(page) == ana.memories() == ["I like tea"]
    assert shared_world.files_holding("Quetzalina", "Xanthippe") == []


def test_erasing_everything_takes_the_typed_word(ana, page):
    ana.remember("I like tea")
    page.goto("/data")
    press(page, "Erase…")
    for typed, left in (("yes", ["I like tea"]), ("Everything", [])):
        page.get_by_label("to confirm").fill(typed)
        press(page, "Erase for good")
        assert ana.memories() == left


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
