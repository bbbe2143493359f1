"""Tells a standing instruction from a request that holds only once."""

from keepwell.language.contradiction.stems import PAST_FORMS, stem, words
from keepwell.language.contradiction.verbs import KNOWN
from keepwell.language.extraction import cues
from keepwell.language.extraction.references import content_words
from keepwell.language.extraction.statements import is_tool
from keepwell.language.extraction.wording import any_of, either, opens, pattern, plain, says

_FURTHER_VERBS = words("""explain cite show list mention touch edit modify force force-push print
    raise throw sort quote summarize summarise translate double-check confirm verify assume rebase
    mock hardcode hard-code spell refer apologize apologise stick leave annotate comment remind
    warn look search provide""")
_POLITE = (
    r"\b(?:(?:can|could|would|will) you(?: please)?|please|i(?:'d| would) like you to"
    r"|i (?:want|need) you to|you (?:should|must|need to)"
    r"|(?:make sure|be sure|remember) (?:to|you)) "
)
_SCENE = r"(?:(?:when|whenever|before|after|if|for|in|on|every time|each time) [^,]{1,100}, )"
_ORDER = (
    rf"(?P<scene>{_SCENE})?(?P<force>always |never |do not ever |do not |only |stop )?"
    r"(?P<verb>[a-z-]+)\b(?P<object> (?:the|all|your|my) )?"
)
# "Do" and "have" open both orders and questions.
_QUESTION = r"(?:do|have|can|will|should) (?:not )?(?:you|I|we|they)\b"
_SAYINGS = either(
    any_of("never_(?:mind|say_never|give_up|know) always_(?:have|be_yourself) do_not_worry"),
    r"(?:always|never) \w+$",
)
# "When I ask for code, ..." recurs; "when you are done, ..." doesn't.
_RECURRING = r"when (?:i (?:ask|say|paste|send|share)|you (?:write|answer|reply|commit)|\w+ing)\b"
# Between two tools a choice lasts; between "a list" and "a set" it is about the code at hand.
_TOOL_CHOICE = r"use (\S+?),? (?:not|instead of|rather than) (\S+)$|do not use (\S+)$"
_MANNER = either(
    r"(?:keep|make) (?:your |all )?(?:\w+ )?(?:answers|replies|responses|explanations) \w",
    r"(?:stop|quit) (?:using|adding|apologi[sz]ing|saying|asking|putting|calling|suggesting)\b",
)


def standing_rule(text: str) -> str | None:
    """The rule as a bare order, if the clause gives one."""
    order = pattern(_POLITE).sub("", text)
    worded = plain(order)
    if says(cues.FOR_NOW, worded) or opens(_SAYINGS, worded) or opens(_QUESTION, worded):
        return None
    choice = pattern(_TOOL_CHOICE).match(worded)
    if opens(_MANNER, worded) or (choice and all(map(is_tool, filter(None, choice.groups())))):
        return order
    bare = pattern(rf"^{cues.STANDING}(?<!time)(?<!whenever),? ").sub("", worded)
    found = pattern(_ORDER).match(bare)
    if not found or not _is_imperative(found["verb"].lower(), bool(found["object"])):
        return None
    lasts = (
        says(r"always|never|ever", found["force"] or "")
        or says(cues.STANDING, worded)
        or bool(found["scene"] and opens(_RECURRING, bare))
    )
    return order if lasts else None


def _is_imperative(word: str, has_object: bool) -> bool:
    inflected = word in PAST_FORMS or says(r"(?:[^e]ed|...ing|[^s]s)$", word)
    is_verb = stem(word) in KNOWN or (has_object and bool(content_words(word)))
    return word in _FURTHER_VERBS or (is_verb and not inflected and word != "think")
