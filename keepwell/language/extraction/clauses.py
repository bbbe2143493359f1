"""Cuts a sentence into clauses, and strips the words that only steer a conversation."""

from collections.abc import Iterator
from dataclasses import dataclass

from keepwell.language.extraction.prose import Sentence, masked
from keepwell.language.extraction.wording import any_of, either, opens, pattern, plain, says

_INTERJECTION = any_of(
    """oh ah hm+ um+ uh well ok okay yeah yes yep yup no nope sure right wow hey hi hello thanks
    thank_you sorry oops lol haha great cool nice perfect alright exactly absolutely wait look
    anyways? besides again first second lastly you_know i_mean of_course in_fact after_all"""
)
_MARKER = any_of(
    """actually honestly basically frankly personally unfortunately luckily also
    plus and but so however btw fyi by_the_way to_be_honest tbh for_what_it's_worth for_context
    for_reference for_the_record just_so_you_know heads_up as_you_know on_that_note that_said
    on_a_(?:side|different|related)_note one_more_thing as_i_(?:said|mentioned)(?:_earlier|_before)?
    for_(?:example|instance)
    in_case_it_(?:matters|helps) if_it_(?:matters|helps) quick_(?:note|update|thing)"""
)
_NOTICING = any_of("reali[sz]ed noticed remembered found discovered admit say mention confess")
_OPENERS = either(
    rf"{_INTERJECTION}(?:[,!:.]+| -|(?= (?:i|my|we|and|so|by|speaking)\b))",
    rf"{_MARKER}[,:]?(?: -)?",
    r"(?:now|update|correction|edit|ps|p\.s\.|context|background)[,:]",
    r"(?:speaking|talking) (?:of|about) [^,;]{1,80}[,;]",
    r"(?:that|this|it|which) reminds me(?: that|,|:)",
    rf"i(?:'ve| have)? (?:\w+ ){{0,2}}{_NOTICING}(?: that|,)?(?= (?:i|my|we)\b)",
    r"(?:since|because|given that|seeing as|as|although|though)(?= (?:i|my|we|our)\b)",
    r"[^;]{0,120}\b(?:how much|why)(?= i (?:\w+ly )?(?:like|love|enjoy|hate|dislike|prefer) )",
    r"[^\w\s\"'`*(]+",
)
_TOLD_TO_KEEP = (
    r"(?:please |just |(?:can|could) you (?:please )?|i want you to )?"
    + any_of("remember keep_in_mind bear_in_mind don't_forget note for_future_reference")
    + r"(?: that |: |, |(?= (?:i|my|we|our)\b) )"
)
_FILLERS = (
    (r"(?<=\bbut) (?:honestly|actually|frankly|really),", ""),
    (r"(?<=\w) (?:actually|honestly|literally|basically)(?= \w)", ""),
    (r", (?:you know|like|i mean|um|uh|actually|honestly|by the way),", ""),
    (
        r"(?:,? (?:by the way|btw|lol|haha|tbh|fyi)|, "
        + any_of("you_know though actually honestly please thanks too ok okay")
        + r")+[.!?]*$",
        ".",
    ),
)

_AUXILIARY = any_of("can could would will should shall do does did is are was were have has may")
_ASKING = either(
    rf"{_AUXILIARY}(?:n't)? (?:you|i|we|it|there|that|this|they)\b",
    any_of("what how why any"),
    rf"(?:which|where|when|who)(?:'s| {_AUXILIARY}| \w+ (?:should|would|do|can))",
    any_of(
        """please give_me tell_me show_me help_me let_me
        let's(?!_(?:go_with|stick_with|use|switch_to|standardi[sz]e)) suggest recommend
        explain find_me write_me thanks thank_you"""
    ),
    any_of("write try fix make do keep change redo rewrite refactor")
    + r" (?:it|this|that|again)\b",
)
_SUBJECT = either(
    r"(?:(?:now|lately|recently|honestly|actually|these days|currently),? )?"
    + any_of("i im we it they he she you that's that_(?:is|was) this_is there's there_(?:is|are)"),
    r"(?:my|our|his|her|their|the) (?:[\w'-]+ ){1,3}?"
    + any_of(
        r"""is are was were has have had can can't will just don't doesn't
        [a-z]{2,}[^s\W]s(?=_\w)"""
    ),
    any_of("by_the_way speaking_of from_now_on always never"),
)
_CONJUNCTION = any_of("and but so yet though although because since especially_since as")
_BREAK = either(
    r"; ",
    r" -{1,2} ",
    rf"[,:] (?:{_CONJUNCTION},? )?(?={_SUBJECT}|{_ASKING})",
    r", (?:so|but) | as (?=i(?:'m| am) )",
    r", (?=which )",
    rf" (?:and|but|so|because|since) (?=(?:now )?(?:i|im|we)\b|please\b|{_AUXILIARY} you\b)",
    r" (?:and|but|so) (?=my (?:[\w'-]+ ){1,2}(?:is|are|has)\b|(?:what|how) (?:should|do|can)\b)",
    r" (?=(?:can|could|would) you\b)",
)
# These set the scene for the clause that follows, and are no statement alone.
SETTING = any_of(
    """when whenever if unless before after while once until for in on at as during with every
    lately recently now nowadays these_days currently yesterday today last this_(?:year|month|week)
    usually normally typically generally from_now_on going_forward growing_up back_in"""
)
_JOINT_SUBJECT = r"(?:my|our) [\w-]+(?: (?-i:[A-Z])\w+)?$|(?-i:[A-Z])\w+$"


@dataclass(frozen=True, slots=True)
class SaidClause:
    text: str
    """Without markers, fillers or final punctuation."""
    plain: str
    joiner: str
    """What stood between it and the clause before; empty at the start of a sentence."""
    sentence: Sentence
    asks: bool
    """Whether it is a question or a request."""
    insisted: bool
    """Whether the speaker asked for it to be remembered."""


def clauses(sentence: Sentence) -> list[SaidClause]:
    text = _unmarked(sentence.text)
    for filler, replacement in _FILLERS:
        text = pattern(filler).sub(replacement, text)
    parts = list(_parts(text))
    found: list[SaidClause] = []
    for at, (joiner, part) in enumerate(parts):
        part = _unmarked(part)
        told = pattern(_TOLD_TO_KEEP).match(part)
        part = _unmarked(part[told.end() :]) if told else part
        questioned = at == len(parts) - 1 and "?" in part[-3:]
        # "Remember that restaurant?" asks, although "can you remember that ...?" tells.
        asks = opens(_ASKING, part) or (questioned and not (told and "you" in told[0]))
        part = part.rstrip(" .!?,;:")
        if part:
            joiner = joiner if found else ""
            found.append(
                SaidClause(part, plain(part), joiner, sentence, asks, bool(told) and not asks)
            )
    return found


def _unmarked(text: str) -> str:
    while found := pattern(rf"{_OPENERS}(?: |$)").match(text):
        text = text[found.end() :]
    return text


def _parts(text: str) -> Iterator[tuple[str, str]]:
    joiner, start = "", 0
    for found in pattern(_BREAK).finditer(masked(text)):
        part, rest = text[start : found.start()], text[found.end() :]
        bare = _unmarked(part + ",").rstrip(",")
        sets_scene = found[0] == ", " and opens(SETTING, bare) and "," not in bare
        if (
            (sets_scene and not (opens("as an? ", bare) and opens(_ASKING, rest)))
            or (found[0] == " and " and opens(_JOINT_SUBJECT, bare))
            or (found[0] == " " and (not bare or opens(either(_ASKING, SETTING), bare)))
            or says(rf"^{_TOLD_TO_KEEP}$", bare + found[0])
        ):
            continue
        yield joiner, part + ("," if not bare else "")
        joiner, start = found[0], found.end()
    yield joiner, text[start:]
