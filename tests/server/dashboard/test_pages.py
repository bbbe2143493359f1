import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from keepwell.policies.decay import HALF_LIFE_DAYS
from keepwell.server.dashboard.routing import PAGES
from keepwell.server.dashboard.wording import sentence
from keepwell.service.caller import access_for
from keepwell.service.tools.context import Context, context
from tests.server.dashboard.people import PLANTED, Person, field, links, words


def test_every_page_of_a_new_store_renders(ana):
    visitor = ana.visitor()
    paths = [page.path for page in PAGES if page.method == "GET" and "{" not in page.path]
    assert {path: visitor.get(path).status_code for path in paths} == dict.fromkeys(paths, 200)
    assert "Nothing is remembered yet" in visitor.get("/").text


@pytest.mark.parametrize("question", ["a" * 15, "a" * 16, "a" * 32, "京都" * 500])
def test_a_search_of_any_length_survives_its_address_for_this_session_only(ana, question):
    response = ana.visitor().post("/search", question=question)
    assert field(response, "question") == question
    assert field(ana.visitor().get(str(response.url)), "question") == ""


def test_paging_shows_each_memory_once_across_projects_and_counts_them(ana, size, monkeypatch):
    made = [
        f"/memories/{ana.remember(f'Ran {n} km', kind='episode', project=f'p{n % 3}')}"
        for n in range(size + 2)
    ]
    visitor = ana.visitor()
    first = visitor.get("/")
    second = visitor.get(*links(first, "/?cursor="))
    assert f"{size + 2} memories" in first.text
    assert links(first, "/memories/m_") + links(second, "/memories/m_") == made[::-1]
    assert f">{size + 2} memories" in visitor.get("/", kind="episode").text
    monkeypatch.setattr("keepwell.service.views.browsing.MOST_COUNTED", size + 1)
    assert f"More than {size + 1} memories" in visitor.get("/", kind="episode").text


def test_a_search_shows_every_copy_that_its_filters_allow(ana):
    ids = [ana.remember("Use tabs", project=name, scope="project") for name in ("a", "b", "c")]
    ana.update(ids.pop(), action="retire", project="c")
    found = links(ana.visitor().post("/search", question="tabs"), "/memories/m_")
    assert set(found) == {f"/memories/{id}" for id in ids}


def test_the_inbox_asks_about_what_is_going_stale_until_it_is_confirmed(shared_world, ana):
    ids = [
        ana.remember("I have a cold", kind="state"),
        ana.remember("The kitchen is being painted", kind="state", expires_at="2040-01-01"),
    ]
    ana.remember("Sara was born in Faro", kind="fact")
    shared_world.clock.advance(days=2 * HALF_LIFE_DAYS["state"])
    visitor = ana.visitor()
    assert links(visitor.get("/inbox"), "/memories/m_") == [f"/memories/{id}" for id in ids]
    confirmed = visitor.post("/memories/act", id=ids, action="confirm", back="/inbox")
    assert "Nothing needs you" in confirmed.text


def test_each_filter_narrows_the_list(ana):
    old = ana.remember("I live in Porto", valid_from="2020-01-01")
    new = ana.remember("I live in Oslo", valid_from="2024-01-01")
    rule = ana.remember("Always lint first", kind="procedure", project="shop", scope="project")
    ana.update(new, pinned=True)
    visitor = ana.visitor()
    for query, wanted in (
        ("", {new, rule}),
        ("project=shop", {rule}),
        ("scope=user", {new}),
        ("kind=procedure", {rule}),
        ("status=pinned", {new}),
        ("status=superseded", {old}),
        ("status=any&since=2023-01-01&until=2024-12-31", {new}),
    ):
        found = links(visitor.get(f"/?{query}"), "/memories/m_")
        assert {link.rpartition("/")[2] for link in found} == wanted, query


@pytest.mark.parametrize(
    "address",
    [
        "/?cursor=x",
        "/?since=soon",
        "/?kind=x",
        "/?project=%00",
        "/timeline?cursor=99999999999999999999.m",
        "/audit?cursor=1.x",
        "/briefing?max_tokens=0",
    ],
)
def test_a_broken_address_is_explained(ana, address):
    response = ana.visitor().get(address)
    assert (response.status_code, 'role="alert"' in response.text) == (400, True)


def test_a_selection_moves_between_projects_and_out_of_them(site, ana):
    ids = [ana.remember(text, project="shop", scope="project") for text in ("Use tabs", "Port 80")]
    site.token(ana.user, projects=["blog"])
    visitor = ana.visitor()
    moved = visitor.post("/memories/act", id=ids, action="move", to="project:blog")
    assert "Moved 2 memories." in moved.text
    assert (len(ana.memories(project="blog")), ana.memories(project="shop")) == (2, [])
    visitor.post("/memories/act", id=ids[0], action="move", to="user:")
    assert ana.memories() == ["Use tabs"]


def test_a_form_sent_twice_at_once_is_acted_on_once_and_a_later_pages_again(ana):
    visitor, form = ana.visitor(), {"content": "I like tea", "to": "user:"}
    nonce = field(visitor.get("/memories/new"), "nonce")
    with ThreadPoolExecutor(2) as pool:
        pages = list(pool.map(lambda _: visitor.post("/memories/new", nonce=nonce, **form), "12"))
    (id,) = {page.url.path.rpartition("/")[2] for page in pages}
    assert ana.memory(id).confirmations is None
    visitor.post("/memories/new", nonce=field(pages[0], "nonce"), **form)
    assert ana.memory(id).confirmations == 1


def test_a_change_is_on_the_timeline_and_can_be_undone_from_the_inbox(ana):
    id, visitor = ana.remember("My bike is red"), ana.visitor()
    form = {"content": "I sold it", "was_content": "My bike is red", "action": "supersede"}
    new = visitor.post(f"/memories/{id}", **form)
    assert re.search(r"Supersedes\s*My bike is red", words(new))
    assert re.search(r"Changed\s+My bike is red\s*I sold", words(visitor.get("/timeline")))
    visitor.post("/memories/act", id=field(visitor.get("/inbox"), "id"), action="restore")
    assert "My bike is red" in ana.memories()


def test_the_inbox_shows_a_held_turn_with_its_invisible_characters(ana):
    ana.record("chat", f"{PLANTED} otters\u202e", role="tool")
    visitor = ana.visitor()
    inbox = visitor.get("/inbox")
    assert "otters⟨U+202E⟩" in inbox.text
    assert (
        "Nothing needs you"
        in visitor.post("/inbox/held", id=field(inbox, "id"), action="erase").text
    )


def test_the_briefing_is_the_assistants_own_to_the_character(site, ana):
    ana.remember("I'm allergic to <peanuts>")
    ana.remember("Always lint first", project="shop", scope="project")
    visitor = ana.visitor()
    visitor.post("/briefing", label="persona", text="Be brief.\r\nBe kind.", place="user")
    given = context(site.service, access_for(site.service, ana.caller, "shop"), Context())
    page = words(visitor.get("/briefing", project="shop"))
    assert all(part in given.text for part in ("peanuts", "lint", "Be kind"))
    assert given.text in page and f"{given.tokens} of 1,500 tokens" in page


def test_the_inspector_explains_a_search_and_tries_the_gate_without_storing(ana):
    ana.remember("I live in Porto")
    visitor, before = ana.visitor(), ana.everything()
    traced = words(visitor.post("/search", page="/inspector", question="where do I live"))
    assert re.search(r"I live in Porto.*vector \+\d.*Keyword[\d,.]+ ms", traced, re.DOTALL)
    tried = words(visitor.post("/inspector/gate", content="I live in Oslo", source="user"))
    assert re.search(r"It would supersede\s*I live in Porto", tried)
    assert ana.everything() == before


def test_an_export_is_previewed_and_imported_by_someone_else(site, ana):
    ana.remember("I like tea")
    files = {"file": ("keepwell.jsonl", ana.visitor().post("/data/export").content)}
    ben = Person(site)
    for action, stored in (("preview", []), ("import", ["I like tea"])):
        assert "1 memory" in ben.visitor().post("/data/import", files=files, action=action).text
        assert ben.memories() == stored


def test_a_pause_refuses_a_new_memory_and_keeps_what_was_typed(ana):
    visitor, form = ana.visitor(), {"content": "I like tea", "to": "user:"}
    visitor.post("/data/pause", action="pause")
    assert "I like tea" in visitor.post("/memories/new", **form).text and ana.memories() == []
    visitor.post("/data/pause", action="resume")
    visitor.post("/memories/new", **form)
    assert ana.memories() == ["I like tea"]


@pytest.mark.parametrize(
    ("role", "erases"), [("reader", False), ("writer", False), ("admin", True)]
)
def test_only_an_admin_forgets_what_a_teammate_shared(site, ana, role, erases):
    ben = Person(site)
    team = ana.team_with(ben, role)
    id, visitor = ana.remember("We ship on Tuesdays", project=team, scope="team"), ben.visitor()
    assert f"shared by {ana.user}" in visitor.get(f"/memories/{id}").text
    plan = visitor.post("/memories/act", id=id, action="forget")
    visitor.post("/memories/forget", id=id, confirm=field(plan, "confirm"))
    assert (ana.memories(project=team) == []) == erases


def test_a_resolved_date_is_shown_beside_the_text_and_a_pause_lets_the_person_tidy(ana):
    visitor = ana.visitor()
    visitor.post("/memories/new", content="Dentist tomorrow", to="user:")
    (path,) = set(re.findall(r"/memories/m_\w+", visitor.get("/").text))
    visitor.post("/data/pause", action="pause")
    assert all("“tomorrow” = 20" in visitor.get(page).text for page in ("/", path, "/audit"))
    visitor.post("/memories/act", id=path.rpartition("/")[2], action="retire")
    assert ana.memories() == []
    assert "“tomorrow” = 20" in visitor.get("/timeline").text


def test_the_archive_is_paged_in_the_order_of_fading(shared_world, ana, size):
    kinds = {"Went to Rome": "episode", "I have a cold": "state", "I am painting": "state"}
    rome, cold, painting = (ana.remember(text, kind=kind) for text, kind in kinds.items())
    ana.update(ana.remember("The lift is broken", kind="state"), action="retire")
    ana.remember("I like tea", kind="preference")
    ana.update(ana.remember("I am on call", kind="state"), pinned=True)
    shared_world.clock.advance(days=10 * HALF_LIFE_DAYS["episode"])
    visitor = ana.visitor()
    first = visitor.get("/", status="archived")
    pages = (first, visitor.get(*links(first, "/?status=archived&amp;cursor=")))
    found = [link.rpartition("/")[2] for page in pages for link in links(page, "/memories/m_")]
    assert found == [rome, painting, cold]


def test_a_teammate_sees_nothing_of_the_log_from_before_a_memory_was_shared(site, ana):
    ben = Person(site)
    team = ana.team_with(ben)
    private, shared = (ana.remember(text, project=team) for text in ("Use tabs", "Port 80 is shut"))
    ana.through("diary").memories(project=team)
    ana.update(shared, scope="team", project=team)
    ana.through("coder").memories(project=team)
    visitor = ben.visitor()
    for id in ("", shared):
        log = visitor.get("/audit", action="all", id=id).text
        assert ("coder" in log, "diary" in log, private in log) == (True, False, False)


def test_a_briefing_that_only_quotes_a_memory_as_a_conflict_is_in_its_log(site, ana):
    ana.remember("I live in Porto")
    rival = ana.remember("I live in Oslo", source="external")
    given = context(site.service, access_for(site.service, ana.through("coder").caller), Context())
    assert "Oslo" in given.text and rival not in given.ids
    log = ana.visitor().get("/audit", action="read", agent="coder", id=rival)
    assert "No entries" not in log.text


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        (
            "a.csv: 1/2 is unclear; pass --date-order dmy or --date-order mdy",
            "choose “Date order”.",
        ),
        ("it has rules; if they are your own, pass --source user", "tick “I wrote it myself”."),
        ('action: this memory is expired; use "restore" instead', "This memory is expired."),
        ("expires_at is not after its start; set valid_from", "date is not after its start; set “"),
        ('scope "team" needs a writer; use "project"', "The team scope needs a writer."),
        ("a `<private>` tag is open; end it with `</private>`", "; end it with `</private>`."),
    ],
)
def test_a_message_names_the_pages_controls_and_not_a_tools_arguments(message, shown):
    assert shown in sentence(message)
