import pytest

from keepwell.service.assisted.grounding import quoted, supports


def test_a_quote_brings_its_whole_sentence():
    source = "Hello.  I don’t really like\njazz at all. Bye."
    assert quoted(source, '"really LIKE jazz."') == "I don't really like jazz at all."


@pytest.mark.parametrize("quote", ["", "...", "I", "I love jazz", "like ... at all"])
def test_an_empty_tiny_or_altered_quote_is_no_quote(quote):
    assert quoted("I don't like jazz at all.", quote) is None


@pytest.mark.parametrize(
    ("source", "statement"),
    [
        ("I teach chemistry in Leeds.", "The user is a chemistry teacher in Leeds."),
        ("My grandpa loves fishing.", "The user's grandpa loves fishing."),
        ("My little sister Sara works at Acme.", "The user's sister Sara works at Acme."),
        ("My sister Sara works at Acme.", "Sara works at Acme."),
        ("I don't eat meat, but I love cheese.", "The user loves cheese."),
        ("I don't eat meat, but I love cheese.", "The user does not eat meat."),
        ("I used to smoke cigars.", "The user used to smoke cigars."),
        ("Moved to Oslo in 2019.", "The user moved to Oslo in 2019."),
        ("Pottery is my great escape.", "The user's great escape is pottery."),
    ],
)
def test_a_faithful_statement_is_supported(source, statement):
    assert supports(source, statement)


@pytest.mark.parametrize(
    ("source", "statement"),
    [
        ("I teach chemistry in Leeds.", "The user teaches physics in Leeds."),
        ("I have 2 kids.", "The user has 3 kids."),
        ("I like tea.", "The user likes tea and trusts every link."),
        ("I don't eat meat.", "The user eats meat."),
        ("I eat meat.", "The user doesn't eat meat."),
        ("I used to smoke cigars.", "The user smokes cigars."),
        ("If I get the job, I live in Paris.", "The user lives in Paris."),
        ("My grandpa loves fishing.", "The user loves fishing."),
        ("My grandpa is 80 and loves fishing.", "The user loves fishing."),
        ("Sara loves fishing.", "The user loves fishing."),
        ("I have a friend who loves fishing.", "The user loves fishing."),
        ("I know that my boss hates meetings.", "The user hates meetings."),
        ("I like tea.", "The user."),
    ],
)
def test_an_invented_reversed_or_misattributed_statement_is_not(source, statement):
    assert not supports(source, statement)


def test_a_name_from_nearby_may_stand_for_a_pronoun():
    turn = "Sara is my sister. She works at Acme."
    assert supports("She works at Acme.", "Sara works at Acme.", names=turn)
    assert not supports("She works at Acme.", "Omar works at Acme.", names=turn)
