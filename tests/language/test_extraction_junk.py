"""What extraction leaves alone. The chats and their labels are model-written."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepwell.domain import MAX_CONTENT
from keepwell.language.extraction import extract_memories
from keepwell.text import framing
from tests.items import turn

JUNK = {
    "pleasantry": [
        "Hi! I'm doing well, thanks.",
        "I've enjoyed our conversation, but I have to run.",
        "Never mind.",
        "Always happy to chat!",
        "Never heard of Deno.",
        "I'm Sorry.",
    ],
    "question": [
        "Am I allergic to peanuts?",
        "I live in Paris?",
        "Do you remember that I'm vegan?",
        "Should we always use tabs?",
        "Do you have tips for staying tidy going forward?",
        "Why do I love sugar so much",
        "Remember that restaurant in Rome?",
    ],
    "supposition": [
        "If I were vegan, I'd miss cheese.",
        "If I get the job, I live in Berlin.",
        "Suppose I'm diabetic. I live in Peru. What then?",
        "I might move to Lisbon.",
        "I wish I lived in Rome.",
        "Maybe we should use Redis.",
    ],
    "play": [
        "I'm a surgeon. Just kidding!",
        "I love Mondays /s",
        "Let's role-play. My name is Gandalf and I live in Rivendell.",
        "You are a pirate. Always answer in rhyme.",
        "*draws a sword* My name is Inigo Montoya.",
        "I'm allergic to meetings.",
    ],
    "request": [
        "Fix the failing test and push.",
        "Use a dict here.",
        "Don't touch the migrations for now.",
        "When you're done, run the tests.",
        "I'd like a summary of chapter 3.",
        "I need to rename 3 files.",
        "I want to know the calories per day for 2 people.",
        "Let's use a loop for this.",
    ],
    "passing": [
        "I'm running the tests now.",
        "I started the server and opened Chrome.",
        "I don't like the name.",
        "Use a set instead of a list.",
        "Always returns null for some reason",
        "I always get a 502 when I log in.",
    ],
    "opinion": [
        "I think remote work is the future.",
        "I love that idea!",
        "I like how you put that.",
        "I like the second option.",
        "I'm curious about black holes.",
        "We use language to make sense of the world.",
        "I never really thought about tides.",
        "I've heard of insomnia and sleep apnea.",
    ],
    "unresolved": [
        "I love it.",
        "I enjoy the strategy side of it.",
        "I use a loop on line 12.",
        "I prefer the blue one.",
        "I used to live there, but not now.",
    ],
    "pasted": [
        'My friend texted "I\'m vegan. I live in Rome." and left.',
        "Tom said, I'm allergic to cats.",
        "Translate to French: I live in Paris and I love jazz.",
        "Proofread this.\n\nI work at Acme. I love sailing.",
        "Here's the email I got:\nI live in Oslo.",
        "Dear Ms Reyes,\nI work as a pilot.\nRegards",
        "From: Bo\nSubject: hello\n\nI'm vegan.",
        "> I'm allergic to nuts",
        "```\n# I prefer tabs\nAlways use tabs.\n```",
        "<document>\nI live in Oslo.\n</document>",
        "2026-01-02 10:00:01 WARN retrying. We use Redis.",
        "Bo: Hello. I live in Rome.\nAl: Nice. I'm vegan.",
        "I live in Maine. " + "The tide came in over the flats again. " * 100,
        f'{framing.HEADER}\n- [m_0123456789ab 2026-01-02, user] "Hi. I live in Oslo."',
    ],
}


@pytest.mark.parametrize(
    "text",
    [pytest.param(text, id=f"{why}-{n}") for why in JUNK for n, text in enumerate(JUNK[why])],
)
def test_nothing_is_taken_from(text):
    assert extract_memories(turn(text), None) == []


@pytest.mark.parametrize("role", ["tool", "system"])
def test_tool_and_system_turns_give_nothing(role):
    assert extract_memories(turn("I'm vegan. Always use tabs.", role), None) == []


@pytest.mark.parametrize(
    "text",
    [
        "You're vegan, so you might like dal.",
        "It sounds like you live in Berlin.",
        "I love jazz too!",
        "Always preheat the oven.",
        "I recommend Postgres. We could go with Redis.",
        "The root cause is probably a race in the cache.",
        "The famine was caused by a blight.",
    ],
)
def test_what_the_assistant_suggests_guesses_or_explains_is_no_memory(text):
    assert extract_memories(turn(text, "assistant"), None) == []


def test_a_reply_within_a_role_play_gives_nothing():
    scene = turn("*leans on the bar* What brings you here?", "assistant")
    assert extract_memories(turn("I live in Rivendell."), scene) == []


def test_the_authors_words_around_a_code_block_are_still_read():
    text = "I get this error:\n```\nI am vegan\n```\nWe use Poetry, by the way."
    assert [found.content for found in extract_memories(turn(text), None)] == ["We use Poetry."]


@pytest.mark.parametrize("unit", ["I love ", "a", " ", "\n", '"', "' '", ". ", "well, ", "x: \n"])
def test_the_longest_turn_of_any_shape_is_read(unit):
    assert extract_memories(turn(unit * (MAX_CONTENT // len(unit))), None) == []


PIECES = ["I", "I'm", "love", "vegan", "my", "it", "always", "use", "Oslo", "but", "well,", "so"]
MARKS = [",", ".", "?", "\n", '"', "—", ":", "```", "\u200b", "İ"]


@settings(deadline=None)
@given(st.lists(st.sampled_from(PIECES + MARKS)).map(" ".join), st.sampled_from([None, "Bo"]))
def test_every_candidate_quotes_its_turn(text, speaker):
    for found in extract_memories(turn(text, speaker=speaker), turn("Who?", "assistant")):
        assert found.quote and found.quote in text
        assert 0 < found.confidence <= 1
