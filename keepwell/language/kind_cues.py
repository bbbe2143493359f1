"""The wording that marks each kind of memory, as patterns that ignore case.

Every cue reads a sentence that `VOICE` has rewritten, so it needs only "I", "my" and "is".
"""

from keepwell.domain import Kind


def _any(words: str) -> str:
    """One of the words. An underscore joins the words of a phrase."""
    return "(?:" + "|".join(words.split()).replace("_", "[ -]") + r")\b"


def _words(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _either(*patterns: str) -> str:
    return "(?:" + "|".join(patterns) + ")"


VOICE = (
    (r"^[-*• ]+", ""),
    (r"^(?:please )?(?:remember|note|fyi|btw|important|by the way|also)(?: that|[:,])? ", ""),
    (r"(?:\bthe |^)user's\b", "my"),
    (r"(?:\bthe |^)user\b:?", "I"),
    (r"\b(?:i'm|i am|im)\b", "I is"),
    (r"\b(i|we)(?:'ve| has)\b", r"\1 have"),
    (r"^has\b", "I have"),
    (r"^is\b", "I is"),
    (r"\b(?:do not|does not|doesn't)\b", "don't"),
    (r"\b(?:cannot|can not)\b", "can't"),
    (r"\b(?:just|recently|also|still|really|actually|now(?= \w)|no longer|currently(?= liv)) ", ""),
)

_NAME = r"(?-i:[^\W\d_a-z])"
_I = r"^(?:I )?(?:don't |never |only )?"
_I_AM = r"^(?:I is )?(?:not )?(?:an? )?(?:(?:\w+ly|very|strict|type[ -]\w+) )?"
_I_HAVE = r"^I (?:don't )?(?:have(?: got)?|suffers? from|(?:was|is|have been) diagnosed with) "
_FEW_WORDS = r"(?:[\w'-]+ ){0,3}"

_KIN = _any(
    """wife husband spouse partner girlfriend boyfriend fianc[eé]e? mother father mum mom dad
    parents? sons? daughters? child children kids? baby twins sisters? brothers? siblings? aunt
    uncle cousins? nieces? nephews? grand(?:mother|father|ma|pa|parents|sons?|daughters?|children)
    step(?:mother|father|son|daughter) family dogs? cats? puppy kitten pets?"""
)
_MY_KIN = (
    r"my (?:(?:\w+est|older|younger|elder|little|big|twin|late|two|\d+-year-old) )?"
    rf"{_KIN}(?:-in-law)?"
)
# What follows a relative is a name or a verb; what follows "my sister" in "my sister team" is not.
_KIN_ENDS = (
    rf"(?='s |[,:.(]| \(|$| {_NAME}| \w+(?:[^s\W]s|ed)\b| "
    + _any("is are was were has have had and can can't don't will live work named called")
    + ")"
)
_LANGUAGE = _any(
    """english spanish french german italian portuguese dutch swedish norwegian danish finnish
    polish czech slovak hungarian romanian bulgarian serbian croatian greek turkish russian
    ukrainian arabic hebrew persian farsi kurdish urdu hindi bengali punjabi gujarati marathi tamil
    telugu kannada malayalam chinese mandarin cantonese japanese korean vietnamese thai indonesian
    malay tagalog filipino swahili amharic yoruba igbo hausa zulu catalan welsh irish asl"""
)
_NATIONALITY = _any(
    """american british canadian australian mexican brazilian indian pakistani egyptian nigerian
    kenyan jordanian lebanese syrian iranian scottish swiss austrian belgian argentinian"""
)
_DIET = _any(
    """vegan vegetarian pesc[ae]tarian halal kosher keto teetotal sober gluten_free dairy_free
    lactose_free nut_free plant_based low_(?:carb|sodium|fodmap)"""
)
_FOOD = _any(
    """meat pork beef fish seafood shellfish dairy milk eggs? gluten wheat nuts? peanuts? soy sugar
    alcohol caffeine coffee"""
)
_CONDITION = _any(
    r"""allerg(?:y|ies) intolerance diabetes asthma epilepsy c(?:o)?eliac adhd autism dyslexia
    dyspraxia dyscalculia ocd ptsd ibs rsi crohn's migraines? anxiety depression insomnia cancer
    hypertension high_(?:blood_pressure|cholesterol) \w+itis \w+thyroidism apn(?:o)?ea eczema
    disease disorder syndrome disability impairment low_vision hearing_loss colou?r_?blindness
    heart_condition chronic_\w+ pacemaker carpal_tunnel tinnitus an(?:a)?emia"""
)
_AFFECTED = _any(
    """allergic intolerant (?:lactose|gluten)_intolerant diabetic asthmatic epileptic c(?:o)?eliac
    autistic dyslexic neurodivergent (?:red_green_)?colou?r_?blind blind deaf hard_of_hearing
    (?:visually|hearing)_impaired pregnant immunocompromised left_handed
    (?:wheelchair|screen_reader)_user"""
)
_AID = _any(
    """wheelchair screen_?(?:reader|magnifier) hearing_aids? cane crutches braille captions epi_?pen
    inhaler large_(?:print|text|fonts?) high_contrast step_free voiceover nvda"""
)
_MEDICINE = _any(
    r"""medications? medicine insulin antidepressants? blood_thinners? warfarin lithium \d+_?mg
    \w+(?:formin|statin|pril|olol|sartan|oxetine|traline|thyroxine|prazole|dipine)"""
)
JOB_TITLE = r"\b(?:an?|as) (?:[\w-]+ ){0,3}" + _any(
    """engineer developer programmer designer scientist analyst manager architect researcher
    consultant teacher professor student nurse doctor dentist lawyer accountant writer journalist
    artist musician chef founder freelancer pharmacist therapist electrician photographer"""
)

# What must never fade, whatever else the sentence says.
CONSTRAINT = _either(
    rf"{_I_AM}(?:{_AFFECTED}|{_DIET}(?! (?!and|since|for|but|now|so|because|any|these|diet)\w))",
    rf"^(?:{_MY_KIN} )?(?:{_NAME}\w+ )?(?:is|are) (?:\w+ly )?{_AFFECTED}",
    rf"{_I_HAVE}{_FEW_WORDS}{_CONDITION}",
    rf"^(?:severe |mild )?(?:\w+ allergy\b|allergies:|diagnosed with {_FEW_WORDS}{_CONDITION})",
    rf"{_I}(?:(?:eats?|keeps?|follows?|went|became|is on|have (?:gone|been)) ){_FEW_WORDS}{_DIET}",
    rf"^(?:I )?(?:(?:don't|can't|never) (?:eat|drink|have)s?|avoids?) {_FEW_WORDS}{_FOOD}",
    rf"{_I}(?:uses?|needs?|wears?|carry|carries|rel(?:y|ies) on|requires?) {_FEW_WORDS}{_AID}",
    rf"{_I}(?:takes?|is (?:on|taking)) {_FEW_WORDS}{_MEDICINE}",
    r"^my (?:\w+ )?(?:blood (?:type|group)|diet|dietary \w+|allerg(?:y|ies))(?::| is| are)",
)

_OWN = _any(
    """(?:(?:first|last|full|middle|legal|preferred|maiden|family)_)?name surname nickname
    home_?town home(?:_city)? nationality (?:native|first)_language mother_tongue time_?zone"""
)
SELF = _either(
    rf"^(?:my |(?=name is)){_OWN}(?::| is) (?:{_NAME}|\w+\.?$)",
    r"^(?:my )?(?:preferred )?pronouns\b|\b(?:he/him|she/her|they/them|s?he/they)\b",
    r"^(?:my )?(?:birthday|date of birth|age|home address)(?::| is) (?:on |in )?(?:the )?"
    rf"(?:\d|{_NAME})",
    rf"{_I}(?:call me|go(?:es)? by|is (?:called|named)|(?:prefers?|likes?) to be called) \w",
    rf"^(?:please call me|I changed my name to) {_NAME}",
    rf"^I is {_NAME}\w+(?: {_NAME}\w+)?(?:[.,]|$| and )",
    rf"{_I_AM}(?:\d+[ -]years?[ -]old|\d\d\.?$|married|engaged to|divorced|widowed|single\.?$)",
    rf"{_I_AM}(?:non-?binary|transgender|bilingual|(?:mother|father|mum|mom|dad|parent) of)\b",
    rf"^I is (?:an? )?(?:{_LANGUAGE}|{_NATIONALITY})",
    rf"{_I}(?:was )?born (?:on|in)\b",
    rf"{_I}(?:is )?(?:lives?|living|resides?|based|grew up|settled) (?:in|near) (?:the )?{_NAME}",
    r"^I (?:don't )?(?:lives?|resides?|grew up) (?:in|near|at|on|with|alone)\b",
    rf"^(?:I is |I comes? |originally )(?:originally )?from (?:the )?{_NAME}",
    rf"^I (?:have |is |will (?:be )?)?(?:mov|relocat)(?:ed?|ing) (?:back )?"
    rf"(?:from {_FEW_WORDS})?to (?:the )?{_NAME}",
    rf"{_I}(?:is )?(?:an? )?(?:speaks?|fluent in|native) {_FEW_WORDS}{_LANGUAGE}",
    rf"^I (?:got (?:married|engaged|divorced)|(?:have(?: got)?|had|adopted) {_FEW_WORDS}{_KIN}"
    rf"{_KIN_ENDS})",
    rf"^{_MY_KIN}(?:'s (?:name|birthday)| (?:is|are) (?:called|named)|,? (?:is |are )?{_NAME})",
    rf"^{_NAME}[\w-]*(?: {_NAME}[\w-]*)? is {_MY_KIN}{_KIN_ENDS}",
)
PERSONAL = _either(
    # "Sara is allergic" is a constraint, but she may be a customer.
    rf"^(?!(?!I |my ){_NAME}\w+ (?:is|are) ){CONSTRAINT}",
    SELF,
    rf"^{_MY_KIN}{_KIN_ENDS}",
)
# A further sentence that carries on about the same person or constraint.
ELABORATION = _either(
    r"^(?:s?he|her|his|they|their|carries|avoid|no|even|never (?:suggest|recommend))\b",
    r"^(?:it's|it is) (?:\w+ )?(?:severe|mild|serious)",
    r"^(?:always|please) (?:check|warn|ask|avoid|suggest|remind)\b",
    rf"^I is {JOB_TITLE}",
)
# A second statement, about something else, joined to a personal one.
ASIDE = r"(?:,| and| but| so| because| while) (?:(?:the|our) (?:\S+ ){1,3}(?:is|are|has|will)|we)\b"
OCCUPATION = _either(
    rf"{_I}(?:is|works?) {JOB_TITLE}",
    rf"{_I}(?:works?|is employed) (?:at|for|by) {_NAME}",
    r"^(?:I )?(?:have )?(?:started|got|took|accepted) a (?:new )?(?:job|role|position)\b",
    r"^my (?:job|occupation|profession|employer) is\b",
)

CODE = _either(
    r"[`{}<>=\\]|://|\w_\w|\w\(\)|(?:^| )[~.]?/\w|\w/\w+/|\w\.[a-z]{2,4}\b|#\d",
    r"(?-i:\b[A-Z]{2,}-\d|\b[a-z]{2,}[A-Z][a-z])",
)
WORK_WORDS = _words(
    """acquisition admin api app aws azure backend branch bucket budget bug cache ci client
    cluster codebase column commit compiler component config container contract css customer
    dashboard database db deadline deal dependency dependencies deploy deployed deployment
    directory docker downtime element endpoint env feature field file fixture folder framework
    frontend function git github invoice java javascript jira json kafka kubernetes launch layoff
    login meeting merge merger microservice migration module mongodb mysql namespace node orm
    package password payload pipeline plugin postgres postgresql pr process processes prod
    production project python query redis refactor release repo repository revenue roadmap s3
    schema script sdk server service session signup sprint sql sqlite staging stakeholder
    subsidiary table team tenant terraform thread ticket token typescript validated validation
    variable vendor widget workspace yaml commission reseller linux macos ubuntu vim neovim emacs
    vscode rust kotlin npm pnpm gitlab"""
)

PASSING = _either(
    r"\b" + _any("temporarily for_the_time_being for_the_next_few_(?:days|hours)"),
    r"\b(?:is|are|'re|'s) (?:currently |busy )?"
    + _any(
        """debugging investigating troubleshooting waiting_(?:for|on) blocked stuck halfway
        in_the_middle_of out_of_(?:the_)?office on_(?:holiday|vacation) off_sick out_sick"""
    ),
    r"^(?:currently |busy )?(?:debugging|investigating|waiting (?:for|on)|blocked (?:on|by)) "
    r"(?!.*\b(?:is|are|needs|requires|takes)\b)",
    r"(?:^|\b(?:is|are|'re) )currently (?:working on|fixing|reviewing|refactoring|travell?ing)\b",
    r"^(?:current (?:task|focus|status)|wip|in progress)(?::| is)",
    rf"{_I_AM}(?:feeling|tired|exhausted|sick(?! of)|ill|jet-?lagged|hungry|stressed)\b",
    rf"{_I_HAVE}(?:an? |the )?(?:bad )?(?:cold|flu|fever|headache|cough|hangover)\b(?! \w+ing)",
    r"\b(?:is|are) (?:currently )?(?:down|broken|failing|offline|red)(?:[.,]|$| again| since)",
    r"(?:\b(?:is|are|'re|'s) |^)(?:\w+ing|in|at|on|off|away|out|down|broken|busy|frozen)\b.{0,80}\b"
    + _any(
        """right_now at_the_moment today tonight this_(?:week|weekend|morning|afternoon|evening)
        until_(?:tomorrow|(?:mon|tues|wednes|thurs|fri|satur|sun)day)"""
    ),
)
LASTING = r"\b" + _any(
    """always never every usually when whenever if must should from_(?:now|today) as_of starting
    moving switching joining leaving migrating getting_married permanently chronic disease
    syndrome disorder cancer diabetes"""
)

LISTED_STEP = r"(?m)(?:^[ \t]{0,8}|[:.;,] )(?:step \d{1,2}[:.]?|\d{1,2}[.)]) "
_COMMAND = _any(
    """run use call open add set edit create install build bump tag push copy start stop restart
    check update delete click go execute merge ssh make"""
)
_PROCEDURE = _either(
    r"^(?:please )?(?:always|never|don't) (?!(?:like|love|enjoy|want|care)\b)",
    r"^(?:how (?:to|I|we)|steps (?:to|for)|runbook|recipe for)\b",
    r"^(?:the )?(?:[\w-]+ ){0,3}(?:steps|procedure|process|workflow|checklist|routine)(?: is)?:",
    rf"^to \w+[^,:]{{0,80}}(?:[,:] (?:first |you |we |I )?{_COMMAND}|:| run\b)",
    rf"^(?:before|after|when|whenever|if) [^,]{{1,80}}, (?:always |first )?{_COMMAND}",
    rf"^(?:always |first,? )?{_COMMAND}.{{0,160}}\b(?:then|before|after)\b",
    r"^first\b.{0,160}\bthen\b",
    r"^(?:run|deploy|build|install|release|start) .{0,60}(?:`|\b(?:with|by running|using) )",
    r"^run \w",
)
_PREFERENCE = _either(
    r"(?:^|\b(?:I|we|s?he|they) |^(?:\w+ ){1,2}(?=\w+s\b))(?:don't |\w+ly |much |would )?"
    + _any("prefers? likes? loves? enjoys? hates? dislikes? favou?rs? can't_stand"),
    r"\b" + _any("favou?rite preferred preference (?:would|I'd)_rather fan_of"),
    r"^(?:I )?wants? (?:you|the assistant|(?:\w+ )?(?:answers|replies|responses|explanations))\b",
    r"^(?:please|avoid)\b",
    r"^I (?:always|never|usually|avoids?)\b",
)
# A change or a finding outlives the day on which it happened.
_CHANGE = r"\b" + _any(
    """switched moved migrated relocated changed renamed replaced adopted decided agreed chose
    picked joined quit became started stopped upgraded downgraded dropped deprecated bought sold
    hired promoted graduated married learned learnt discovered found_(?:out|that) because founded
    created born"""
)
_EVENT = _any(
    """went met visited attended saw watched talked spoke discussed called ate flew travell?ed
    fixed debugged deployed shipped released merged reviewed finished completed resolved spent
    celebrated presented interviewed crashed failed broke happened rolled_back reverted"""
)
_PAST_TIME = r"\b" + _either(
    _any("yesterday today ago earlier this_(?:morning|afternoon) last_(?:night|week|weekend)"),
    r"last (?:month|year|summer|winter|spring|autumn|fall)\b",
    r"(?:last|on) (?:mon|tues|wednes|thurs|fri|satur|sun)day\b",
    r"on (?:\d{4}-\d\d-\d\d|\d{1,2} [a-z]{3,9}\b|[a-z]{3,9} \d{1,2}\b)",
)
_PAST_VERB = (
    r"(?<!\bis )(?<!\bare )(?<!\bbe )\b"
    rf"(?:{_EVENT}|\w{{2,}}[^e\W]ed\b|{_any('was were had ran took gave got made did won lost')})"
)
_EPISODE = rf"^(?!.*{_CHANGE})" + _either(
    rf"(?:(?:I|we) (?:have )?)?{_EVENT}(?! (?:\w+ )?(?:is|are|go|must)\b)",
    rf"(?=.*{_PAST_TIME}).*{_PAST_VERB}",
)

# The first that fits wins.
KINDS: tuple[tuple[Kind, str], ...] = (
    ("procedure", _PROCEDURE),
    ("preference", _PREFERENCE),
    ("episode", _EPISODE),
)
