"""Turns a short answer into a statement, where the question leaves one reading."""

from keepwell.language.contradiction.classes import classes_of
from keepwell.language.extraction.prose import sentences
from keepwell.language.extraction.wording import (
    CAPITAL,
    any_of,
    either,
    opens,
    pattern,
    plain,
    says,
)

_LONGEST_QUESTIONER = 4_000
_YES = rf"{any_of('yes yeah yep yup correct')}(?:,? i (?:am|do|have))?$"
_NO = rf"{any_of('no nope')}(?:,? i (?:am|do) not)?$"
_LEAD = r"^(?:(?:oh|um|well|hmm|definitely|mostly|it is|that is|that would be|in|at),? )+"
_NO_ANSWER = either(
    r"\b" + any_of("i you it that this not no none nothing why what idk dunno maybe probably is"),
    any_of(
        "yes yeah ok okay sure thanks hi hello skip pass guess nope whatever depends both either"
    ),
    any_of("never nowhere somewhere anything secret private good hmm lol sorry later stop"),
)
_VALUE = r"[\w'&+#./-]+(?:,? [\w'&+#./-]+){0,4}$"
_NAME = rf"{CAPITAL}[\w'.-]*(?:,? {CAPITAL}[\w'.-]*){{0,2}}$"
_ATTRIBUTE = any_of(
    r"(?:favou?rite|preferred)_\w+(?:_\w+)? name job occupation time_?zone birthday \w+'s_name"
)

# A question, the shape of an answer to it, and the statement that the two make.
_OPEN = (
    (r"what (?:should|can|may|do) i call you", _NAME, "My name is {}"),
    (r"where (?:do you live|are you (?:based|located|living))", _NAME, "I live in {}"),
    (r"(?:what|which) (?:city|town|country) do you live in", _NAME, "I live in {}"),
    (r"where are you from", _NAME, "I'm from {}"),
    (r"where do you work", _NAME, "I work at {}"),
    (r"how old are you", r"\d\d?$", "I'm {} years old"),
    (r"what do you do for (?:a living|work)", _VALUE, "My job is {}"),
    (r"what are you allergic to", _VALUE, "I'm allergic to {}"),
    (r"do you have any (?:food )?allergies", _VALUE, "I'm allergic to {}"),
    (rf"what is your ({_ATTRIBUTE})", _VALUE, "My {1} is {0}"),
    (r"(?:what|which) (\w+(?: \w+)?) do you use", _VALUE, "I use {0} as my {1}"),
    (
        r"(?:what|which) (?:kind|type|sort) of (\w+) do you (like|enjoy)",
        _VALUE,
        "In {1}, I {2} {0}",
    ),
)
_CLOSED = (
    (r"are you ((?:(?! or | any ).)+)", "I'm {}", "I'm not {}"),
    (r"do you (?!want|need|think|mean|mind|prefer)((?:(?! or | any ).)+)", "I {}", "I don't {}"),
)
_CHOICE = r"do you (?:usually |generally )?(prefer|use) ([\w -]{1,30}) or ([\w-]{1,30})"


def resolve(answer: str, asked: str) -> str | None:
    """What the sentence `answer` states, as a reply to the only question in the turn `asked`."""
    if len(asked) > _LONGEST_QUESTIONER or "?" in answer:
        return None
    questions = [each.text for each in sentences(asked) if each.text.endswith("?")]
    if len(questions) != 1:
        return None
    question = pattern(r"^(?:(?:and|so|also|\w+,|by the way,) )+").sub("", plain(questions[0][:-1]))
    answer = plain(answer.rstrip(".! "))
    for asking, affirmed, denied in _CLOSED:
        found = pattern(asking).fullmatch(question)
        # "No" to a fact is seldom worth keeping, unless it is about what someone can eat or use.
        if found and (opens(_YES, answer) or (opens(_NO, answer) and _is_worth_denying(found[1]))):
            wording = affirmed if opens(_YES, answer) else denied
            return wording.format(pattern(r"\byour\b").sub("my", found[1]))
    value = pattern(_LEAD).sub("", pattern(r"^(?:yes|yeah),? ").sub("", answer))
    if says(_NO_ANSWER, value):
        return None
    choice = pattern(_CHOICE).fullmatch(question)
    if choice and value.lower() in (choice[2].lower(), choice[3].lower()):
        return f"I {choice[1]} {value.lower() if value.lower() in question else value}"
    for asking, shape, wording in _OPEN:
        if (found := pattern(asking).fullmatch(question)) and opens(shape, value):
            return wording.format(value, *found.groups())
    return None


def _is_worth_denying(predicate: str) -> bool:
    return opens(r"(?:eat|drink|like|enjoy) ", predicate) or "diet" in classes_of(predicate)
