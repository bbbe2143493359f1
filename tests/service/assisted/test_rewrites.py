import pytest

from keepwell.service import assisted
from keepwell.service.caller import access_for
from tests.service.assisted.endpoint import Raw

ANSWER = {"rewrites": ["Where do I live?", "home  city", "", "Home city"], "answer": "I am in Oslo"}


def rewrites(user, query):
    return assisted.rewrites(user.service, access_for(user.service, user.caller), query)


def test_rewrites_are_distinct_and_end_with_a_hypothetical_answer(endpoint, enable):
    endpoint.will_reply(ANSWER)
    assert rewrites(enable("rewrites"), "where do I live?") == ["home city", "I am in Oslo"]


def test_a_query_is_redacted_whatever_the_policy(endpoint, enable):
    user = enable("rewrites", redaction={"default": "allow"})
    rewrites(user, "who has card 4111 1111 1111 1111 <private>okapi</private>")
    assert "who has" in endpoint.sent
    assert "4111" not in endpoint.sent and "okapi" not in endpoint.sent


def test_nothing_is_sent_when_off_sensitive_or_paused(endpoint, enable):
    user = enable("rewrites")
    assert rewrites(enable("rewrites", llm={"enabled": False}), "my city") == []
    assert rewrites(enable("extraction"), "my city") == []
    assert rewrites(user, "my asthma medication") == []
    user.pause()
    assert rewrites(user, "my city") == []
    assert endpoint.requests == []


@pytest.mark.parametrize("reply", [Raw(429), "not JSON", None])
def test_any_failure_gives_no_rewrites(endpoint, enable, reply):
    endpoint.will_reply(reply or endpoint.hang)
    assert rewrites(enable("rewrites", llm={"recall_timeout": 0.2}), "my city") == []


def test_the_endpoint_is_told_when_to_stop_and_one_that_does_not_is_still_heard(endpoint, enable):
    endpoint.will_reply({"rewrites": ["one", "two", "three", "four"], "answer": "five"})
    assert rewrites(enable("rewrites"), "Any hobbies?") == ["one", "two", "three", "five"]
    schema = endpoint.requests[0].body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["rewrites"]["maxItems"] == 3
    assert schema["required"] == ["rewrites", "answer"]
