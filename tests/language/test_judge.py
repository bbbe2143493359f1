"""The guards, which hold however sure the model is."""

from dataclasses import replace

import pytest

from keepwell.domain import CONSTRAINT
from keepwell.language.classifier import FOREIGN, SEVERAL
from keepwell.language.judge import Case, ContradictionPolicy, Statement, decide

OLD, NEW = (Statement(f"The shed is {colour}", "fact", "user") for colour in ("green", "red"))
SURE = {"relation:replaces": 1, "relation:changes": 0, "relation:repeats": 0}
UNMOVED = dict.fromkeys(SURE, 0)
DEFAULT = ContradictionPolicy()


def verdict(new, old, chances, cosine, policy):
    return decide([Case(new, old, chances, cosine)], policy)[0]


def test_a_statement_that_plainly_outdates_one_note_leaves_a_distant_rival_alone():
    fence = Case(
        NEW, replace(OLD, text="The fence is green"), SURE | {"relation:replaces": 0.9}, 0.4
    )
    assert decide([fence], DEFAULT) == ["conflicts"]
    assert decide([Case(NEW, OLD, SURE, 0.9), fence], DEFAULT) == ["supersedes", "compatible"]


def test_a_sure_model_retires_and_a_doubtful_one_reports():
    shares = [SURE, UNMOVED | {"relation:replaces": 0.4, "relation:changes": 0.5}, UNMOVED]
    found = [verdict(NEW, OLD, chances, 0.5, DEFAULT) for chances in shares]
    assert found == ["supersedes", "conflicts", "compatible"]


@pytest.mark.parametrize(
    ("new", "old", "policy"),
    [
        (NEW, replace(OLD, kind="episode"), DEFAULT),
        (NEW, replace(OLD, text="The shed is green. Its key is blue."), DEFAULT),
        *(
            (NEW, replace(OLD, labels=frozenset({label})), DEFAULT)
            for label in (CONSTRAINT, SEVERAL, FOREIGN)
        ),
        (replace(NEW, labels=frozenset({FOREIGN})), OLD, DEFAULT),
        (replace(NEW, text="Job 2 runs nightly"), replace(OLD, text="Job 1 runs nightly"), DEFAULT),
        (
            replace(NEW, text="Always start class names with x", kind="procedure"),
            replace(OLD, text="Always start method names with y", kind="procedure"),
            DEFAULT,
        ),
        (replace(NEW, source="external"), OLD, DEFAULT),
        (NEW, OLD, ContradictionPolicy(automatic=False)),
    ],
)
def test_a_guard_turns_retiring_into_a_conflict(new, old, policy):
    assert verdict(new, old, SURE, 0.5, policy) == "conflicts"


def test_a_command_counts_as_one_word_of_a_rule():
    old, new = (
        Statement(f"Run the tests with `{command}`.", "procedure", "user")
        for command in ("tox -e unit", "make check")
    )
    assert verdict(new, old, SURE, 0.7, DEFAULT) == "supersedes"


def test_another_sign_is_a_conflict_whatever_the_model_thinks():
    old, new = (replace(OLD, text=f"The freezer is at {value}") for value in ("18", "-18"))
    assert verdict(new, old, UNMOVED, 0.5, DEFAULT) == "conflicts"


@pytest.mark.parametrize(
    ("new", "expected"),
    [("Bay 4 is assigned to Kim", "supersedes"), ("Bay 5 is assigned to Kim", "compatible")],
)
def test_a_policy_names_predicates_that_hold_one_value(new, expected):
    policy = ContradictionPolicy(single_valued=["is assigned to"])
    old = replace(OLD, text="Bay 4 is assigned to Lou")
    assert verdict(replace(NEW, text=new), old, UNMOVED, 0.5, policy) == expected


def test_of_two_rules_like_a_new_one_only_the_nearer_is_retired():
    new, *olds = (Statement(f"Indent with {n} spaces", "procedure", "user") for n in (8, 4, 2))
    cases = [Case(new, old, SURE, cosine) for old, cosine in zip(olds, (0.91, 0.9), strict=True)]
    assert decide(cases[1:], DEFAULT) == ["supersedes"]
    assert decide(cases, DEFAULT) == ["supersedes", "conflicts"]
