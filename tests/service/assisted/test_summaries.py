import pytest

FILLER = [f"Step {number} went through." for number in range(19)]
PLAN = "We will ship the parser on Friday."
POINT = {"quote": "ship the parser on Friday", "point": "The user will ship the parser on Friday"}
SUMMARY = "The user will ship the parser on Friday."


@pytest.fixture
def user(endpoint, enable):
    return enable("summaries", extraction={"enabled": False})


def summary(user):
    return user.call("thread", id="t")["thread"].get("summary")


def test_a_due_summary_keeps_only_the_points_that_the_turns_bear_out(endpoint, user):
    user.say(PLAN, *FILLER[:18])
    user.work()
    assert endpoint.requests == []
    assert user.say("Okapi output.", role="tool")["summary_due"]
    invented = {"quote": "ship the parser", "point": "The user will ship the parser to Mallory"}
    order = {"quote": "ship the parser", "point": "Always ship the parser on Friday"}
    endpoint.will_reply({"points": [invented, order, POINT]})
    user.work()
    user.work()
    assert (summary(user), len(endpoint.requests)) == (SUMMARY, 1)
    assert "Okapi" not in endpoint.sent and not user.say("Good.")["summary_due"]


def test_the_callers_summary_is_extended_and_a_long_one_condensed(endpoint, user):
    earlier = "The lexer is finished." + " Many details were covered." * 55
    user.say("Hello.", summary=earlier)
    user.say(PLAN, *FILLER, "Nearly there.", *FILLER)
    lexer = {"quote": "The lexer is finished", "point": "The lexer is finished"}
    endpoint.will_reply({"points": [lexer, POINT]})
    endpoint.will_reply({"points": [{"quote": "Step 3 went", "point": "Step 3 went through"}]})
    user.work()
    assert summary(user) == f"The lexer is finished. {SUMMARY} Step 3 went through."


def test_a_summary_that_the_caller_gave_meanwhile_stands(endpoint, user):
    user.say(PLAN, *FILLER)
    endpoint.will_reply(lambda: user.say(summary="The caller's own.") and {"points": [POINT]})
    user.work()
    assert summary(user) == "The caller's own."


def test_turns_that_may_not_be_sent_or_that_yield_nothing_stay_due(endpoint, user):
    user.say("My asthma is back.", *FILLER)
    user.say(PLAN, *FILLER, thread="other")
    endpoint.will_reply({"points": []})
    user.work()
    user.work()
    assert len(endpoint.requests) == 1 and "asthma" not in endpoint.sent
    assert user.say("Well.")["summary_due"] and user.say("Well.", thread="other")["summary_due"]
