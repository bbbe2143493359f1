import pytest

from keepwell.domain import MAX_CONTENT
from keepwell.language.kinds import infer_kind, is_personal

KINDS = {
    "identity": [
        "My name is Noor",
        "The user's name is Émile Durand",
        "User is allergic to penicillin",
        "I'm allergic to shellfish, found out yesterday",
        "Sara is allergic to peanuts",
        "Lives in Amman",
        "I just moved to Dubai",
        "I work at Google",
        "The user is a senior backend engineer",
        "Sara is my sister",
        "I’m vegetarian",
        "I don't eat pork",
        "I'm off sick today. I have asthma.",
    ],
    "preference": [
        "Prefers tabs over spaces",
        "The user likes short answers",
        "We prefer small pull requests",
        "User's favourite editor is Helix",
        "I can't stand coriander",
        "My sister loves jazz",
    ],
    "state": [
        "I'm debugging the login flow right now",
        "Currently working on the export feature",
        "The user is in Lisbon this week",
        "Staging is down",
        "I have a cold",
        "We're waiting on the security review",
    ],
    "episode": [
        "Yesterday we fixed the outage",
        "I went to a pottery class last Tuesday",
        "Met Priya for lunch",
        "The deploy failed on 2026-03-02",
    ],
    "procedure": [
        "Never use emoji in commit messages",
        "To deploy, run make release",
        "How to rotate the keys: ask ops, then restart",
        "Release:\n1. bump the version\n2. tag it\n3. push",
        "Run the migrations before starting the server",
    ],
    "fact": [
        "I'm sick with Crohn's disease",
        "We switched to pnpm",
        "We switched to pnpm yesterday",
        "We currently use Postgres 16",
        "The API is rate limited to 100 requests a minute",
        "When staging is down, the smoke tests are skipped",
        "The backup is running every night",
        "Failed jobs are retried three times",
        "Debugging needs the VPN",
        "The config looks like YAML",
        "Our customer is allergic to downtime",
        "I'm switching to Linux this week",
        "",
    ],
}
PERSONAL = [
    "My name is Noor",
    "my name is noor",
    "Call me Bob",
    "I'm Priya and I'm a backend developer",
    "User's pronouns are they/them",
    "The user lives in Zürich",
    "Lives in Amman",
    "I just moved to Dubai",
    "I speak Arabic and French",
    "My wife Sara works at Google",
    "My daughter is allergic to sesame",
    "The user has two kids",
    "I have a dog",
    "Allergic to peanuts",
    "I'm allergic to peanuts; always check menus for me",
    "I have a severe nut allergy. I carry an EpiPen.",
    "Remember that I'm vegan",
    "The user is no longer vegetarian",
    "User has type 1 diabetes",
    "I take 50 mg of sertraline",
    "I'm colour-blind, so avoid red and green in charts",
    "Uses a screen reader",
    "My birthday is 3 March",
]
NOT_PERSONAL = [
    "my branch name is x",
    "the parent class holds the lock",
    "My child process hangs on exit",
    "My sister company handles payroll",
    "our customer is allergic to downtime",
    "I'm allergic to ORMs",
    "Dana is allergic to peanuts",
    "The user's name is stored in lower case",
    "The user is redirected after checkout",
    "The user is disabled after five wrong attempts",
    "Lives in src/app/config.py",
    "Lives in Redis",
    "Name: Falcon",
    "Timezone is UTC",
    "I moved to Postgres",
    "I'm fluent in Rust",
    "Vegan options are listed first on the menu page",
    "My name is Noor. The Falcon bid is 2.4 million.",
    "I'm vegan and the Falcon bid is 2.4 million",
    "The rollout slips a week because my wife is in hospital",
    "My wife says the pricing page is confusing. " + "The funnel loses half at checkout. " * 20,
    "Prefers tabs",
    "",
]


@pytest.mark.parametrize(("kind", "text"), [(k, t) for k, texts in KINDS.items() for t in texts])
def test_the_kind_follows_from_the_wording(kind, text):
    assert infer_kind(text) == kind


@pytest.mark.parametrize("text", PERSONAL)
def test_who_the_person_is_counts_as_personal(text):
    assert is_personal(text)


@pytest.mark.parametrize("text", NOT_PERSONAL)
def test_anything_that_may_belong_to_the_project_is_not_personal(text):
    assert not is_personal(text)


@pytest.mark.parametrize("unit", ["a", " ", "my ", "is in ", "\n", "1. ", "today "])
def test_the_longest_memory_gets_an_answer(unit):
    text = (unit * MAX_CONTENT)[:MAX_CONTENT]
    assert infer_kind(text) != "insight"
    assert not is_personal(text)
