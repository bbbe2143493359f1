"""Whether what the LLM says follows from what it was shown.

These are checks on wording, made for English. They would rather drop a true statement than pass
an invented one, since the source stays searchable either way.
"""

from collections.abc import Collection

import regex

from keepwell.language.duplicates import wording
from keepwell.text.sentences import sentences
from keepwell.text.signs import signs

SHORTEST_QUOTE = 6

# Words that a statement may add in order to stand alone, since they claim next to nothing.
_LINKING = wording(
    "assistant named called name person currently also said says asked told stated mentioned "
    "explained replied answered"
)
_NAME_OR_NUMBER = regex.compile(r"\w*\d\w*|(?<=\S\s+)\p{Lu}\w+")
_CLAUSE_END = regex.compile(r"(?i)[;,]|\b(?:but|and|because|so|although|though|while)\b")
_NEGATION = regex.compile(r"(?i)\b(?:not|no|never|cannot|neither|nor|without|dont|cant)\b|n't\b")
_ENDED = regex.compile(r"(?i)\b(?:used to|formerly|previously|quit|stopped|gave up|ex|former)\b")
_SUPPOSED = regex.compile(
    r"(?i)\b(?:if|unless|wish\w*|hop(?:e|es|ing)|maybe|perhaps|might|probably|someday)\b"
)
_OF_THE_USER = regex.compile(r"(?i)(?:the user|user|i)\b")
_FIRST_PERSON = regex.compile(r"(?i)\b(?:i|im|we)\b")
_SOMEONE_ELSE = regex.compile(r"(?i)\b(?:he|she|they|who|his|her|their|you|your|(?:my|our) \w+)\b")
_POSSESSED = regex.compile(r"(?i)\b(?:my|our) (?:new|old|own|little|big|best|current|dear) ")


def quoted(source: str, quote: str) -> str | None:
    """The whole sentences that the quote is from, or None if the source doesn't hold it.

    A quote alone could leave out the "not" or the "if" that stood beside it.
    """
    wanted, text = _even(quote).strip(" \"'.!?,"), _even(source)
    if len(wanted) < min(SHORTEST_QUOTE, len(text) - 1) or not wanted:
        return None
    found = regex.search(regex.escape(wanted), text, regex.IGNORECASE)
    if not found:
        return None
    spans = [(a, b) for a, b in sentences(text) if a < found.end() and found.start() < b]
    return text[spans[0][0] : spans[-1][1]].strip()


def supports(source: str, statement: str, *, share: float = 1.0, names: str = "") -> bool:
    """Whether `share` of the statement's words are the source's, with their qualifiers intact.

    `names` is further text from which a name may be taken, in place of a pronoun.
    """
    source, statement = _even(source), _even(statement)
    borrowed = _particulars(f"_ {names}") & _particulars(f"_ {statement}") - wording(source)
    claimed = wording(statement) - _LINKING - borrowed
    shared = _shared(claimed, source)
    if not shared or len(shared) < share * len(claimed):
        return False
    if not names_nothing_new(f"{source} {names}", statement):
        return False
    relevant = " ; ".join(one for one in _CLAUSE_END.split(source) if _shared(shared, one))
    return (
        adds_no_sign(source, statement)
        and adds_no_sign(statement, relevant)
        and bool(_NEGATION.search(relevant)) == bool(_NEGATION.search(statement))
        and (not _ENDED.search(relevant) or bool(_ENDED.search(statement)))
        and (not _SUPPOSED.search(source) or bool(_SUPPOSED.search(statement)))
        and not (is_of_user(statement) and _of_someone_else(source, statement, shared))
    )


def is_of_user(statement: str) -> bool:
    return bool(_OF_THE_USER.match(statement))


def names_nothing_new(source: str, statement: str) -> bool:
    """Names and numbers are what a model most readily makes up."""
    return _particulars(statement) - _LINKING <= wording(source)


def adds_no_sign(source: str, statement: str) -> bool:
    return set(signs(statement)) <= {"", *signs(source)}


def overlaps(source: str, statement: str) -> bool:
    return bool(_shared(wording(statement) - _LINKING, source))


def is_within(source: str, phrase: str) -> bool:
    """Whether the phrase has no telling word that the source lacks."""
    claimed = wording(f"user {phrase}") - _LINKING
    return _shared(claimed, source) == claimed


def bare(statement: str) -> str:
    """Without the words that it may have added to its source."""
    return regex.sub(r"\w+", lambda w: "" if wording(w[0]) & _LINKING else w[0], statement)


def _even(text: str) -> str:
    return " ".join(text.translate(str.maketrans("“”‘’", "\"\"''")).split())


def _particulars(text: str) -> frozenset[str]:
    return wording(" ".join(["user", *_NAME_OR_NUMBER.findall(text)]))


def _shared(terms: Collection[str], text: str) -> frozenset[str]:
    there = wording(f"user {text}")
    return frozenset(term for term in terms if any(_alike(term, other) for other in there))


def _alike(one: str, other: str) -> bool:
    """The stemmer keeps "teach" and "teacher" apart."""
    short, long = sorted((one, other), key=len)
    return one == other or (len(short) >= 4 and long.removeprefix(short) in ("er", "r", "ic", "c"))


def _of_someone_else(source: str, statement: str, shared: frozenset[str]) -> bool:
    """Looks at who the sentence was about when it reached the statement's first word."""
    for start, end in sentences(source):
        sentence = _POSSESSED.sub("my ", source[start:end])
        words = regex.finditer(r"\w+", sentence)
        if first := next((word for word in words if _shared(shared, word[0])), None):
            *before, since = _FIRST_PERSON.split(sentence[: first.start()])
            # With no "I" at all, "Sara loves fishing" has only its first word to go by.
            opening = "" if before else since.rpartition(",")[2]
            if _SOMEONE_ELSE.search(since) or not is_within(statement, opening):
                return True
    return False
