import pytest

from keepwell.retrieval.query import needs_memory


@pytest.mark.parametrize("query", ["thanks", "Thanks!", "ok, go ahead", "Nice!", "Good morning"])
def test_small_talk_needs_no_memory(query):
    assert not needs_memory(query)


@pytest.mark.parametrize("query", ["Go", "Have I been to Nice?", "what sounds good?", "my dog"])
def test_a_name_or_a_question_does(query):
    assert needs_memory(query)
