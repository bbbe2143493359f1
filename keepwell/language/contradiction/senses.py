"""Words that name the same thing, and words that name nothing, when two wordings are compared."""

from collections.abc import Set
from functools import lru_cache

from keepwell.language.contradiction import verbs
from keepwell.language.contradiction.classes import CALENDAR, PLACES
from keepwell.language.contradiction.stems import stem, stems, words
from keepwell.language.contradiction.vocabulary import GENERAL_NOUNS

# A noun and the verbs and other nouns that say the same. The first word stands for its row.
_SENSES = """
    salary:earn:income:wage price:cost:fee:charge:bill:pay weight:weigh deadline:due
    release:ship name:codename:call:rename therapy:therapist bedtime:bed wake:alarm
    maximum:limit:cap:allow:quota:ceiling indent:indentation own:owner:ownership
    license:relicense meeting:meet:sync expire:expiry:expiration:lifetime:ttl:valid
    answer:reply:response:respond email:mail:inbox office:headquarters:hq
    gym:workout:exercise car:vehicle laptop:computer doctor:gp:physician
    website:site launch:go-live employee:staff:headcount
    alert:notification:notify cache:caching
    log:logging test:testing advisor:adviser:supervisor
"""
SENSES = {stem(word): stem(row.split(":")[0]) for row in words(_SENSES) for word in row.split(":")}

# These verbs only tie a thing to its value.
LINKING = (
    verbs.LIGHT
    | verbs.CHANGING
    | verbs.STARTING
    | stems("""
        store host live send put come last listen serve sit read manage make deliver provide
        locate track retain operate give point stay work appoint elect install route pull load
        post back
    """)
)
# These nouns add nothing to the thing that they follow: "the backup job", "the dark mode flag".
HOLLOW = GENERAL_NOUNS | stems("""
    job flag file format version storage hosting management policy level amount number count
    threshold requirement latest enough appointment session slot plan tier reading status
    available support account everything way go entry term different lesson class
""")
# Nouns that only repeat what sort of value follows, by the classes of that value.
_MEASURED: tuple[tuple[Set[str], str], ...] = (
    ({"money"}, "price rate subscription"),
    ({"duration"}, "duration length time window period retention interval expire long"),
    ({"period", "frequency"}, "interval frequency schedule cadence cycle time"),
    ({"size"}, "size"),
    ({"weight"}, "weight"),
    ({"dose"}, "dose"),
    ({"number"}, "size"),
    ({"width"}, "length width wide detailed maximum"),
    (CALENDAR, "date day time schedule hour"),
    (PLACES, "venue location place city"),
    ({"computer"}, "laptop machine"),
    ({"system"}, "os operating distro"),
    ({"literal"}, "url address path host domain endpoint folder directory"),
    ({"queue"}, "message broker"),
    ({"editor"}, "ide"),
    ({"node packages", "python packages"}, "package dependency install"),
    ({"transport"}, "commute"),
    ({"temperature scale"}, "temperature unit"),
    ({"indentation"}, "indent"),
    ({"merging"}, "merge commit strategy"),
    ({"licence"}, "license"),
    ({"programming language"}, "language write"),
    ({"theme"}, "mode"),
    ({"time zone"}, "time timezone"),
    ({"workplace"}, "work"),
)


@lru_cache(maxsize=1024)
def needless(classes: frozenset[str]) -> frozenset[str]:
    """The words that say nothing beside values of these classes, as "editor" beside "Vim"."""
    nouns = [table for measured, table in _MEASURED if classes & measured]
    implied = stems(" ".join([*nouns, *classes]))
    return HOLLOW | LINKING | {SENSES.get(key, key) for key in implied}
