import pytest

from tests.harness import NO_READER, contents, ids

FILLER = [
    "The office plants are watered on Fridays",
    "I prefer window seats on trains",
    "Invoices go out on the first of the month",
    "My brother collects vinyl records",
]


def store(assistant, texts, **options):
    return [assistant.call("remember", content=text, **options)["id"] for text in texts]


def test_a_paraphrase_finds_the_memory(assistant):
    allergy, *_ = store(assistant, ["I'm allergic to mushrooms", *FILLER])
    found = assistant.call("recall", query="what food should I avoid?")
    assert found["semantic"] and ids(found)[0] == allergy


def test_fts_syntax_is_just_text_and_needs_no_vectors(world):
    assistant = world.connect(models=False)
    notes = {
        "don't": "We don't deploy on Fridays",
        "C++": "The engine is written in C++",
        "src/app": "Routes live in src/app",
        "multi-agent": "It is a multi-agent system",
        "status: done": "Ticket has status: done",
        'say "hi': 'Bots should say "hi" first',
        "retry OR": "Either retry OR fail",
        "v2.1": "Shipped in v2.1",
        "NEAR(a b) *": "Keep the NEAR filter",
        "数据库": "我们决定用数据库保存用户设置",
        "用户": "我们决定用数据库保存用户设置",
        "東京": "会議は毎週火曜日に東京で行う",
        "erdnusse": "Ich bin gegen Erdnüsse allergisch",
    }
    store(assistant, [*notes.values(), "The driver is written in C", "Shipped in v2.2"])
    for query, note in notes.items():
        found = assistant.call("recall", query=query)
        assert contents(found)[0] == note, query
        assert not found["semantic"] and "Only keywords" in found["notice"]


def test_an_identifier_comes_first_among_twenty_like_it(assistant):
    codes = [f"ERR_CONN_{number}" for number in range(4701, 4721)]
    stored = store(assistant, [f"{code} means that the connection pool failed" for code in codes])
    for code, id in zip(codes, stored, strict=True):
        for query in (code, f"what does {code} mean?"):
            assert ids(assistant.call("recall", query=query))[0] == id


@pytest.mark.parametrize("query", ["where is the spare key?", "how do I get in if I'm locked out?"])
def test_a_long_text_is_found_once_by_its_last_sentence(assistant, query):
    text = " ".join(f"In week {n} the committee went over the annual budget." for n in range(200))
    (id,) = store(assistant, [text + " The spare house key is under the blue flowerpot."])
    store(assistant, FILLER)
    found = assistant.call("recall", query=query)
    assert ids(found)[0] == id and ids(found).count(id) == 1
    assert "blue flowerpot" in contents(found)[0] and len(contents(found)[0]) < 700


def test_filters_apply_before_the_limit(world):
    crowd = [f"Coffee note {number}: the espresso was strong" for number in range(130)]
    world.configure(NO_READER)
    ana = world.connect()
    store(world.connect(user="ben", models=False), crowd[:60])
    store(ana, crowd[:60], project="other")
    store(ana, crowd, kind="fact")
    (wanted,) = store(
        ana, ["I drink a flat white"], tags="mine", kind="episode", valid_from="2020-05-05"
    )
    (in_project,) = store(ana, ["Decaf is served here"], project="quiet")
    query = {"query": "coffee espresso"}
    for narrowed in ({"tags": "mine"}, {"kinds": "episode"}, {"until": "2021-01-01"}):
        assert ids(ana.call("recall", **query, **narrowed)) == [wanted]
    world.configure(NO_READER + "[projects.quiet]\nisolated = true")
    assert ids(world.connect("quiet").call("recall", **query)) == [in_project]


def test_another_users_notes_have_no_say_in_a_score(world):
    ana = world.connect()
    store(ana, ["Coffee keeps me up", *FILLER])
    before = ana.call("recall", query="coffee")["results"]
    store(world.connect(user="ben"), [f"Coffee note {number}" for number in range(20)])
    assert ana.call("recall", query="coffee")["results"] == before


def test_a_rewrite_finds_what_the_query_alone_does_not(world):
    assistant = world.connect(models=False)
    (id,) = store(assistant, ["Kubernetes runs the nightly jobs"])
    assert ids(assistant.call("recall", query="k8s")) == []
    assert ids(assistant.call("recall", query="k8s", also=["kubernetes"])) == [id]


def test_importance_orders_equals_but_never_lifts_the_irrelevant(world, assistant):
    (minor,) = store(assistant, ["Parking spot 12 is near the lift"], importance=0.1)
    (major,) = store(assistant, ["Parking spot 14 is near the lift"], importance=0.9)
    world.clock.advance(days=300)
    store(assistant, ["The wedding is in the botanical garden"], importance=1)
    assert ids(assistant.call("recall", query="parking spot near the lift"))[:2] == [major, minor]


def test_the_parts_that_explain_gives_add_up_to_the_score(assistant):
    store(assistant, ["I'm allergic to mushrooms", *FILLER])
    best = assistant.call("recall", query="mushroom allergy", explain=True)["results"][0]
    assert len(best["explain"]) >= 3
    assert sum(best["explain"].values()) == pytest.approx(best["score"], abs=0.01)
