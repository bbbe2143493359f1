"""How a statement worth keeping opens, and what rules one out.

Every pattern reads a clause as `wording.plain` gives it.
"""

from dataclasses import dataclass
from typing import Literal

from keepwell.domain import Kind
from keepwell.language.extraction.wording import CAPITAL, FEW_WORDS, any_of, either
from keepwell.language.kind_cues import JOB_TITLE

Need = Literal[
    "anchor",  # a name, a number or a word of the trade: "we use" may mean all of humankind
    "work",  # code, a tool or a word of the trade: a war, too, "was caused by" something
    "outcome",  # how it ended
    "sequel",  # what holds now
    "occasion",  # a time or a name
]


@dataclass(frozen=True, slots=True)
class Cue:
    opening: str
    kind: Kind | None
    """None leaves it to `infer_kind`."""
    confidence: float
    needs: Need | None = None


_PERIOD = any_of("day night morning evening week weekend month year")
_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_MONTH = any_of(
    "january february march april (?-i:May) june july august september october november december"
)
_REGULARLY = either(
    rf"\b(?:every|each|per) (?:other )?(?:{_PERIOD}|{_WEEKDAY})",
    rf"\b(?:once|twice|times|hours|days|minutes) an? {_PERIOD}",
    rf"\bon (?:{_WEEKDAY}s|weekends|weekdays)\b|\b(?:daily|weekly|regularly)\b",
)
_DURATION = r"\b(?:for (?:[\w-]+ ){0,4}(?:years?|months?|weeks)|since (?:\d|last|i was))\b"
OCCASION = either(
    rf"\b(?:yesterday|ago|last (?:{_PERIOD}|{_WEEKDAY}|summer|winter|spring|fall|autumn))\b",
    rf"\b{_MONTH}|\bin (?:19|20)\d\d\b| [\"'*]?(?!I\b){CAPITAL}",
)
OUTCOME = r"\b" + any_of(
    r"""(?:did|does|do|would)_not_(?:\w+_)?(?:work|help|fix|scale|compile|last) worked works helped
    fail(?:ed|s|ing) broke breaks fixed solved resolved crash(?:ed|es) timed_out hung succeeded
    no_(?:luck|effect|difference) made_(?:it|things)_worse too_\w+ gave_up reverted rolled_back
    did_the_trick still passed pass deadlocked loved hated"""
)

_LIKING = any_of("likes? loves? enjoys? adores? prefers? favou?rs? hates? dislikes? detest despise")
_LIKED = any_of("liked loved enjoyed adored preferred hated disliked")
_FOND = r"(?:(?:more|less|most|a lot more) )?" + either(
    any_of(
        """into drawn_to fond_of keen_on obsessed_with passionate_about crazy_about partial_to
        all_about big_on hooked_on"""
    ),
    r"(?:much of )?an? (?:\w+ ){0,2}(?:fan|lover|enthusiast|buff|nerd)\b",
)
_PREFERENCE = either(
    rf"I (?:always |never |usually |tend to |do not |no longer )?{_LIKING} ",
    rf"I (?:am|have (?:always |never |not )?been|have become|got|have gotten) (?:not |no longer )?"
    rf"(?:getting )?{_FOND}",
    rf"I have (?:always|never|long) (?:{_LIKED}|been (?:fascinated|interested))",
    r"I (?:have |am )?(?:come|grown|started|starting|begun|beginning|learned|been) "
    rf"(?:to (?:{_LIKING}|appreciate)|liking|loving|enjoying|preferring) ",
    r"I (?:have |am )?(?:find|found|finding) myself (?:drawn|gravitating|enjoying|more into)\b",
    r"I (?:can not (?:stand|bear|get enough of)|do not care for|have gone off|swear by) ",
    rf"I have an? (?:\w+ )?{any_of('preference aversion dislike passion soft_spot phobia')}",
    r"I have (?:no interest in|an? (?:\w+ )?(?:fear of|objection to)) ",
    r"I (?:only|exclusively|never) (?:wear|buy|eat|drink|drive|fly|read|watch) |I do not wear ",
    r"I would rather .* than ",
    r"I (?:\w+ly )?(?:avoid|refuse to|steer clear of) ",
    rf"(?:one of )?my (?:[\w-]+ )?(?:favou?rites?|preferred|go-to) {FEW_WORDS}(?:is|are) ",
    r"my (?:main )?(?:hobby|hobbies|interests|passion|preference) (?:is|are|include) ",
    r"[^,]{2,60} (?:is|are) (?:one of )?my (?:[\w-]+ )?favou?rites?\b",
    r"[^,]{2,60} (?:is|are) not (?:for me|my (?:thing|style|cup of tea))\b",
)
_AMOUNT = r"[$€£]\d|\d[\d,.]*(?:k|%| \w)"
_STRIVING = either(
    r"(?:want|would (?:like|love)|plan|hope|intend|need|aim) to",
    r"(?:am|have been) (?:trying|aiming|hoping|planning|going|determined|motivated|excited) to",
)
_GOAL = either(
    rf"my {FEW_WORDS}{any_of('goal aim ambition resolution dream target')} {FEW_WORDS}is\b",
    rf"I (?:have|set|have set)(?: myself)? an? {FEW_WORDS}goal (?:of|to) ",
    rf"I {_STRIVING} (?!know|ask|find|see|calculate|understand|check)"
    rf"(?=.*(?:{_AMOUNT})).*(?:{_REGULARLY}|\ban? {_PERIOD}|\bby (?:{_MONTH}|\d))",
    rf"I {_STRIVING} "
    + any_of(
        r"""lose_(?:\w+_)?(?:weight|pounds|kg|kilos) quit_\w+ing cut_(?:down|back)_on become_an?
        save_(?:up_)?for get_(?:fit|in_shape) pay_off retire
        learn(?=_(?-i:[A-Z])|_to_\w) run_an?_(?:\w+_)?marathon"""
    ),
    r"(?:I am|we are|I have been) (?:training|saving(?: up)?|studying) (?:for|to) ",
)

KIN = any_of(
    """wife husband spouse partner girlfriend boyfriend fianc[eé]e? mother father mum mom dad
    parents? sons? daughters? child children kids? baby toddler twins sisters? brothers? siblings?
    aunt uncle cousins? nieces? nephews? grand(?:mother|father|ma|pa|parents|sons?|daughters?)
    family dogs? cats? puppy kitten friend roommate flatmate colleague co_?worker boss manager
    neighbou?r"""
)
_SOMEONE_ELSE = (
    rf"(?:my|our) (?:[\w-]+ )?{KIN}(?:-in-law)?(?:,? (?!I\b){CAPITAL}\w+,?)?(?: and I)?"
    r"(?: \w+ly| just| also)?"
    + either(
        rf" (?:(?:does|do) not )?(?:{_LIKING}|{any_of('lives? works? studies teaches speaks?')})",
        rf" (?:is|are) (?:{_FOND}|{JOB_TITLE}|named|called|\d|{CAPITAL})",
        r" (?:is|are) (?:turning|allergic|veg|pregnant|expecting an?\b)| turn(?:s|ed) \d",
        r" (?:has|have) (?:an? \w+ allergy|\w+(?:itis|betes)|asthma|dementia|cancer)",
        r" (?:can not|(?:does|do) not) (?:eat|drink|stand)\b| (?:moved|died|passed away)\b",
        r"'s (?:name|birthday) is\b",
    )
)
_BELONGING = any_of(
    """car truck bike bicycle motorcycle house apartment flat condo garden laptop macbook phone
    iphone camera guitar piano degree phd master's bachelor's mortgage business tank aquarium"""
)
_PERSONAL_FACT = either(
    rf"I (?:have|own|do not (?:have|own)) (?:an?|two|three|four|five|\d+) {FEW_WORDS}"
    rf"(?:{KIN}|{_BELONGING})(?! (?:who|that|with a|question|problem|issue|coming|visiting))",
    r"I (?:own|play|teach|coach|study|speak|collect|manage|lead|maintain|volunteer) ",
    r"I (?:drive|ride) (?:an?|to work)\b|I have \w+ years of experience\b",
    r"I work (?:at|for|as|in|on|from|remotely|nights?|part|full)\b|I run an? ",
    r"I (?:do not|never) (?:drink|smoke|drive)\b|I (?:am|was) (?:an? )?(?:retired|self-employed)",
    r"I am (?:new to|an? (?:\w+ )?(?:beginner|novice|expert) (?:in|at|with|to)) ",
    r"I (?:have lived in|graduated|majored|grew up|was raised|retired|got promoted|was promoted)\b",
    rf"I (?:have )?(?:started|got|landed|accepted|quit|left) (?:a|my) {FEW_WORDS}(?:job|role)\b",
    r"I (?:have )?(?:joined|started working (?:at|for)|switched (?:from|to)) (?!the )",
    r"I (?:have )?(?:quit|stopped|gave up|given up) (?:\w+ing|coffee|alcohol|sugar|meat)\b",
    r"I am no longer |I no longer |I do not (?:live|work|eat|use) .* any ?more$",
    r"my (?:[\w-]+ )?"
    + any_of(
        """birthday anniversary address email commute rent salary editor shell os laptop phone car
        stack username handle major team title role personal_best shoe_size"""
    )
    + rf" (?:is|takes) (?:an? |on |in |about |the )?(?:\d|[$€£]|{CAPITAL}|\S+@|\w+$)",
)
_HABIT = either(
    r"I (?:usually|always|typically|normally|never|rarely|often|tend to) "
    r"(?!\w+ed\b|think|thought|wonder|agree|forget|knew|know|say|said|feel|felt|find|found|hear|get\b)",
    rf"I (?!am|was|have|had|will|would|can|think|need|want|\w+ed\b)\w+ .*{_REGULARLY}",
    rf"I have been (?!think|wonder|mean|consider|hear|feel|want|look|try)\w+ing .*"
    rf"(?:{_REGULARLY}|{_DURATION})",
    r"I (?:am|have been|(?:have )?started) (?:learning|studying|practi[cs]ing) (?!a lot|so|more)",
    rf"I (?:am|have been|started|have started) (?:taking|attending) {FEW_WORDS}"
    r"(?:class|lesson|course)",
)
_PROJECT = (
    r"(?:I am|we are|I have been) (?:building|developing|writing|working on) (?:an?|my|our) "
    r"(?!(?:\w+ )?(?:email|message|reply|function|test|bug|fix|script|query|regex|list|question)\b)"
)
_LIFE_EVENT = r"I (?:have )?" + any_of(
    r"""bought purchased adopted sold got_(?:a|my)_new attended visited went_on
    went_to(?=.*_(?-i:[A-Z])) (?:completed|finished|started)(?=_(?:\w+ing|an?|my)\b|_["'*])
    ran_(?:a|my|the) won signed_up_for enrolled participated_in volunteered booked
    (?:got|came)_back_from travell?ed took_an?_(?:\w+_){0,2}(?:class|course|trip)"""
)
_VERDICT = either(
    rf"I (?:did not (?:like|enjoy)|{_LIKED}) ",
    rf"I (?:watched|read|saw|finished|visited|played) .* and (?:I )?{_LIKED}",
)

_OURS = r"(?:our|this|the) (?:[\w'./-]+ ){1,3}"
_WORK_FACT = either(
    r"we (?:only |always |never |do not |no longer )?"
    + any_of("use deploy host store run release ship target support require follow keep squash"),
    r"we are (?:using|on|running|hosted) |we (?:have )?(?:switched|migrated|moved|upgraded) ",
    r"I (?:only |do not )?(?:use|code in|program in|develop (?:in|on)) (?!the )",
    r"I am (?:using|running) (?!the |into |out |late)|we (?:need|have) to (?:support|target) ",
    rf"(?=our|this|the (?:\w+ )?(?:project|repo|codebase|team|staging|prod|ci|api|database|backend"
    rf"|frontend|app|config|tests|docs|server|service)){_OURS}"
    + any_of(
        """uses? (?:runs?|listens?)_(?:on|in|at) lives?_(?:in|at|on|under) requires? targets?
        (?:is|are)_(?:written|hosted|deployed|stored|built|pinned|generated|owned|called)"""
    ),
    rf"our (?:[\w-]+ ){{1,3}}(?:is|are) (?:at |on |in |every )?(?:{CAPITAL}|\d|`|https?:)",
    r"(?:our|the) (?:\w+ )?(?:deadline|launch date|code freeze|default branch) is ",
)
_CORRECTION = r"(?:my|our|the|I|we) [^,]{3,80}, not (?!just|only|that|sure|to )\S+(?: \S+)?$"
_CONVENTION = either(
    r"(?!I )[^,]{2,40} (?:should|must) (?:always|never) ",
    r"to \w+[^,]{0,40}, (?:first |you |we )?run ",
)
_DECIDED = either(
    r"(?:I|we|the team) (?:have |has )?(?:decided|agreed|chose|chosen|settled on|opted) (?!to ask)",
    r"decision: ",
)
_CHOSE = either(
    r"(?:I|we) (?:went|are going|am going) with ",
    r"(?:let's|we will) (?:go with|stick with|standardi[sz]e on|switch to|use(?= .* (?:for|as) )) ",
)
_TRIED = r"(?:I|we) (?:have |first )?(?:tried|attempted|experimented with) "
_FINDING = either(
    r"(?:the )?root cause(?: of [^,]{1,60})?(?: was| is|:) ",
    r"the (?:fix|solution|workaround|culprit|bug|problem|issue|cause)(?: (?:for|with) [^,]{1,60})? "
    r"(?:was|turned out to be) ",
    r"the [^,]{1,60} (?:was|were) (?:caused|fixed|solved|resolved) by ",
    r"the [^,]{1,60} (?:failed|crashed|broke|(?:was|were) failing) because ",
    r"(?:(?:I|we) (?:have )?)?(?:fixed|solved|resolved) .{1,80} by \w+ing ",
    r"\w+ing .{2,80} (?:fixed|solved|resolved|did not (?:fix|help|work))\b",
    r"(?:I|we) (?:reverted|rolled back) .* because ",
)

# The first that fits wins.
USER_CUES = (
    Cue(_GOAL, "fact", 0.8),
    Cue(_PREFERENCE, "preference", 0.8),
    Cue(r"I used to ", None, 0.8, "sequel"),
    Cue(_DECIDED, "fact", 0.8),
    Cue(_CHOSE, "fact", 0.7, "anchor"),
    Cue(_TRIED, "episode", 0.7, "outcome"),
    Cue(_FINDING, "episode", 0.7, "work"),
    Cue(_SOMEONE_ELSE, "fact", 0.7),
    Cue(_PERSONAL_FACT, None, 0.8),
    Cue(_CONVENTION, "procedure", 0.7, "work"),
    Cue(_WORK_FACT, None, 0.7, "anchor"),
    Cue(_CORRECTION, None, 0.7, "anchor"),
    Cue(_HABIT, None, 0.7),
    Cue(_PROJECT, "fact", 0.6),
    Cue(_VERDICT, "preference", 0.6, "occasion"),
    Cue(_LIFE_EVENT, "episode", 0.6, "occasion"),
)
# Only what the assistant did or saw. What it advises or supposes is nobody's fact.
ASSISTANT_CUES = (
    Cue(_DECIDED + r"(?!to (?:read|look|check|start|run|search|try))", "fact", 0.5, "work"),
    Cue(r"(?:I|we) went with .* (?:because|over|instead of|rather than) ", "fact", 0.5),
    Cue(_TRIED, "episode", 0.5, "outcome"),
    Cue(_FINDING, "episode", 0.5, "work"),
)

STANDING = r"\b" + any_of(
    """from_now_on from_here_on going_forward moving_forward henceforth in_(?:the_)?future
    by_default as_a_rule in_this_(?:repo|repository|project|codebase) (?:every|each|any)_time
    whenever in_(?:all_)?your_(?:answers|replies|responses)"""
)
FOR_NOW = r"\b" + any_of(
    """for_now this_time this_once right_now at_the_moment today tonight for_this(?!_(?:repo|proj))
    here for_the_rest_of in_this_(?:chat|conversation|case|file|function)"""
)

HEDGED = r"\b" + any_of(
    "maybe perhaps probably possibly likely might someday hypothetically i_(?:think|guess)"
)
# Talk about the conversation itself, or about what the other party has just put forward.
CHATTER = either(
    r"\b(?:like|love|enjoy|liked|loved|enjoyed|enjoying|loving|prefer) "
    + any_of(
        r"""how what where that the_(?:idea|sound|way|thought|concept|fact|look|point|analogy)
        (?:our|the)_(?:\w+_)?(?:chat|conversation|discussion|talk) (?:talking|chatting)_(?:to|with)
        the_(?:\w+_){0,3}(?:ideas?|suggestions?|tips?|options?|recommendations?|examples?)
        to_(?:know|ask|hear|think|say|admit|break_it|bother) (?:learning|hearing)_(?:about|new)"""
    ),
    # "I love the mild evenings" goes on about something named earlier; "the ocean" doesn't.
    r"\bI (?:like|love|enjoy) (?:\w+ing )?the (?-i:[a-z-]+(?:,? [a-z-]+){2,})$",
    r"\bnot (?:like|love) the (?-i:[a-z]+)$|\bagreed with\b|\bdecided to take a (?:break|look)",
    r"\bI (?:like|love) .* (?:idea|suggestion|option)s?$|\bI have (?:heard|read|seen) (?:of|about)",
    r"\b(?:live|living) in (?:fear|hope|a world|the (?:moment|past))\b|\bI play devil",
    r"\b(?:allergic|blind|deaf) to (?:mondays|meetings|work|bad|drama|the (?:fact|idea))\b",
)
ADDRESSED = r"\b(?:you|your|yours)\b"
JOKE = r"\b(?:just kidding|only joking|just joking|i'?m (?:kidding|joking)|jk|j/k)\b|(?:^| )/s\b"
# Whatever follows in the turn is made up.
MAKE_BELIEVE = either(
    r"\b(?:role-?play(?:ing)?(?! games?)|(?:in|my) character|hypothetical(?:ly)?)\b",
    r"(?:^|[,:] |\b(?:let's|please|you|now|just) )(?:pretend|imagine|suppose|assume)\b",
    r"(?:^|[,:] |\byou to )(?:act as|what if|let's say|say (?:i|my|we)\b)",
    r"^you(?: are|'re) (?:now )?an? ",
    r"\b(?:write|tell me|compose) (?:me )?an? (?:\w+ ){0,2}"
    + any_of("story poem monologue dialogue song"),
)
STAGE_DIRECTION = r"(?:^|\n)\*(?-i:[a-z])+s [^*\n]{3,100}\*"
REPORTING = r"\b(?:said|says|told \w+|tells \w+|wrote|writes|asked|claims?|(?:was|is) like)$"
