"""What a later statement means for an earlier one."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from keepwell.domain import MAX_CONTENT, Kind, Source
from keepwell.language.contradiction import (
    ContradictionPolicy,
    Evidence,
    Statement,
    Verdict,
    judge,
    slots,
)

DEFAULT = ContradictionPolicy()
TUNING_PAIRS = Path(__file__).parents[2] / "benchmarks" / "pairs" / "tuning.jsonl"


def verdict(
    old: str,
    new: str,
    *,
    similarity: float | None = None,
    kinds: tuple[Kind, Kind] = ("fact", "fact"),
    sources: tuple[Source, Source] = ("user", "user"),
    policy: ContradictionPolicy = DEFAULT,
) -> Verdict:
    earlier, later = Statement(old, kinds[0], sources[0]), Statement(new, kinds[1], sources[1])
    return judge(later, earlier, Evidence(similarity), policy)


def pairs(table: str) -> pytest.MarkDecorator:
    rows = [row.strip().split(" | ") for row in table.strip().splitlines()]
    return pytest.mark.parametrize(("old", "new"), rows)


@pairs("""
    I live in Amman | I just moved to Dubai
    I live in Istanbul | Moving to Berlin next month
    I live in Istanbul | Moving to Berlin next month (2027-01)
    I live in Amman | I moved to Dubai yesterday (2026-12-24)
    The user lives in Amman | User's city is Dubai
    Lives in Amman | City: Dubai
    i live in amman | i moved to dubai
    I work at Google | I started a new job at Stripe
    My manager is Priya | I report to Daniel
    Sara Khan lives in Rome | Sara moved to Oslo
    My sister Lena lives in Rome | Lena moved to Oslo
""")
def test_a_new_value_of_a_personal_attribute_supersedes_and_shares_a_slot(
    old: str, new: str
) -> None:
    assert verdict(old, new) == "supersedes"
    assert slots(old, DEFAULT) & slots(new, DEFAULT)


@pairs("""
    I am allergic to penicillin | I am not allergic to penicillin
    Allergic to penicillin | Not allergic to penicillin
    I don’t drink coffee | I drink coffee
    I smoke | I quit smoking
    We use Redis for caching | We no longer use Redis
    I work at Acme | I quit my job at Acme
    I like olives | I hate olives
    Always rebase before merging | Never rebase before merging
    I own a Honda | I no longer own a car
    I use Wunderlist | I switched from Wunderlist to Todoist
    Use requests for HTTP calls | Use httpx instead of requests
    I'm vegetarian | I eat fish now
""")
def test_a_denial_an_ending_or_a_named_replacement_supersedes(old: str, new: str) -> None:
    assert verdict(old, new) == "supersedes"


@pairs("""
    The database port is 5432 | The database port is 6543
    The database runs on port 5432 | The database runs on port 6543
    The staging database is db-1 | The staging database is db-2
    The API rate limit is 100 requests a minute | We raised the rate limit to 500 requests a minute
    Standup is at 9:30 | Standup moved to 10am
    Prefers tabs | Prefers spaces
    The project uses yarn | We use pnpm
    Editor: Vim | Editor: Zed
    My favourite colour is green | My favorite color is burgundy
    Currently working on the parser | Currently working on the exporter
""")
def test_another_value_for_the_same_thing_supersedes(old: str, new: str) -> None:
    assert verdict(old, new) == "supersedes"


@pairs("""
    I have a dog | I have a cat
    I am allergic to peanuts | I am allergic to shellfish
    Hobby: chess | Hobby: pottery
    We support Python 3.12 | We support Python 3.13
    We use Postgres | We use Redis
    I work at Google | I also work at Stripe
    The staging database is db-1 | The production database is db-2
    The minimum length is 8 | The maximum length is now 64
    The team lead is Kofi | The project lead is Mei
    For Go I use tabs | For Python I use spaces
    I drink coffee | I don't drink coffee after 4pm
""")
def test_facts_that_can_both_hold_are_compatible(old: str, new: str) -> None:
    assert verdict(old, new) == verdict(old, new, similarity=0.9) == "compatible"


@pairs("""
    I live in Berlin | I live in Kreuzberg, Berlin
    I live in Berlin | The user is based in Berlin
    Standup is at 3pm | Standup is at 15:00
    We use Postgres | We use PostgreSQL
    Prefers short answers | Prefers concise answers
    The budget is 40k | The budget is 40,000
    I switched from Vim to Zed | I switched from Vim to Zed
""")
def test_paraphrases_and_refinements_are_compatible(old: str, new: str) -> None:
    assert verdict(old, new) == "compatible"


@pytest.mark.parametrize(
    "new",
    [
        "My sister moved to Paris",
        "Sara just moved to Paris",
        "My sister's husband lives in Paris",
        "I used to live in Paris",
        "I lived in Paris",
        "I grew up in Paris",
        "I might move to Paris",
        "I want to move to Paris",
        "I'm thinking of moving to Paris",
        "If I get the job I will move to Paris",
        "Should I move to Paris?",
        "I'm not moving to Paris",
        "I'm in Paris this week",
        "I'm flying to Paris tomorrow",
        "I moved to Linux",
    ],
)
def test_other_people_history_wishes_and_trips_leave_a_home_alone(new: str) -> None:
    assert verdict("I live in Berlin", new) == "compatible"
    assert verdict("I live in Berlin", new, similarity=0.7) != "supersedes"


@pairs("""
    I live in Berlin | I moved to Paris in 2009
    I live in Berlin | I'm moving to Paris for two months
    I live in Berlin | I live in Germany
    I live in Berlin | I live in Kreuzberg
    My friend lives in Rome | My friend lives in Oslo
    She lives in Rome | She moved to Oslo
    I swim on Mondays | I swim on Fridays
    Ana is a doctor | Ana quit
    I use Google Docs | I dropped Google
    I prefer tabs | The project uses spaces
""")
def test_a_doubtful_update_is_only_reported(old: str, new: str) -> None:
    assert verdict(old, new) == "conflicts"


@pairs("""
    I live in Berlin and work at Acme | I moved to Paris
    I live in Berlin. I have two cats. | I moved to Paris
    I like tea and coffee | I no longer like coffee
    I am a junior analyst at Acme | I was promoted to senior analyst
""")
def test_a_memory_of_several_facts_is_not_retired_for_one(old: str, new: str) -> None:
    assert verdict(old, new) == "conflicts"


def test_a_memory_of_several_facts_is_retired_when_none_is_lost() -> None:
    old = "I live in Berlin and work at Acme"
    assert verdict(old, "I live in Paris and work at Acme") == "supersedes"


@pytest.mark.parametrize("noun", ["name", "wife"])
def test_a_name_or_a_family_tie_needs_an_explicit_correction(noun: str) -> None:
    assert verdict(f"My {noun} is Ana", f"My {noun} is Anya") == "conflicts"
    assert verdict(f"My {noun} is Ana", f"Actually, my {noun} is Anya") == "supersedes"


def test_an_episode_may_supersede_a_fact_but_not_an_episode() -> None:
    assert verdict("I live in Amman", "I moved to Dubai", kinds=("fact", "episode")) == "supersedes"
    both: tuple[Kind, Kind] = ("episode", "episode")
    assert verdict("I moved to Amman", "I moved to Dubai", kinds=both) == "conflicts"


@pytest.mark.parametrize("source", ["user", "assistant"])
def test_an_external_statement_never_retires_a_trusted_one(source: Source) -> None:
    old, new = "I live in Amman", "I moved to Dubai"
    assert verdict(old, new, sources=(source, "external")) == "conflicts"
    assert verdict(old, new, sources=("external", source)) == "supersedes"


@pytest.mark.parametrize(
    "template",
    [
        "Note {n}: check the backups",
        "Note number {n} about coffee",
        "Memory {n}",
        "This is note {n}",
        "Fact {n} from writer {m}",
        "Writer {m} stored fact {n}",
        "Ticket PAY-{n} is assigned to {name}",
        "Ticket {n} is due on March {m}",
        "ERR_CONN_{n} means that the pool has {m} connections left",
        "The fix for error {n} is to restart worker {m}",
        "Service svc-{n} listens on port 80{m}",
        "Customer {n} now prefers email",
        "Order {n} was moved to shelf {m}",
        "The user likes item {n}",
        "{name} lives in room {n}",
        "{name}'s extension is {n}",
        "Caroline: I went to session {n} yesterday",
        "Caroline: Thanks, {name}!",
    ],
)
def test_templated_notes_never_retire_each_other(template: str) -> None:
    names = ["Ana", "Ben", "Chidi", "Dana"]
    notes = [template.format(n=n + 10, m=n + 1, name=name) for n, name in enumerate(names)]
    verdicts = {verdict(old, new, similarity=0.95) for old in notes for new in notes}
    assert "supersedes" not in verdicts


def test_similarity_reports_a_change_that_no_rule_can_place_but_never_retires() -> None:
    old, new = "I take the train to the office", "I cycle these days"
    assert verdict(old, new, similarity=0.1) == "compatible"
    assert verdict(old, new, similarity=0.99) == "conflicts"


@pairs("""
    Sprint length: 3 weeks | Sprints last two weeks
    The Pro plan costs $12 a month | Pro is priced at $15 per month
    My phone is a Pixel 6 | I upgraded to an iPhone 15
    Pagination is offset-based | We switched to cursor-based pagination
    Tests use a mocked database | Tests now run against a real database
    Code reviews are done by Sven | Amara does the code reviews from now on
    Our designer is Yuki | Yuki left the company
    The release is planned for Q2 | The release has been delayed until Q4
    I jog before work | I jog after work now
""")
def test_an_update_built_unlike_the_fact_supersedes(old: str, new: str) -> None:
    assert verdict(old, new) == "supersedes"


@pairs("""
    The build takes 10 minutes | The build runs every 30 minutes
    Password minimum is 8 characters | Passwords can be up to 64 characters
    My target weight is 70 kg | I weigh 78 kg now
    Minimum test coverage is 70% | Test coverage rose to 85%
    The baby naps at 1pm | The baby eats at 3pm now
    I can read Greek | I can read Hebrew now
    We ship to Mexico | We now ship to Canada
    I drink three coffees a day | I stopped drinking coffee after 3pm
    The tech lead is Joanna | Victor has been appointed product lead
""")
def test_a_like_value_that_answers_another_question_retires_nothing(old: str, new: str) -> None:
    assert verdict(old, new, similarity=0.99) != "supersedes"


def test_rival_values_are_reported_without_a_word_of_change() -> None:
    old, new = "Analytics are handled by Fathom", "Decision: go with Umami for analytics"
    assert verdict(old, new, similarity=0.4) == "conflicts"
    assert verdict(old, new, similarity=0.1) == "compatible"


def test_two_stories_on_one_theme_are_no_conflict() -> None:
    old = "Mira signed up for a pottery class in town and finds it a calming way to end the week"
    new = "Mira made a large black and white bowl in her pottery class for a close friend"
    assert verdict(old, new, similarity=0.75) == "compatible"


def test_a_move_to_an_unknown_name_on_another_topic_leaves_a_home_alone() -> None:
    assert verdict("I live in Berlin", "I moved to Annecy", similarity=0.5) == "supersedes"
    assert verdict("I live in Berlin", "I moved to Todoist", similarity=0.2) != "supersedes"


def test_a_policy_can_turn_supersession_into_a_report() -> None:
    manual = ContradictionPolicy(automatic=False)
    assert verdict("I live in Amman", "I moved to Dubai", policy=manual) == "conflicts"


def test_a_policy_can_name_further_single_valued_attributes() -> None:
    policy = ContradictionPolicy(single_valued=("is sponsored by",))
    old, new = "The meetup is sponsored by Acme", "The meetup is sponsored by Globex"
    assert verdict(old, new) == "conflicts"
    assert verdict(old, new, policy=policy) == "supersedes"
    assert slots(old, policy) & slots(new, policy)


def test_an_unknown_policy_key_is_an_error() -> None:
    with pytest.raises(ValidationError, match="automatc"):
        ContradictionPolicy.model_validate({"automatc": False})


def test_slots_keep_people_and_attributes_apart() -> None:
    texts = ["I live in Rome", "My sister lives in Rome", "I work at Acme", "We use pnpm"]
    found = [slots(text, DEFAULT) for text in texts]
    assert all(found)
    assert len(frozenset().union(*found)) == sum(map(len, found))
    assert not slots("I have a dog", DEFAULT)


def test_a_document_neither_retires_nor_is_retired() -> None:
    document = ("I just moved to Dubai. " * MAX_CONTENT)[:MAX_CONTENT]
    assert verdict("I live in Amman", document) == "compatible"
    assert verdict(document, "I just moved to Amman") == "compatible"
    assert not slots(document, DEFAULT)


def test_the_tuning_pairs_meet_the_targets_without_a_model() -> None:
    found: dict[str, list[Verdict]] = {"update": [], "compatible": []}
    for line in TUNING_PAIRS.read_text(encoding="utf-8").splitlines():
        pair = json.loads(line)
        found[pair["label"]].append(verdict(pair["old"], pair["new"]))
    updates, compatible = found["update"], found["compatible"]
    assert updates.count("supersedes") >= 0.7 * len(updates)
    assert updates.count("compatible") <= 0.1 * len(updates)
    assert compatible.count("supersedes") <= 0.01 * len(compatible)
    assert compatible.count("conflicts") <= 0.25 * len(compatible)


PIECES = """
    I|we|my|the|user|Ana|'s|is|was|not|now|moved|made|replaced|stopped|using|left|to|from|with|for
    |and|instead of|Rome|5|kg|$|9:30|public|new|next|month|:|,|.|?|(|)|`x`|数据库|٣|²
"""
SALAD = st.lists(st.sampled_from([p.strip() for p in PIECES.split("|")]), max_size=10).map(" ".join)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(SALAD | st.text(max_size=40), SALAD)
def test_any_text_gets_a_verdict_and_none_contradicts_itself(one: str, other: str) -> None:
    assert verdict(one, other, sources=("user", "external")) != "supersedes"
    assert verdict(one, one) == "compatible"
    assert all(isinstance(slot, str) for slot in slots(one, DEFAULT))
