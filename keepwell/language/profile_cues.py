"""The wording that fills each built-in field of the profile, and that marks a hard constraint.

Every pattern reads a clause as `extraction.wording.plain` gives it, from its start. "The user
lives" reads "I lives" there, and a note may leave the subject out.
"""

from dataclasses import dataclass

from keepwell.language.extraction.cues import KIN
from keepwell.language.extraction.wording import CAPITAL, FEW_WORDS, any_of, either


@dataclass(frozen=True, slots=True)
class BuiltIn:
    name: str
    many: bool
    keys: str
    """The keys that name it, with or without "user." before them."""
    wordings: tuple[str, ...]
    """Each captures the value as its last group."""
    question: str
    """What there is to learn while it is empty."""


_I = r"(?:I |my \w+ and I )?"
_I_AM = r"(?:I am |is )?"
_PROPER = rf"{CAPITAL}[\w'-]*"
_PERSON = rf"((?:Dr\.? )?{_PROPER}(?: (?:(?:de|van|von|der|al|bin|da) )*(?!I\b){_PROPER}){{0,3}})"
_PLACE = (
    rf"((?:the )?(?:St\. )?{_PROPER}(?:(?:,? | de | upon | am )(?!I\b){_PROPER}){{0,3}}"
    r"|[a-z]+(?: [a-z]+)?$)"
)
_IN = r"(?:in|near|out of) (?:(?:an? |downtown |central |rural )(?:(?:\w+ ){1,3}(?:in|near) )?)?"
DIET = any_of(
    """vegan vegetarian pesc[ae]tarian flexitarian halal kosher keto(?:genic)? paleo plant_based
    (?:gluten|dairy|lactose|nut|sugar)_free low_(?:carb|sodium|fodmap|fat) mediterranean(?=_diet)"""
)
_DIETS = (
    rf"({DIET}(?:(?:,|,? and)? {DIET})*)(?= diet| food| meals|$|,| (?:and|since|for|now|by|at)\b)"
)
_OUTPUT = any_of("answers? responses? repl(?:y|ies) explanations? tone language communication")
_FORM = any_of("bullet_points emojis? jargon small_talk preambles? plain_english")
_MANNER = any_of("concise brief terse direct blunt formal informal casual succinct")
_NO_STYLE = r"(?!.*\b(?:api|http|json|programming|server|endpoint)\b)"
_LIKES = r"(?:likes?|loves?|enjoys?|adores?)"

BUILT_IN = (
    BuiltIn(
        "name",
        False,
        "name first_name full_name preferred_name nickname",
        (
            rf"(?:my )?(?:(?:first|full|preferred) )?name(?: is|'s|:) (?:{_PERSON}|(\w+)$)",
            rf"(?:you can |please )?{_I}(?:call me|go(?:es)? by|am (?:called|named)"
            rf"|(?:prefers?|likes?) to be called|changed my name to) {_PERSON}",
            rf"I am {_PERSON}(?:$|,| and )",
        ),
        "their name",
    ),
    BuiltIn(
        "location",
        False,
        "location city town residence home home_city",
        (
            rf"{_I}(?:lives?|resides?|have (?:lived|been living)|settled) {_IN}{_PLACE}",
            rf"{_I_AM}(?:living|based|located) {_IN}{_PLACE}",
            rf"{_I}(?:have )?(?:moved|relocated) (?:back )?(?:from {FEW_WORDS})?to {_PLACE}",
            rf"I am (?:an? |{CAPITAL})[\w ,-]{{1,50}} (?:based|living) in {_PLACE}",
            rf"(?:my (?:current )?(?:city|location|home)|location)(?: is(?: in)?|:) {_PLACE}",
        ),
        "where they live",
    ),
    BuiltIn(
        "occupation",
        False,
        "occupation job job_title title profession role",
        (
            rf"{_I}(?:works?|am working|am employed|have been working)(?: (?:at|for) "
            rf"{FEW_WORDS}\S+)? as (?:an? |the )?(.+)",
            rf"I (?:started|got|have|took) an? (?:new )?job (?:at {FEW_WORDS})?as (?:an? )?(.+)",
            r"I (?:was|got|have been) promoted to (.+)",
            r"(?:my (?:job|job title|occupation|profession)|occupation)(?: is|:) (?:an? )?(.+)",
        ),
        "what they do",
    ),
    BuiltIn(
        "diet",
        True,
        "diet dietary_restrictions",
        (
            rf"{_I_AM}(?:an? )?(?:strict(?:ly)? |fully )?{_DIETS}",
            rf"{_I}(?:only |strictly )?(?:eats?|keeps?|follows?|went|became|am on|adheres? to"
            rf"|have (?:been|gone|become)|switched to) (?:an? |the )?"
            rf"(?:strict(?:ly)? |only )?{_DIETS}",
            rf"(?:my )?diet(?: is|:) {_DIETS}",
        ),
        "any diet or allergies",
    ),
    BuiltIn(
        "communication_style",
        True,
        "communication_style style tone response_style",
        (
            rf"{_NO_STYLE}{_I}(?:prefers?|likes?|wants?) "
            rf"((?:[\w,-]+ ){{1,4}}{_OUTPUT}.*|(?:my |your )?{_OUTPUT} .+|{FEW_WORDS}{_FORM}.*)",
            rf"{_NO_STYLE}(?:please |always )*((?:keep|make) {FEW_WORDS}{_OUTPUT} .+)",
            rf"{_NO_STYLE}(?:please |always )*((?:answer|reply|respond) (?:in|with|\w+ly)\b.*)",
            rf"(?:please |always |I (?:wants?|prefers?) you to )*be ({_MANNER}.*)",
            r"(?:my )?(?:preferred )?communication style(?: is|:) (.+)",
        ),
        "how they like answers",
    ),
    BuiltIn(
        "interests",
        True,
        "interests interest hobbies hobby",
        (
            rf"{_I}(?:have always loved|have (?:grown|come) to \w+|{_LIKES}) "
            r"(?!to be )(?:to )?(.+)",
            r"(?:I am |I have been |is )?(?:more )?(?:into|interested in|passionate about"
            r"|an? (?:\w+ )?fan of) (.+)",
            r"(?:my )?(?:hobby|hobbies|interests)(?: is| are| include|:) (.+)",
            rf"{_I}plays? (?:the )?(.+)",
            r"I am an? (?:avid|keen) (.+)",
        ),
        "what they enjoy",
    ),
    BuiltIn(
        "current_projects",
        True,
        "current_projects current_project projects project",
        (
            r"(?:I am |we are |I have been |is |currently )(?:working on|building|developing) (.+)",
            r"working on (.+)|I am writing (an? (?:\w+ )?(?:book|novel|thesis).*)",
            r"my (?:current|side|main) project(?: is|:) (?:called )?(.+)",
        ),
        "what they are working on",
    ),
)
# In the order in which they most change an answer.
LEARNING_ORDER = [
    "name",
    "occupation",
    "communication_style",
    "current_projects",
    "location",
    "interests",
    "diet",
]

JOB = rf"(?:I am |is )(?:{_PROPER}, )?(?:an?|the) (.+)"
VALUE_END = either(
    r" (?:because|since|but|so|when|whenever|which|who|rather than|instead of|due to)\b",
    r" (?:lately|now|too|a lot|so much|very much|these days|at the moment|right now)\b",
    r" (?:in my (?:free|spare) time|on (?:the )?weekends|every|for (?:fun|\w+ years))\b| \(",
)
JOB_END = r",| (?:at|for|in|with|from|on|and|based|living|working|by|last)\b"
NOT_AN_INTEREST = either(
    rf"\b(?:{_OUTPUT}|{_FORM})",
    "^"
    + any_of(
        r"it that this them how when my his her their you the_(?:idea|way) using having being"
    ),
    r"\b(?:over|better than|more than|to be|mode|theme|tabs|spaces|indentation|commits?)\b",
)
NOT_A_JOB = r"\b" + any_of(
    "of_(?:the|an?|my) aspiring future amateur bad terrible good slow nervous new(?=_driver)"
)
NOT_A_NAME = either(
    r"(?:ish|ese|[^ar]ican|[a-z]{4}ian)$",
    any_of("sorry fine back done ready here good new irish swiss black white asian latin[oax]"),
)
SOMEONE_ELSE = either(
    rf"(?:my|our) (?:[\w-]+ )?{KIN}(?! and I\b)",
    rf"(?!I\b|my\b|name\b|diet\b){_PROPER}"
    r"(?:'s| (?:is|are|has|lives|works|takes|uses|likes)\b)",
)
NOT_NOW = r"\b" + any_of(
    """not never no_longer used_to formerly previously former ex might maybe would will wish if
    until as_a_(?:child|kid) when_i_was"""
)

_CAUSE = any_of(
    r"""allerg(?:y|ies) intolerances? c(?:o)?eliac diabetes asthma epilepsy anaphyla\w+ disability
    (?:medical|heart|health|skin|chronic)_condition \w+_disease \w+_disorder arthritis migraines?
    (?:gluten|lactose|dairy|caffeine|light|noise|chemical)_sensitivity limited_mobility
    mobility_(?:issues?|impairment) high_blood_pressure"""
)
_ALLERGIC = r"(?:\w+ly )?(?:allergic|(?:lactose|gluten)[ -]intolerant|intolerant to)\b"
# Wordings beyond those of `kind_cues.CONSTRAINT`.
CONSTRAINT = either(
    rf"{_I}(?:have|has|suffers? from|developed|live with) (?:[\w'-]+,? ){{0,5}}{_CAUSE}",
    rf"I am .{{0,60}}\b(?:and|also) (?:am )?(?:{_ALLERGIC}|{DIET}(?:$|,))",
    rf"I .{{0,80}}\band (?:have|has) {FEW_WORDS}{_CAUSE}",
    rf"(?:I .*|)\b(?:due to|because of) (?!.*\b(?:his|her|their|\w+'s)\b){FEW_WORDS}{_CAUSE}",
    rf"my {FEW_WORDS}(?<!'s )(?:allerg(?:y|ies)|intolerance) (?:is|are|to|means?)\b",
    rf"{_I}(?:\w+ly |only )?(?:follows?|adheres? to|maintains?) an? strict.{{0,40}} diet",
    rf"{_I}(?:\w+ly |only )?(?:follows?|adheres? to|sticks? to|observes?) .{{0,30}}{DIET}",
    rf"{_I}(?:can|must) (?:not|no longer) (?:eat|consume|digest|tolerate|(?:climb|use) stairs)\b",
    rf"{_I}(?:can )?only eats? {FEW_WORDS}{DIET}",
    rf"{_I}(?:strictly avoids?|(?:do not|never) consumes?) {FEW_WORDS}"
    + any_of("gluten dairy nuts peanuts shellfish meat pork alcohol soy eggs animal_products"),
    r".{2,30} (?:gives?|sends?) me (?:into )?(?:hives|anaphyla\w+|seizures|migraines)",
    rf"{_I}(?:needs?|requires?) {FEW_WORDS}(?:accessible|subtitles|sign language|service dog)",
)
# Whoever cooks or books for the person does so for these people too.
HOUSEHOLD_ALLERGY = (
    rf"my (?:[\w-]+ )?{any_of('wife husband spouse partner sons? daughters? child children kids?')}"
    rf",? (?:{_PROPER},? )?(?:(?:is|are) {_ALLERGIC}|(?:has|have) (?!no ){FEW_WORDS}allerg)"
)
# "Don't eat pork" is a constraint; these are the lack of one.
LIFTED = either(
    r"(?<!can )(?<!and )\b(?:no longer|used to|outgr[eo]wn?|stopped)\b",
    r"\b(?:recovered|might|maybe|gone away|cured)\b",
    r"\b(?:am|is|are|^)\s?(?:not|never)\b|\b(?:have|has) (?:no|never|not)\b|^no\b|: (?:none|no)\b",
    r"\b(?:not|never) (?:have (?:an?y? |\w+(?:es|ma|sy)\b)|take|need|use|wear|require|follow|keep"
    r"|suffer|carry|avoid)",
    r"\b(?:allergic|blind|deaf) to (?:mondays|meetings|work|bad|drama|the (?:fact|idea))\b",
)
