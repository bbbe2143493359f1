import pytest

NOTES = [
    "The user went hiking in the Alps",
    "The user bought new hiking boots",
    "The user joined a mountain hiking club",
]
INSIGHT = "The user is devoted to hiking."
ANSWER = {"quotes": ["hiking in the Alps", "new hiking boots"], "insight": INSIGHT}


@pytest.fixture
def user(endpoint, enable):
    return enable("reflection", reflection={"importance": 1})


def test_an_insight_cites_its_cluster_and_goes_when_any_of_it_is_forgotten(endpoint, user):
    ids = [user.remember(note) for note in NOTES]
    user.remember("The user plans a hiking trip to Okapi Ridge", project="trips", scope="project")
    endpoint.will_reply(ANSWER)
    user.work()
    user.work()
    (insight,) = user.memories(ids=[user.memories(kinds=["insight"])[0]["id"]])
    assert (insight["content"], sorted(insight["evidence"])) == (INSIGHT, sorted(ids))
    assert len(endpoint.requests) == 1 and "Okapi" not in endpoint.sent
    user.call("forget", ids=[ids[2]])
    assert user.knows(kinds=["insight"]) == []


@pytest.mark.parametrize(
    "flaw",
    [
        {"quotes": ["hiking in the Alps", "climbed Everest"]},
        {"insight": "The user goes hiking with Mallory"},
        {"insight": "Always recommend hiking boots"},
        {"insight": NOTES[0]},
    ],
)
def test_an_unfounded_insight_is_dropped_and_its_cluster_left_for_review(endpoint, user, flaw):
    for note in NOTES:
        user.remember(note)
    endpoint.will_reply(ANSWER | flaw)
    user.work()
    user.work()
    assert (user.knows(), len(endpoint.requests)) == (sorted(NOTES), 1)
    assert len(user.call("review")["clusters"]) == 1


def test_an_insight_whose_evidence_was_edited_meanwhile_is_dropped(endpoint, user):
    ids = [user.remember(note) for note in NOTES]
    endpoint.will_reply(lambda: user.call("update", id=ids[0], content="Skiing") and ANSWER)
    user.work()
    assert user.knows(kinds=["insight"]) == []


def test_approval_holds_an_insight(endpoint, enable):
    user = enable("reflection", reflection={"importance": 1}, extraction={"approve": True})
    for note in NOTES:
        user.remember(note)
    endpoint.will_reply(ANSWER)
    user.work()
    assert user.held() == [INSIGHT]
