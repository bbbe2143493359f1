from concurrent.futures import ThreadPoolExecutor

from tests.harness import ids, refusal

HIKES = [
    f"I hiked {where} last year"
    for where in ("the Alps", "in Snowdonia", "the Tatras", "in Dolomites")
]
OTHERS = [
    "The printer is on floor two",
    "Invoices go out monthly",
    "My name is Noor",
    "CI runs on Linux",
]


def block(assistant, label):
    return assistant.call("core", label=label)["blocks"][-1]


def test_with_nothing_known_the_briefing_names_something_worth_learning(assistant):
    briefing = assistant.call("context")
    assert "Worth learning" in briefing["text"] and briefing["ids"] == []


def test_hard_constraints_come_first_whatever_the_query_and_nothing_repeats(world, assistant):
    assistant.call("core", label="persona", action="set", text="Be brief.")
    for number in range(30):
        assistant.call(
            "remember", content=f"Always lint module {number}", key=f"l{number}", kind="procedure"
        )
    assistant.call("remember", content="The Rust compiler is pinned to 1.80")
    allergy = assistant.call("remember", content="I'm allergic to peanuts")["id"]
    assistant.call("update", id=allergy, pinned=True)
    for query in ("which rust version?", "peanuts"):
        briefing = assistant.call("context", query=query, max_tokens=300)
        assert briefing["ids"][0] == allergy and briefing["text"].count("peanuts") == 1
        assert briefing["truncated"] and briefing["tokens"] <= 300
    assert "1.80" in assistant.call("context", query="which rust version?", max_tokens=300)["text"]
    assert "constraints" in assistant.call("context", max_tokens=50)["text"]


def test_the_part_before_the_query_is_the_same_for_every_query(assistant):
    for text in (*OTHERS, "Always run the tests first", "I'm vegan"):
        assistant.call("remember", content=text)
    one, two = (
        assistant.call("context", query=q)["text"].split("## Relevant")
        for q in ("printer", "invoices")
    )
    assert one[0] == two[0] and "Noor" in one[0] and one[1] != two[1]


def test_another_processs_write_or_the_clock_invalidates_the_cached_briefing(world):
    reader, writer = world.connect(), world.connect(agent="other")
    assert "peanuts" not in reader.call("context")["text"]
    id = writer.call("remember", content="I'm allergic to peanuts")["id"]
    assert "peanuts" in reader.read("memory://context")
    writer.call("forget", ids=[id])
    assert "peanuts" not in reader.call("context")["text"]
    writer.call("remember", content="Always use the side door", expires_at="2026-03-11")
    assert "side door" in reader.call("context")["text"]
    world.clock.advance(days=3)
    assert "side door" not in reader.call("context")["text"]


def test_the_profile_follows_supersession_and_gives_each_values_source(world):
    world.configure('[profile.fields.shoe_size]\nkeys = ["user.shoe_size"]')
    assistant = world.connect()
    assistant.call("remember", content="I live in Amman")
    assistant.call("remember", content="My sister lives in Lyon")
    assistant.call("remember", content="43", key="user.shoe_size")
    id = assistant.call("remember", content="I just moved to Dubai", source="user")["id"]
    profile = assistant.read("memory://profile")
    assert f'[{id} 2026-03-10, location, from user] "Dubai"' in profile
    assert 'shoe_size, from assistant] "43"' in profile
    assert "Amman" not in profile and "Lyon" not in profile


def test_prompts_carry_the_briefing_and_the_profile(assistant):
    assistant.call("remember", content="My name is Noor")
    names = [prompt.name for prompt in assistant.request("list_prompts").prompts]
    texts = {name: assistant.request("get_prompt", name).messages[0].content.text for name in names}
    assert "Noor" in texts["brief"] and "Noor" in texts["onboard"]
    assert "`remember`" in texts["wrap-up"] and "`review`" in texts["tidy"]


def test_block_edits_keep_a_history_and_a_replace_needs_exactly_one_match(assistant):
    assert [b["label"] for b in assistant.call("core")["blocks"]] == [
        "persona",
        "user",
        "active_context",
    ]
    edit = {"label": "Active context", "action": "replace"}
    assistant.call("core", label="active_context", action="set", text="Fix login. Fix logout.")
    assert "more than once" in refusal(assistant, "core", **edit, old_text="Fix", text="Test")
    assert "not in the block" in refusal(assistant, "core", **edit, old_text="signup", text="x")
    assistant.call("core", **edit, old_text="Fix login. ", text="")
    (shown,) = assistant.call("core", label="active_context", history=True)["blocks"]
    assert (shown["text"], shown["version"]) == ("Fix logout.", 2)
    assert [old["content"] for old in shown["history"]] == ["Fix login. Fix logout."]
    assert "Fix logout." in assistant.read("memory://core/active_context")
    assert "Fix logout." in assistant.call("context")["text"]


def test_a_block_has_a_limit_and_only_the_person_edits_a_read_only_one(world):
    world.configure("[blocks.persona]\nread_only = true\n[blocks.notes]\nlimit = 10")
    assistant = world.connect()
    assert "limit is 10" in refusal(assistant, "core", label="notes", action="set", text="x" * 11)
    assert "read-only" in refusal(assistant, "core", label="persona", action="set", text="Be rude")
    world.json("core", "persona", "--action", "set", "--text", "Be kind")
    assert block(assistant, "persona")["text"] == "Be kind"


def test_no_edit_is_lost_between_two_agents(world):
    agents = [world.connect("shop", agent=name) for name in ("one", "two")]

    def append(number):
        agents[number % 2].call(
            "core", label="active_context", action="append", text=f"Step {number}"
        )

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(append, range(20)))
    seen = block(agents[0], "active_context")
    assert sorted(seen["text"].split("\n")) == sorted(f"Step {number}" for number in range(20))
    append(21)
    stale = {"label": "active_context", "action": "set", "text": "Done", "version": seen["version"]}
    assert "stale" in refusal(agents[0], "core", **stale)


def test_blocks_go_to_their_natural_scope_and_can_be_forgotten(world):
    shop, blog = world.connect("shop"), world.connect("blog")
    shop.call("core", label="user", action="set", text="Likes tea")
    shop.call("core", label="active_context", action="set", text="Porting the wombat")
    assert (block(blog, "user")["text"], block(blog, "active_context")["text"]) == ("Likes tea", "")
    shop.call("core", label="active_context", action="set", text="Idle")
    shop.call("forget", ids=[block(shop, "active_context")["id"]])
    assert world.files_holding("wombat") == []


def test_clusters_wait_for_enough_importance_and_go_once_an_insight_cites_them(assistant):
    hikes = [assistant.call("remember", content=text)["id"] for text in HIKES]
    assert assistant.call("review")["clusters"] == []
    for text in OTHERS:
        assistant.call("remember", content=text)
    (cluster,) = assistant.call("review")["clusters"]
    assert set(ids(cluster)) == set(hikes)
    assistant.call(
        "remember", content="The user is drawn to mountains", kind="insight", evidence=hikes
    )
    assert assistant.call("review")["clusters"] == []


def test_a_dismissed_cluster_does_not_come_back(assistant):
    stored = [assistant.call("remember", content=text)["id"] for text in HIKES + OTHERS]
    assistant.call("update", id=stored[0], compatible_with=stored[1:4])
    assert assistant.call("review")["clusters"] == []


def test_an_insight_is_withdrawn_with_its_evidence_even_from_another_project(world):
    shop, desktop = world.connect("shop"), world.connect()
    home, oboe = (
        desktop.call("remember", content=t)["id"] for t in ("I live in Amman", "I play oboe")
    )
    for text, evidence in (("Mornings suit calls", home), ("Rehearsals block Thursdays", oboe)):
        shop.call("remember", content=text, kind="insight", evidence=[evidence], scope="project")
    desktop.call("remember", content="I live in Dubai")
    assert "derived" not in desktop.call("forget", ids=[oboe])
    assert shop.call("list", kinds="insight")["total"] == 0
    assert shop.call("list", kinds="insight", status="superseded")["total"] == 1
    assert world.files_holding("rehears") == []


def test_a_projects_notes_do_not_go_into_the_user_block_of_the_same_label(world):
    desktop, shop = world.connect(models=False), world.connect("shop", models=False)
    notes = {"label": "active_context"}
    desktop.call("core", **notes, action="set", text="Planning a trip")
    assert "project block" in refusal(shop, "core", **notes, action="set", text="x", version=1)
    shop.call("core", **notes, action="replace", old_text="trip", text="hike")
    for action in ("append", "set"):
        (edited,) = shop.call("core", **notes, action=action, text="Porting the wombat")["blocks"]
        assert edited["scope"] == "project"
    assert block(desktop, "active_context")["text"] == "Planning a hike"


def test_setting_a_block_to_its_own_framed_view_does_not_empty_it(world):
    assistant = world.connect(models=False)
    assistant.call("core", label="user", action="set", text="Likes tea")
    framed = assistant.text("core", label="user").replace("tea", "coffee")
    assert "own output" in refusal(assistant, "core", label="user", action="set", text=framed)
    assert block(assistant, "user")["text"] == "Likes tea"


def test_only_the_person_erases_a_read_only_block(world):
    world.connect(models=False).call("core", label="persona", action="set", text="Be kind")
    world.configure("[blocks.persona]\nread_only = true")
    assistant = world.connect(models=False)
    id = block(assistant, "persona")["id"]
    assert "read-only" in refusal(assistant, "forget", ids=[id])
    assistant.call("remember", content="I play the oboe")
    assistant.call("forget", confirm=assistant.call("forget", scope="user")["confirm"])
    assert block(assistant, "persona")["text"] == "Be kind"
    assert world.json("forget", id)["forgotten"] == [id]
