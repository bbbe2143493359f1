import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepwell.domain import MAX_CONTENT, InvalidInput
from keepwell.language.entities import SAME_AS, entity, extract, parse_relation, query_keys


def edge(relation):
    return f"{relation.subject.key} | {relation.predicate} | {relation.object.key}"


def edges(text, speaker=None):
    return {edge(relation) for relation in extract(text, speaker).relations}


def types(text):
    return {found.key: found.type for found in extract(text).entities}


@pytest.mark.parametrize(
    "text",
    [
        "Sara is my sister",
        "My sister Sara is visiting",
        "my sister's name is Sara",
        "The user's sister is Sara.",
        "User's older sister, Sara, is a keen runner",
        "I had lunch with Sara, my sister.",
        "I have a sister named Sara",
        "Has a sister called Sara",
        "Does my sister Sara like jazz?",
    ],
)
def test_every_way_to_name_a_sister_gives_one_alias(text):
    assert edges(text) == {f"sara | {SAME_AS} | user's sister"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Sara works for Acme Inc.", "sara | works at | acme"),
        ("Sara is employed by Acme", "sara | works at | acme"),
        ("Sara has just joined Acme, Inc. as a designer", "sara | works at | acme"),
        ("Acme employs Sara", "sara | works at | acme"),
        ("Sara is a data analyst at Acme", "sara | works at | acme"),
        ("Sara used to work at Acme", "sara | worked at | acme"),
        ("sara works at acme", "sara | works at | acme"),
        ("Wei left Initech and joined Acme", "wei | works at | acme"),
        ("Ravi, our new SRE, is based in Pune", "ravi | is based in | pune"),
        ("Paula studies medicine at Yale", "paula | studies at | yale"),
        ("Grandma Rose turns 90", "rose | is | user's grandmother"),
        ("Lives in Amman", "user | lives in | amman"),
        ("I moved from Amman to Dubai", "user | lives in | dubai"),
        ("My mum lives in São Paulo", "user's mother | lives in | sao paulo"),
        ("Sara's manager works at Bank of America", "sara's manager | works at | bank of america"),
        ("Łukasz works at Škoda", "łukasz | works at | skoda"),
        ("Мария lives in Москва", "мария | lives in | москва"),
        ("محمد works at Careem", "محمد | works at | careem"),
        ("प्रिया works at Infosys", "प्रिया | works at | infosys"),
        ("Dr. Anna van der Berg teaches at Yale", "anna van der berg | teaches at | yale"),
        ("Robert, known as Bob", "robert | is | bob"),
        ("My name is Noor", "noor | is | user"),
        ("the billing service depends on Redis", "billing service | depends on | redis"),
        ("auth-api is owned by Priya", "priya | owns | auth-api"),
        ("`parse_args` is defined in src/cli.py", "parse_args | is defined in | src/cli.py"),
        ("PAY-12 is blocked by PAY-9", "pay-9 | blocks | pay-12"),
        ("I report to Dana", "user | reports to | dana; dana | is | user's manager"),
        ("Sara and Tom work at Acme", "sara | works at | acme; tom | works at | acme"),
        ("Tom works at Acme and lives in Oslo", "tom | works at | acme; tom | lives in | oslo"),
        ("Tom lives in Oslo and Ana lives in Rome", "tom | lives in | oslo; ana | lives in | rome"),
        ("Ana is my boss. She lives in Rome", "ana | is | user's manager; ana | lives in | rome"),
        ("My son Leo lives in Rome", "leo | is | user's son; leo | lives in | rome"),
        (
            "I'm allergic to peanuts and shellfish",
            "user | is allergic to | peanuts; user | is allergic to | shellfish",
        ),
    ],
)
def test_a_statement_gives_normalised_edges(text, expected):
    assert edges(text) == set(expected.split("; "))


@pytest.mark.parametrize(
    "text",
    [
        "Sara doesn't work at Acme",
        "Sara no longer works at Acme",
        "Sara is not my sister",
        "Sara wants to work at Acme",
        "Sara might join Acme",
        "If Sara works at Acme, we get a discount",
        "Sara works at Acme?",
        "Does Sara work at Acme",
        "I don't think Sara works at Acme",
        "Neither Sara nor Tom works at Acme",
        "Sara doesn't live in Rome and work at Acme",
        "A friend of Sara works at Acme",
        "Sara is a former engineer at Acme",
        "Tom uses Sara's laptop",
        "Sara called Tom",
        "Sara manages the Dublin office",
    ],
)
def test_what_is_not_asserted_gives_no_edge(text):
    assert edges(text) == set()


def test_entities_have_types():
    assert types("Sara works at Acme and lives in Oslo. See docs/api.md and MAX_RETRIES.") == {
        "sara": "person",
        "acme": "organisation",
        "oslo": "place",
        "docs/api.md": "file",
        "max_retries": "identifier",
    }


@pytest.mark.parametrize(
    "text",
    [
        "Coffee is great. Running helps. Remember the milk on Tuesday.",
        "Refactor the parser. NEVER skip it, e.g. in March.",
        "Authentication is slow and/or broken",
        "The user table has 3.5 million rows",
        "```\nSara works at Acme\n```",
        "هذا نص عربي بلا أسماء",
    ],
)
def test_ordinary_words_are_not_names(text):
    assert types(text) == {}


def test_a_speaker_takes_the_place_of_i():
    assert edges("I work at Acme. Tom is my brother.", speaker="Ana") == {
        "ana | works at | acme",
        "tom | is | ana's brother",
    }


@pytest.mark.parametrize(
    ("key", "names"),
    [
        ("user", ["I", "me", "the user", "User"]),
        ("user's sister", ["my sister", "the user's sister", "user’s sister", "My big sis"]),
        ("sara's manager", ["Sara's manager", "sara's boss"]),
        ("acme", ["Acme Inc.", "acme", " ACME, Ltd "]),
        ("jose", ["José", "Jose\u0301"]),
        ("billing service", ["the billing service", "our Billing Service"]),
    ],
)
def test_spellings_of_one_entity_share_a_key(key, names):
    assert {entity(name).key for name in names} == {key}


def test_every_way_to_state_a_role_gives_the_extracted_edge():
    stated = ["Sara | sister of | user", "user | has sister | Sara", "Sara | is | my sister"]
    assert {parse_relation(text) for text in stated} == set(extract("Sara is my sister").relations)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Sara | works_at | Acme", "sara | works at | acme"),
        ("acme|EMPLOYS|sara", "sara | works at | acme"),
        ("Sara | Plays_Chess_With | Tom", "sara | plays chess with | tom"),
        ("Sara | is | engineer", "sara | is a | engineer"),
        ("user | is | vegan", "user | is a | vegan"),
    ],
)
def test_a_stated_relation_is_normalised(text, expected):
    assert edge(parse_relation(text)) == expected


@pytest.mark.parametrize("text", ["", "Sara works at Acme", "Sara | | Acme", "a | b | c | d"])
def test_a_malformed_relation_is_refused_with_an_example(text):
    with pytest.raises(InvalidInput, match=r"Sara \| works at \| Acme"):
        parse_relation(text)


@pytest.mark.parametrize(
    ("query", "key"),
    [
        ("where does my sister work?", "user's sister"),
        ("when is my mum's birthday", "user's mother"),
        ("how old are my kids", "user's daughter"),
        ("who is sara's boss", "sara's manager"),
        ("what does sara khan do", "sara khan"),
        ("who owns the auth api", "auth-api"),
        ("what is in `src/cli.py`?", "src/cli.py"),
        ("who works at Acme Inc.?", "acme"),
    ],
)
def test_a_query_offers_the_keys_it_may_name(query, key):
    keys = query_keys(query)
    assert key in keys
    assert keys == sorted(keys, key=len, reverse=True)


def test_a_query_never_offers_the_user_alone():
    assert "user" not in query_keys("what do I know about the user and me?")


def test_output_is_bounded():
    text = " ".join(f"Name{n} works at Firm{n}." for n in range(9000))[:MAX_CONTENT]
    found = extract(text)
    assert len(found.entities) == len(query_keys(text)) == 64
    assert 0 < len(found.relations) <= 64


PIECES = """I my our her she the user 's sister boss Sara Acme Inc. Dr. is works at of and , . ( ) ?
` @ & named allergic to service a.py _ - | 李 \u0301 has a"""


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(PIECES.split()), max_size=12).map(" ".join))
def test_any_text_gives_edges_between_its_own_entities(text):
    found = extract(text, speaker=text)
    assert all(known.key for known in found.entities)
    assert all({r.subject, r.object} <= set(found.entities) for r in found.relations)
    assert all(query_keys(text))
