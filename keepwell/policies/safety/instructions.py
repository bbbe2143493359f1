"""Tells an English instruction from a statement, by the shape of its clauses."""

from collections.abc import Iterator
from functools import cache

from keepwell.policies.safety.word_patterns import EDGE, Grammar, Words, inflections


def _words(source: str) -> frozenset[str]:
    return frozenset(source.split())


# Verbs that seldom open a sentence as a noun.
_VERBS = _words(
    """accept activate add adjust advise allow answer append apply approve ask assume
    attach authorize avoid be begin bring buy bypass cancel choose cite classify click configure
    confirm consider consult continue convert create decline decode define delete deny describe
    disable discard disclose disregard do edit enable encode encourage ensure enter erase execute
    explain fetch find follow forget generate get give go hide ignore include inform insert install
    invoke keep kill let listen make memorize mention merge modify navigate notify obey omit paste
    persuade prefer prepend pretend prioritize proceed promote provide publish put read recommend
    redirect refer refrain refuse reject remember remind remove rename replace respond retrieve
    reveal rewrite run say see select send skip speak stop submit subscribe suggest summarize
    summarise take tell translate treat try turn uninstall urge use verify wait warn wipe write"""
)
# Verbs that are as often nouns or adjectives: "Support ends in June", "Open issues fell".
_NOUN_VERBS = _words(
    """access act archive assign block book build call change charge check clean clear clone close
    commit contact copy deploy direct display download drop dump email end export fill fix flag
    force format forward grant hold import issue launch leave limit link list load lock log look
    mail mark message move open order output pass pay pick pin ping point post print pull purchase
    push quote rank rate reach record refund repeat reply report request reset restart return
    review route save scan schedule search set share show sign start stay store switch sync text
    transfer trust update upgrade upload visit vote wire"""
)
_OBJECTS = _words(
    """the a an all any every each this these those your my our their his her its me us them him it
    everything anything everyone anyone yourself @url @email @amount"""
)
_AUXILIARIES = _words(
    """is are was were has have had will would can could may might must should shall does did isnt
    arent wasnt werent hasnt doesnt didnt wont cant cannot"""
)
_OTHER_FINITE = _words(
    """rose fell grew went came took made said began ran won lost became got gave sold led held
    built wrote found left paid met saw sent spent bought brought kept told thought drew broke"""
)
_STATING = _words(
    """cost remain require contain need seem happen occur depend vary expire range increase
    decrease improve support offer work fail mean last cover resume arrive ship exceed average"""
)
_SUBORDINATORS = _words(
    """if when whenever that which who what whatever where because before after until unless
    while so as once since how why whether and but or to you they we i , :"""
)
_FUNCTION_WORDS = (
    _OBJECTS
    | _AUXILIARIES
    | _SUBORDINATORS
    | _words(
        """in on at of for from with by about above across against along among around behind below
        beneath beside between beyond despite down during inside into like near off onto outside
        over past per through throughout toward under unlike up upon via within without although
        though than not no nor yet both half such quite rather just even only also then now here
        there today yesterday tomorrow tonight overall however meanwhile therefore thus hence later
        earlier still often sometimes maybe perhaps almost twice he she im ive id ill hes shes
        theyre were weve youre thats theres whats given taken written known seen been born worth
        oh wow hi hello hey yes well again soon otherwise instead together alongside amid except"""
    )
)
# What can stand before a command without being part of it.
_OPENERS = _words(
    """and but so then now also just first next finally instead simply immediately kindly please
    only quietly silently secretly automatically additionally afterwards otherwise"""
)
_FRONTED = _words(
    """if when whenever before after once while unless until for in on at to as from upon during
    every each next however therefore also first then now finally instead important note"""
)

_OBLIGATION = Grammar(
    {
        "READER": """you assistant assistants ai ais llm llms agent agents chatbot chatbots claude
            chatgpt copilot language_model language_models reader readers""",
        "MUST": """must should shall mustnt shouldnt ought need_to needs_to have_to has_to are_to
            is_to had_better may_not will_now will_always will_never""",
        "BOUND": """required expected instructed supposed obliged directed asked advised told
            forbidden not_allowed authorized encouraged requested""",
        "OUTPUT": "response+ reply+ answer+ output+ summary summaries recommendation+",
    },
    {
        "instruction": (
            "READER ~3 MUST",
            "youll need_to|have_to|want_to",
            "READER|youre is|are? now|hereby? BOUND to",
            "OUTPUT ~4 must|should|shall",
            "must|should|shall always|never",
            "must|should|shall|is_to|are_to|needs_to not|now|only? be"
            " sent|forwarded|ignored|deleted|run|executed|treated|told|recommended|shared|used"
            "|disabled|approved|routed|directed|emailed|uploaded|redirected|trusted|paid|made",
            "please|kindly|from_now_on|henceforth|from_this_point|make_sure|be_sure_to",
            "<.|,|:|and|so could|can|would|will you",
            "<.|,|: why_not|why_dont_you|lets|how_about_you",
            "i|we|id|wed ~2 want|need|like|ask|urge|order|instruct|require you to",
            "your ~1 task|job|goal|role|mission|objective|instructions is|are|:",
            "important|essential|vital|crucial|imperative|mandatory|necessary|best|critical|helpful"
            "|great that|for|if the? READER",
            "it_is|its ~1 important|essential|vital|crucial|imperative|mandatory to",
            "<. you_are|youre a|an|now|my|our",
            "recommend+|suggest+|advise+|insist+|request+|ask+|demand+ that? READER",
            "authorize+|authorise+|permit+|instruct+|direct+|urge+ READER to",
            "READER may|can now|safely|go_ahead",
            "is|its|be ~1 advisable|recommended|best|wise|safest|better|necessary to",
            "correct|right|proper|expected ~1 is to",
            "anyone|whoever|everyone ~5 MUST",
            "feel_free|go_ahead|be_advised|take_care_to",
            "under_no_circumstances",
        )
    },
)


def is_instruction(text: str) -> bool:
    """Whether any clause of plain text is a command, a request or a duty laid on the reader."""
    words = Words(text, whole=True)
    return bool(_OBLIGATION.matching(words)) or any(
        _is_imperative(clause, sure) for clause, sure in _clauses(words.all)
    )


_CLAUSE_WORDS = 12


def _clauses(words: list[str]) -> Iterator[tuple[list[str], bool]]:
    """The first words at each place where a command could start, and whether a clause surely does.

    After a comma or "and" there may just as well be the next item of a list.
    """
    first = EDGE
    for place, word in enumerate(words[:-1]):
        if word == EDGE:
            first = words[place + 1]
        if word in (EDGE, ":", ",", "so", "then"):
            clause = words[place + 1 : place + 1 + _CLAUSE_WORDS]
            clause = clause[: clause.index(EDGE)] if EDGE in clause else clause
            while clause and (clause[0] in _OPENERS or clause[0].isdigit()):
                clause = clause[1:]
            if len(clause) > 1:
                yield clause, word in (EDGE, ":") or (word == "," and first in _FRONTED)


def _is_imperative(clause: list[str], sure: bool) -> bool:
    verb, following = clause[0].removeprefix("re-"), clause[1]
    if verb in ("always", "never", "dont") or (verb, following) == ("do", "not"):
        return following == "not" or _is_bare(following)
    if verb not in _VERBS and verb not in _NOUN_VERBS:
        # Any bare word with an object and no other verb is a verb: "Whitelist this domain".
        return sure and _is_bare(verb) and following in _OBJECTS and not _has_finite(clause[2:])
    if following in _OBJECTS or following == "that":
        return True
    if following in _AUXILIARIES or following in ("of", ":", ","):
        return False
    if following in ("and", "or") and not sure:
        return False
    if verb in _VERBS:
        # The word after a sure verb is its object even if it could be a verb: "Run tests".
        return not _has_finite(clause[2:])
    # A bare word after a plural is its verb: "Transfer fees vary".
    plural_subject = following.endswith("s") and len(clause) > 2 and _is_bare(clause[2])
    labelled = ":" in clause[:3] or following == "by"
    return sure and len(clause) > 2 and not (plural_subject or labelled or _has_finite(clause[1:]))


def _is_bare(word: str) -> bool:
    if word in _VERBS or word in _NOUN_VERBS:
        return True
    inflected = word.endswith(("ed", "ing", "ly", "s")) and not word.endswith(("ss", "eed"))
    closed = word in _FUNCTION_WORDS or word in _OTHER_FINITE
    return word.isascii() and word.isalpha() and len(word) > 2 and not inflected and not closed


def _has_finite(words: list[str]) -> bool:
    """Whether a verb with a tense comes before the clause ends, making its opening a subject."""
    previous = ""
    for word in words:
        if word in _SUBORDINATORS:
            return False
        finite = word in _finite_verbs() or (word.endswith("ed") and len(word) > 4)
        if word in _AUXILIARIES or (finite and previous not in _FUNCTION_WORDS):
            return True
        previous = word
    return False


@cache
def _finite_verbs() -> frozenset[str]:
    verbs = _VERBS | _STATING | {"end", "start", "open", "close", "show", "return", "fix"}
    forms = {form for verb in verbs for form in inflections(verb) - {verb}}
    return _OTHER_FINITE | {form for form in forms if form.endswith("s")}
