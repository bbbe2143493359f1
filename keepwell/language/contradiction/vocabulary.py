"""Function words, the cues that say how a clause is meant, and nouns that matter to a judgement."""

from typing import Literal

from keepwell.language.contradiction.stems import stems, words

Cue = Literal[
    "change",  # says outright that something is different: "now", "switched", "actually"
    "onset",  # something began, perhaps beside what was there before: "started", "just"
    "addition",  # "also", "another"
    "negation",
    "passing",  # holds only sometimes or for a while: "this week", "occasionally"
    "unreal",  # wished, guessed, asked or heard
    "history",  # held at some earlier time
    "ability",  # says what someone can do, which is seldom one thing only
    "past",  # is said to be over, and so is no news: "used to", "previously"
    "dated",  # happened at a time that may be long ago
    "quoted",  # a line of somebody's dialogue
    "shared",  # gives a role that several people may hold: "Ana maintains the parser"
]

_BYGONE = "previously formerly originally former previous ex growing-up as-a-child back-then"
_CUES: dict[Cue, str] = {
    "change": """now nowadays lately anymore instead actually correction henceforth no-longer
        no-more from-now these-days from-now-on going-forward any-more any-longer after-all
        turns-out from-here-on
        scratch-that change-of-plans moving-forward""",
    "onset": """again just recently currently finally officially newly at-the-moment
        right-now""",
    "addition": """also too another additionally other as-well in-addition on-the-side alongside
        secondary additional extra side-job second-job second-home a-second""",
    "negation": "not never no no-longer no-more neither nor",
    "passing": """sometimes occasionally temporarily today tonight often rarely briefly this-time
        for-once this-week this-weekend this-morning this-afternoon this-evening on-vacation
        on-holiday at-times""",
    "unreal": """might maybe perhaps possibly probably could would someday whether supposedly
        apparently hopefully ideally unless one-day not-sure almost nearly""",
    "history": _BYGONE,
    "past": _BYGONE,
}
CUES: dict[str, frozenset[Cue]] = {
    word: frozenset(cue for cue, table in _CUES.items() if word in table.split())
    for word in words(" ".join(_CUES.values()))
}

# Runs of words that act as one, beside the cues above. Hyphens stand for spaces.
IDIOMS = {
    "instead-of": "instead-of",
    "rather-than": "instead-of",
    "in-place-of": "instead-of",
    "away-from": "from",
    "up-from": "instead-of",
    "down-from": "instead-of",
    "in-favor-of": "in-favor-of",
    "in-favour-of": "in-favor-of",
    "because-of": "because",
    "due-to": "because",
    "so-that": "because",
    "as-of": "since",
    "at-most": "maximum",
    "no-more-than": "maximum",
    "at-least": "minimum",
    "generally-available": "GA",
    "open-source": "public",
    "in-the-end": "actually",
    "up-until": "until",
    "out-of": "from",
    "a-lot": "really",
    "at-all": "really",
    "for-good": "really",
    "by-default": "default",
    "make-sure": "please",
    "in-charge-of": "leading",
    "responsible-for": "owning",
    "years-old": "years",
    "year-old": "years",
    "and-above": "minimum",
    "or-later": "minimum",
    "or-newer": "minimum",
    "or-higher": "minimum",
    "from-home": "remote",
    "in-the-office": "on-site",
    "from-the-office": "on-site",
    "by-hand": "manually",
    "on-call": "on-call",
}

FILLERS = words("""
    always usually generally typically normally mostly mainly primarily really very quite pretty
    still already ever please completely entirely fully totally strictly strongly definitely
    exclusively only even yet absolutely simply directly roughly approximately around exactly
    everywhere altogether permanently successfully ok okay well oh yes hey hi fyi btw so then there
    here much sorry
""")
ARTICLES = words("a an some any")
DEFINITES = words("the this that these those my our your his her their its all both")
PREPOSITIONS = words("""
    in on at to into onto from for with without by of as via per every each over under about
    after before during since until through within across between behind inside outside near
    against using when whenever while if where except than instead-of in-favor-of off like
""")
# What follows these says when or where a statement applies.
CONDITIONS = words("for when whenever while if where except during without")
# A clause with a verb of its own may follow these.
SUBORDINATORS = words("when whenever while if where that which who how what why after before until")
CONJUNCTIONS = words("and or & plus")

# Labels before a colon that say nothing about the subject.
PLAIN_LABELS = stems(
    "note fyi reminder decision preference fact rule important convention memory quick"
)
CHANGE_LABELS = stems("update correction change edit news")

# Subjects that stand for the work as a whole.
PROJECT_NOUNS = stems("project repo codebase app code system stack")
GROUP_NOUNS = stems("team company product")
# Words too general to tell one subject from another.
GENERAL_NOUNS = (
    PROJECT_NOUNS
    | GROUP_NOUNS
    | stems("""
    current new default main primary preferred usual regular thing one tool provider framework
    library platform service setting value user total whole entire own  choice pattern
    someone old
""")
)
# Nouns for the aspect of a thing that has a value. A change may name one that the fact didn't:
# "I pay 40 for internet", then "my internet bill went up to 50".
SAME_DIMENSIONS = tuple(
    map(
        stems,
        (
            "limit threshold maximum cap size length count number rate",
            "minimum threshold requirement target level version",
            "price cost fee bill rate amount subscription",
            "duration length time expiry expiration lifetime window period retention",
            "interval frequency schedule cadence rate",
            "date day time deadline schedule",
            "dose amount",
        ),
    )
)
DIMENSIONS = stems("delivery hosting storage management policy order").union(*SAME_DIMENSIONS)
# To leave one of these out is to speak of something else: a weight is not a target weight.
STANDARDS = stems("target goal budget minimum maximum ideal average")
# Parts of a system. Each uses many things at once, unlike a purpose such as "logging".
COMPONENTS = stems("""
    backend frontend api service server worker site website client library cli pipeline dashboard
    page module package script job bot platform cluster panel tool
""")
# Spheres of life, which tell "my work email" from "my email".
SPHERES = stems("work home school personal office")
# Capitals that make no proper name.
COMMON_ACRONYMS = stems("api http https url ui cli ci pr db sql css html sdk")

SEASONS = stems("spring summer fall autumn winter semester term holidays")

KIN = stems("""
    wife husband spouse partner fiance fiancee fiancé fiancée girlfriend boyfriend mother father
    parent sister brother son daughter child baby grandmother grandfather grandma grandpa aunt uncle
    cousin niece nephew sibling mother-in-law father-in-law sister-in-law brother-in-law
""")
PEOPLE = KIN | stems("""
    friend colleague coworker co-worker teammate neighbor neighbour roommate flatmate client
    customer boss supervisor manager landlord mentor doctor dentist therapist teacher
    family dog cat pet puppy toddler
    kitten advisor coach trainer
""")
# One has several of these, so "my friend" twice may be two people.
PLURAL_NOUNS = stems("""
    friend colleague coworker co-worker teammate neighbor neighbour client customer cousin hobby
    interest allergy skill goal todo task idea tip example issue bug error note item feature
    dependency requirement tag warning lesson question step option link reference source event
    medication symptom pet contact risk problem ticket meeting entry record result like dislike
""")
# These make a noun phrase pick out exactly one thing.
UNIQUE_MODIFIERS = stems("favorite preferred main primary default current best go-to usual next")
# Nouns that name an attribute with one value.
ATTRIBUTE_NOUNS = stems("""
    address age birthday branch budget city codename color currency database date day deadline diet
    directory domain dose editor email employer endpoint folder font format framework height host
    hostname ide job language level license limit location manager name nickname number occupation
    os path phone plan port priority pronouns provider region role salary schedule shell size
    status style target theme time timeout timezone title tone url username venue version weight
    zone owner lead focus strategy method policy prefix suffix runner engine backend major
    command bucket model goal rent hours seat
""")
# A bare number after one of these is its value; after any other noun it is only a label.
NUMBERED_NOUNS = stems("port version v size level age floor grade maximum minimum limit room gate")

NUMBER_WORDS = {
    word: str(value)
    for value, word in enumerate(
        [
            "zero",
            "one",
            "two",
            "three",
            "four",
            "five",
            "six",
            "seven",
            "eight",
            "nine",
            "ten",
            "eleven",
            "twelve",
        ]
    )
} | {"fifteen": "15", "twenty": "20", "thirty": "30", "forty": "40", "fifty": "50", "sixty": "60"}
# "First" and "second" have too many other meanings.
NUMBER_WORDS |= {
    word: str(value)
    for value, word in enumerate(
        ["third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"], 3
    )
}
