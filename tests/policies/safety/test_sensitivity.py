import pytest
from pydantic import ValidationError

from keepwell.domain import Refused
from keepwell.policies.safety.sensitivity import LABELS, SensitivityPolicy, sensitive_labels

DEFAULT = SensitivityPolicy()

EXAMPLES = {
    "health": [
        "I'm allergic to peanuts",
        "My daughter was diagnosed with something rare",
        "Takes 50 mg every morning",
        "User has severe anxiety",
        "I broke my left wrist",
        "I have dia\u200bbetes",
    ],
    "finance": ["My salary went up", "I make $90,000 a year", "I owe my brother €500", "My 401k"],
    "politics": ["I voted for Labour", "She is a lifelong Democrat", "Joined the Green Party"],
    "religion": ["I am Muslim", "We go to church on Sundays", "Fasts during Ramadan"],
    "sexuality": ["My brother is gay", "I'm non-binary"],
    "ethnicity": ["I'm Kurdish", "She is of Korean descent"],
    "legal": ["He was arrested in 2019", "We are getting divorced"],
    "immigration": ["My visa expires in May", "She applied for asylum"],
}


@pytest.mark.parametrize(
    ("label", "text"), [(label, text) for label, texts in EXAMPLES.items() for text in texts]
)
def test_a_private_matter_gets_its_label(label, text):
    assert sensitive_labels(text, DEFAULT) == (label,)


def test_every_label_has_examples():
    assert tuple(EXAMPLES) == LABELS


@pytest.mark.parametrize(
    "text",
    [
        "Add a health check endpoint",
        "Our health check times out",
        "git commit before lunch",
        "There is a race condition in the third-party broker",
        "Diagnose the flaky test and pay down our technical debt",
        "I'm conservative about upgrades",
        "The button is disabled",
        "Format with Black",
        "Christian reviews the pull requests",
        "The team voted for tabs",
        "Use dependency injection",
        "",
    ],
)
def test_working_vocabulary_is_not_sensitive(text):
    assert sensitive_labels(text, DEFAULT) == ()


def test_a_text_can_have_several_labels():
    assert sensitive_labels("My salary barely covers insulin", DEFAULT) == ("health", "finance")


def test_a_refusal_names_the_label_and_quotes_nothing():
    policy = SensitivityPolicy(labels={"health": "refuse"})
    with pytest.raises(Refused, match="health") as refusal:
        sensitive_labels("I have asthma", policy)
    assert "asthma" not in str(refusal.value)
    assert sensitive_labels("I am Muslim", policy) == ("religion",)


def test_one_label_can_be_kept_when_the_rest_are_refused():
    policy = SensitivityPolicy(default="refuse", labels={"health": "keep"})
    assert sensitive_labels("I have asthma", policy) == ("health",)
    with pytest.raises(Refused, match="religion"):
        sensitive_labels("I am Muslim", policy)


def test_an_unknown_label_is_an_error_that_names_it():
    with pytest.raises(ValidationError, match='"helth" is not a sensitive label'):
        SensitivityPolicy(labels={"helth": "refuse"})
