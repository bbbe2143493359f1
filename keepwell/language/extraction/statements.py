"""Judges one statement: whether it is worth keeping, as what kind, and how surely."""

from keepwell.domain import Kind
from keepwell.language.contradiction.classes import CALENDAR, PLACES, classes_of
from keepwell.language.contradiction.stems import words
from keepwell.language.extraction import cues
from keepwell.language.extraction.clauses import SETTING
from keepwell.language.extraction.cues import Cue, Need
from keepwell.language.extraction.references import content_words
from keepwell.language.extraction.wording import CAPITAL, any_of, either, opens, pattern, says
from keepwell.language.kind_cues import CODE, WORK_WORDS
from keepwell.language.kinds import infer_kind

_SELF = Cue("", "identity", 0.9)
_NEWS = Cue("", "fact", 0.7)
_SCENE = either(
    rf"(?!if|unless){SETTING}[^,]{{0,80}}, ",
    any_of(r"now lately recently these_days nowadays currently yesterday last_\w+ at_work") + " ",
)
_SEQUEL = r"\b(?:but|now|any ?more|lately|these days|no longer)\b"
_FAULTS = words("""test build timeout race lock deadlock leak index import exception error crash
    header cookie regex request socket port driver library version certificate encoding
    everywhere""")
# The word classes that are no sign of technical work.
_EVERYDAY = (
    PLACES
    | CALENDAR
    | words("""spelling language faith colour occupation transport length
    visibility progress priority level attachment dwelling theme drink seat register health""")
)
_ROLE = r"I am (?:an?|the) (?:[\w-]+ ){0,2}?(\w+)(?:$|,| (?:at|of|in|for)\b)"
_ABOUT_SELF = r"(?:I(?! have been (?!living)\w+ing)|my|call me)\b"


def cue_for(clause: str, whole: str, *, by_user: bool) -> Cue | None:
    """The cue that a plain clause opens with. `whole` adds the clauses that stay with it."""
    if says(cues.HEDGED, clause) or says(cues.CHATTER, clause) or not content_words(clause):
        return None
    scene = pattern(_SCENE).match(clause)
    main = clause[scene.end() :] if scene else clause
    # Taste in how the assistant behaves is the one thing said to "you" that lasts.
    if says(cues.ADDRESSED, clause) and not opens(r"I \w+ (?:it )?(?:when|if|that) you\b", main):
        return None
    if by_user and opens(_ABOUT_SELF, main) and infer_kind(main) == "identity":
        return _NEWS if opens(rf"my (?:\w+ )?{cues.KIN}(?!.*\b(?:is|are)\b)", main) else _SELF
    if by_user and (role := pattern(_ROLE).match(main)) and "occupation" in classes_of(role[1]):
        return _SELF
    for cue in cues.USER_CUES if by_user else cues.ASSISTANT_CUES:
        if opens(cue.opening, main) and (cue.needs is None or _has(cue.needs, whole)):
            return None if cue.kind != "episode" and says(cues.FOR_NOW, clause) else cue
    return None


def kind_of(cue: Cue, statement: str) -> Kind:
    if cue.needs == "sequel" and says(
        r"\b(?:(?:dis)?like|love|hate|enjoy|prefer|into|fan)", statement
    ):
        return "preference"
    return cue.kind or infer_kind(statement)


def _has(need: Need, text: str) -> bool:
    if need == "anchor":
        return says(rf"\d| (?!I\b|AI\b){CAPITAL}", text) or _is_technical(text)
    if need == "work":
        return _is_technical(text)
    return says({"outcome": cues.OUTCOME, "sequel": _SEQUEL, "occasion": cues.OCCASION}[need], text)


def is_tool(word: str) -> bool:
    """Whether the word names a known piece of software or a technical choice."""
    return bool(classes_of(word) - _EVERYDAY)


def _is_technical(text: str) -> bool:
    nouns = {form for word in content_words(text) for form in (word, word.removesuffix("s"))}
    return (
        says(CODE, text)
        or bool(nouns & _FAULTS or nouns & WORK_WORDS)
        or any(map(is_tool, pattern(r"[\w.+#-]+").findall(text)))
    )
