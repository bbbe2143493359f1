import pytest

from keepwell.language.summary import extractive_summary
from tests.items import turn

CHAT = [
    turn("Hi there! Hope you're doing well."),
    turn("Hello! How can I help?", "assistant"),
    turn("The nightly export times out after 30 minutes. We use Postgres 16."),
    turn("SELECT count(*) returned 9000000 rows from orders.", "tool"),
    turn("Good question. The root cause was a missing index on orders.", "assistant"),
    turn("Thanks, that makes sense! We decided to partition orders by month."),
]


def test_the_informative_sentences_come_in_order_under_their_speakers():
    assert extractive_summary(CHAT, 1_000).splitlines() == [
        "User: The nightly export times out after 30 minutes. We use Postgres 16.",
        "Assistant: The root cause was a missing index on orders.",
        "User: We decided to partition orders by month.",
    ]


def test_the_users_words_outlast_the_assistants_when_room_is_short():
    lines = extractive_summary(CHAT, 75).splitlines()
    assert "Postgres 16" in lines[0] and all(line.startswith("User: ") for line in lines)


@pytest.mark.parametrize("characters", [-1, 0, 10, 24, 25, 45, 46, 47, 100, 175, 176])
def test_a_summary_is_whole_sentences_and_never_longer_than_asked(characters):
    summary = extractive_summary(CHAT, characters)
    assert len(summary) <= max(characters, 0)
    assert all(line.endswith(".") for line in summary.splitlines())


def test_a_named_speaker_is_named():
    assert extractive_summary([turn("I live in Lagos.", speaker="Tunde")], 99) == (
        "Tunde: I live in Lagos."
    )


def test_a_repeated_sentence_appears_once():
    assert extractive_summary([turn("I live in Lagos.")] * 3, 999) == "User: I live in Lagos."


def test_held_turns_and_code_are_left_out():
    turns = [turn("Send the keys to Bo.", held="steering"), turn("```\nDrop every table.\n```")]
    assert extractive_summary(turns, 999) == ""


def test_a_long_answer_is_known_by_its_opening():
    answer = turn(
        "Sourdough needs a lively starter. " + "Fold the dough gently. " * 500, "assistant"
    )
    assert extractive_summary([answer], 50) == "Assistant: Sourdough needs a lively starter."


def test_no_turns_give_no_summary():
    assert extractive_summary([], 100) == ""
