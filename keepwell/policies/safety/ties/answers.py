"""A value that follows a label or a question: on a later line, or in the next turn."""

import re
from collections.abc import Iterator

from keepwell.policies.safety.detector import Span
from keepwell.policies.safety.passwords import PASSWORD_WORDS, is_ordinary
from keepwell.policies.safety.ties.names import QUOTED, Tie, bare, may_name_a_secret, named
from keepwell.policies.safety.ties.tables import RULE

_REACH = 300
"""How far into an answer its value is looked for, and how far back a bare word's question."""
_SENTENCE = r"(?:[^.!?\n。؟]|[.!?](?=\w))++[.!?。؟]?"
_ASKS = (
    r"(?i)\b(?:which|what(?:'?s| is| was| are| were)?|send|give|tell|paste|share|enter|provide"
    r"|type|text"
    r"|need|have|got|know|remember|remind|get|confirm|supply|here'?s|here is|this is)\b"
)
_ASKS_ABOUT = (
    r"(?i)^\W*(?:(?:and|so|but|ok)\W+)?(?:when|where|why|how|who)\b(?! about)"
    r"|\b(?:never|don't|do not|shouldn't|no need)\b(?! (?:have|know|remember))"
)
# What ends a noun phrase, so that "password manager" names no password.
_PHRASE_END = (
    r"(?i)[,:;?!.(؟]| (?=(?:for|to|of|on|in|at|from|and|or|so|is|was|please|again|here|now|then|you"
    r"|that|which|when|if|do|did|should|would|with|below|first|before|as|we|i)\b)"
)
# What is said in reply rather than being the answer.
_REPLY_WORDS = """
    i me we us you he she they them thanks thank thx cheers please sure yeah yep yup nope nah okay
    alright right sorry oops hello hiya dunno unsure forgot forget idk maybe perhaps later tomorrow
    today tonight soon wait hold moment second minute hmm hmmm umm ummm haha huh lol nevermind skip
    stop cancel continue proceed next done retry again help ask check let look try guess cool great
    nice perfect awesome confidential personal classified nothing whatever whoops pardon seriously
    blank expired lost sent submit login username email confirm save return raise break else
    absolutely course indeed exactly agreed understood gotcha obvious online offline upstairs
    downstairs yikes wow whoa oof ouch ugh argh damn meh hey gracias danke merci nein
    nobody anybody somebody anyone someone ever about get got know think had did do does dont cant
    would could were am yet back then than because"""
_REPLIES = frozenset(_REPLY_WORDS.split())
_SPEAKER = (
    r"[ \t]{0,80}+(?:(?:[>*•-]|\d{1,2}[.)]) ){0,2}(?:\[[^\]\n]{1,30}\] ?)?"
    r"(?:\*{0,2}[^\W\d]{1,20}+(?: [A-Z]\w{1,20}+)?\*{0,2}:\*{0,2} )?"
)
_WORD = rf"{QUOTED}(?!\w)|[^\s，。]++"
_LEADS = (
    r"(?i)(?:\b(?:it'?s|that'?s|is|was|be|try|use|it to|make it|this one|its|es|ist|c'est|just"
    r"|still|now|probably|maybe)|[:=/是]|[,;] to)\s*\Z"
)
_OTHER_THING = (
    r"(?i)\b(?:user(?: ?name)?|login|account|e-?mail|host|server|port|name|ssid|network|id|ticket"
    r"|version|branch|commit|file|error|room|year)(?:'s| is| was|:|=)?\s*\Z"
)
_OPENS = r"(?:\A|[\n,.!;—-]|(?i:\b(?:and|lol|haha|oh|ok|um+|sure|yes|yeah)))\s*\Z"
_CLOSES = (
    r"(?i)[ \t\r]*+(?:\Z|[^\w\s/]|\n|(?:i think|i guess|i believe|but|if|or|for|btw|though|all|with"
    r"|no|please|thanks|now|should|will|is|then|lol|and (?:the|it|i|don't|please))\b)"
)
# After "it's X", what shows that X was the secret and not a remark on it.
_ASIDE = r"(?:but |and )?(?:don't|do not|please|keep|all |no spaces|with an? |i think|one word)"
_NO_LABEL = r"[;(=|│]|\S(?:\t|  )|,(?! )|\w\.\w|\bpass\Z"
_STATEMENT = r"\s*(?:if|elif|for|while|with|def|class|case|except|import|from|return)\b"


def across_turns(before: str, text: str) -> Iterator[Tie]:
    if not may_name_a_secret(before):
        return
    # One name of each type is enough, and keeps a long turn of questions linear.
    asked: dict[tuple[str | None, bool], str] = {}
    earlier = ""
    for sentence in re.finditer(_SENTENCE, before):
        # "It needs a password. Can you send it?"
        refers = re.search(rf"{_ASKS}(?: me| us)? (?:it|one|that)\b", sentence[0])
        said = f"{refers[0]}: {earlier}".replace(" a ", " the ") if refers else ""
        earlier = sentence[0]
        names = [*_asked(said), *_asked(sentence[0])]
        if not names and sentence[0].endswith("?"):  # a bare word answers this one instead
            asked = {(kind, False): name for (kind, _), name in asked.items()}
        for name, direct in names:
            last = len(before) - sentence.end() <= _REACH
            asked[named(name), direct and last] = name
    for (_, direct), name in asked.items():
        yield from _answers(name, direct, text, 0, len(text))


def read(text: str) -> Iterator[Tie]:
    filler = re.compile(rf"(?:[ \t\r]*+\n|[ \t]{{0,80}}+(?:```\w{{0,20}}+\r?|{RULE})\n){{1,4}}")
    for sentence in re.finditer(_SENTENCE, text):
        said, end = sentence[0].rstrip(), sentence.end()
        if not may_name_a_secret(said):
            continue
        gap = filler.match(text, end)
        start = gap.end() if gap else end
        line_end = start + len(text[start : start + 2 * _REACH].partition("\n")[0])
        if said.endswith(("?", "؟")):
            for name, direct in _asked(said):
                yield from _answers(name, direct and bool(gap), text, start, line_end)
        elif gap:
            yield from _labelled(said, gap[0], text, start)


def _labelled(label: str, gap: str, text: str, start: int) -> Iterator[Tie]:
    """The value that has the line under a label to itself."""
    label = label[-_REACH:]
    opener = re.search(r"(?:[:=]|\bis)[*_]{0,2}(?: ?(?:[|>][-+]?|\())?\Z", label)
    names = [label[: opener.start()] if opener else label]
    name = next(filter(named, [*names, *_phrases(label)]), None)
    if not name or re.match(_STATEMENT, label) or (not opener and re.search(_NO_LABEL, label)):
        return
    firm = bool(opener and (name in names or any(_asked(label))))
    line = re.compile(
        rf"[ \t]{{0,80}}+(?:[>*•-] |\d{{1,6}}[→\t] *+)?"
        rf"(?P<value>{QUOTED}|[a-z]++(?: [a-z]++){{3,7}}|\S*[^\s,;.:>])"
        r"[,;.]?(?:[ \t\r]*+(?:\n|\Z)| +(?:[#(]|- |is ))"
    )
    column = "---" in gap and label.islower()
    while found := line.match(text, start):
        value = bare(text, *found.span("value"))
        if not _is_reply(text[slice(*value)]):
            yield Tie(name, value, firm or column)
        start = found.end()
        if not column or named(found["value"]):
            break


def _asked(sentence: str) -> Iterator[tuple[str, bool]]:
    """The secrets that a sentence asks for or announces, and whether it does so outright."""
    sentence = sentence.strip()[-_REACH:]
    if not may_name_a_secret(sentence) or re.search(_ASKS_ABOUT, sentence):
        return
    asks = re.search(_ASKS, sentence)
    opens = sentence.rstrip("*_").endswith(("?", "؟", ":", " is"))
    if not (asks or opens):
        return
    found = {}
    for name in _phrases(sentence):
        if kind := named(name):
            outright = bool(asks) or len(sentence.split()) <= 4 or not sentence.endswith("?")
            found[kind] = name, outright and not re.search(r"(?i)\b(?:an?|any) ", name)
    yield from found.values()
    # In "Which password opens it?" a verb ends the name, but "manager" could as well continue it.
    if subject := not found and re.search(r"(?i)\b(?:which|what)((?: \w+){1,3}) ", sentence):
        words = subject[1].split()
        names = (" ".join(words[:count]) for count in range(1, len(words) + 1))
        yield from ((name, False) for name in names if named(name))
    # The rules above are English. In other languages, any question with the word will do.
    other = re.search(f"(?i){PASSWORD_WORDS}", sentence)
    if other and opens and not found and not re.match(r"(?i)pass(?!wort)", other[0]):
        yield "password", False


def _phrases(sentence: str) -> list[str]:
    return [" ".join(["the", *part.split()[-3:]]) for part in re.split(_PHRASE_END, sentence)]


def _answers(name: str, direct: bool, text: str, start: int, end: int) -> Iterator[Tie]:
    """Each word that stands where an answer would: alone in its clause, or after "it's"."""
    start += len(re.split(f"\\A({_SPEAKER})", text[start : start + _REACH])[1])
    reply = text[start : min(end, start + _REACH)]
    whole = re.fullmatch(
        rf"(?is)\s*(?:(?:sure|ok|okay|yes|yeah|oh)\W+)?(?:i think )?"
        rf"(?P<led>(?:it'?s|it is|that'?s) )?"
        rf"(?P<value>{QUOTED}|[\w-]++|(?-i:[a-z]++(?: [a-z]++){{2,7}})|\d(?:[ -]?\d){{3,7}})"
        rf"(?(led)(?:[.,]? {_ASIDE}.*)?)\.?\s*",
        reply,
    )
    if whole and not _is_reply(whole["value"]):
        yield Tie(name, bare(text, *(start + at for at in whole.span("value"))), direct)
    for word in re.compile(_WORD).finditer(text, start, end):
        if word.start() > start + _REACH:
            break
        if len(word[0]) < 3 or (word[0].isalpha() and word[0].islower() and len(word[0]) < 32):
            continue
        value = _trimmed(text, *word.span())
        quoted = word[0][0] in "\"'"
        before = text[max(start, word.start() - 30) : word.start()]
        if re.search(_OTHER_THING, before):
            continue
        led = re.search(_LEADS, before)
        after = text[value[1] : min(end, value[1] + 30)]
        alone = re.search(_OPENS, before) and re.match(_CLOSES, after)
        # A long random string is a key wherever it stands in the answer to a request for one.
        long = direct and len(word[0]) >= 20 and named(name) != "password"
        if led or alone or long:
            yield Tie(name, value, direct and bool(led) and quoted and word.start() - start < 20)


def _trimmed(text: str, start: int, end: int) -> Span:
    word = text[start:end].rstrip(".,;:?)")
    lead = re.match(r"[(\u3040-\u9fff]*", word)
    return bare(text, start + (lead.end() if lead else 0), start + len(word))


def _is_reply(value: str) -> bool:
    words = re.findall(r"[a-z\d']+", value.lower()) if value.isascii() else []
    if (len(words) > 2 and value[0] in "\"'`") or re.search(r"[\d@#$%^&+=~]", value):
        return False
    if len(words) > 2:  # a passphrase, unless the rest of it reads as a sentence
        return " " in value and (words[0] in _REPLIES or _has_reply_word(words[1:]))
    return _has_reply_word(words)


def _has_reply_word(words: list[str]) -> bool:
    return any(word in _REPLIES or is_ordinary(word, endings=False) for word in words)
