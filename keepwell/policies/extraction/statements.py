"""Judges one statement: whether it is worth keeping, as what kind, and how surely."""

from keepwell.domain import Kind
from keepwell.policies.contradiction.classes import classes_of
from keepwell.policies.extraction import cues
from keepwell.policies.extraction.clauses import SETTING
from keepwell.policies.extraction.cues import Cue, Need
from keepwell.policies.extraction.references import content_words
from keepwell.policies.extraction.wording import CAPITAL, either, opens, pattern, says
from keepwell.policies.kind_cues import CODE, WORK_WORDS
from keepwell.policies.kinds import infer_kind

_SELF = Cue("", "identity", 0.9)
_SCENE = either(
    rf"(?!if|unless){SETTING}[^,]{{0,80}}, ",
    r"(?:now|lately|recently|these days|nowadays|currently|yesterday|last \w+|from now on|at work) ",
)
_SEQUEL = r"\b(?:but|now|any ?more|lately|these days|no longer)\b"
_ABOUT_SELF = r"(?:I|my|call me)\b"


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
        return _SELF
    for cue in cues.USER_CUES if by_user else cues.ASSISTANT_CUES:
        if opens(cue.opening, main) and (cue.needs is None or _has(cue.needs, whole)):
            return None if cue.kind != "episode" and says(cues.FOR_NOW, clause) else cue
    return None


def kind_of(cue: Cue, statement: str) -> Kind:
    if cue.needs == "sequel" and says(r"\b(?:(?:dis)?like|love|hate|enjoy|into|fan)", statement):
        return "preference"
    return cue.kind or infer_kind(statement)


def _has(need: Need, text: str) -> bool:
    if need == "anchor":
        return _is_anchored(text)
    return says({"outcome": cues.OUTCOME, "sequel": _SEQUEL, "occasion": cues.OCCASION}[need], text)


def _is_anchored(text: str) -> bool:
    return (
        says(rf"\d| (?!I\b|AI\b){CAPITAL}", text)
        or says(CODE, text)
        or any(
            word.removesuffix("s") in WORK_WORDS or classes_of(word) for word in content_words(text)
        )
    )
