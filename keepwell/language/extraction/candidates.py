"""Reads a turn's clauses in order and gathers the statements worth keeping."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from keepwell.domain import Kind, Turn
from keepwell.language.extraction import cues
from keepwell.language.extraction.answers import resolve
from keepwell.language.extraction.clauses import SaidClause, clauses
from keepwell.language.extraction.prose import Sentence, masked, own_sentences
from keepwell.language.extraction.references import content_words, dangling, names_something
from keepwell.language.extraction.rules import standing_rule
from keepwell.language.extraction.statements import cue_for, kind_of
from keepwell.language.extraction.voice import about
from keepwell.language.extraction.wording import CAPITAL, opens, pattern, plain, says
from keepwell.language.kinds import infer_kind
from keepwell.text.framing import unframe

MOST_PER_TURN = 5
_LONGEST = 400
_INSISTED = 0.95
_RULE = 0.85
_ANSWERED = 0.7
_UNNAMED = frozenset({"", "user", "the user", "human", "me", "you"})
# Cutting a statement at one of these could change what it means.
_QUALIFYING = r"\b(?:but|because|since|though|although|yet)\b"
_ASIDE = (
    r"I (?:am (?:not sure|wondering|curious|looking)|was (?:wondering|hoping)|need|want|would)\b"
)
_REACTION = (
    r"I (?:am \w+ing to |did not |do not )?(?:(?:dis)?like|love|hate|enjoy)e?d? (?:it|them)$"
)


@dataclass(frozen=True)
class Keepable:
    content: str
    kind: Kind
    confidence: float
    quote: str
    """The exact sentences of the turn that it comes from."""


@dataclass(frozen=True, slots=True)
class _Find:
    text: str
    kind: Kind
    confidence: float
    first: Sentence
    last: Sentence


def extract_memories(turn: Turn, previous: Turn | None) -> list[Keepable]:
    """At most `MOST_PER_TURN` statements that stand alone, in the order in which they were made."""
    if turn.role not in ("user", "assistant") or turn.source == "external":
        return []
    sentences = _earnest(turn, previous)
    said = [clause for sentence in sentences for clause in clauses(sentence)]
    finds = [*_answer(turn, previous, sentences), *_statements(said, turn.role == "user")]
    unique = {find.text.casefold(): find for find in finds if len(find.text) <= _LONGEST}
    best = sorted(unique.values(), key=lambda find: -find.confidence)[:MOST_PER_TURN]
    return [_candidate(find, turn) for find in unique.values() if find in best]


def _earnest(turn: Turn, previous: Turn | None) -> list[Sentence]:
    """The author's own sentences, up to where make-believe begins."""
    if any(says(cues.STAGE_DIRECTION, each.content) for each in (turn, previous) if each):
        return []
    sentences = own_sentences(turn.content)
    if any(says(cues.JOKE, sentence.text) for sentence in sentences):
        return []
    unframed = unframe(turn.content).text
    earnest = []
    for sentence in sentences:
        if says(cues.MAKE_BELIEVE, masked(sentence.text)):
            break
        if unframed is turn.content or turn.content[sentence.start : sentence.end] in unframed:
            earnest.append(sentence)
    return earnest


def _answer(turn: Turn, previous: Turn | None, sentences: Sequence[Sentence]) -> Iterator[_Find]:
    if turn.role != "user" or not sentences or not previous or previous.role != "assistant":
        return
    first = sentences[0]
    if statement := resolve(first.text, previous.content):
        worded = plain(statement)
        cue = cue_for(worded, worded, by_user=True)
        if cue and not dangling(worded):
            yield _Find(statement, kind_of(cue, statement), _ANSWERED, first, first)


def _statements(said: Sequence[SaidClause], by_user: bool) -> Iterator[_Find]:
    at = 0
    free = 0  # Clauses before this one already belong to a statement.
    while at < len(said):
        end = _end_of_statement(said, at)
        find = None if _is_unasserted(said, at) else _statement(said[at:end], by_user)
        if find and (reference := dangling(plain(find.text))):
            joins = reference == "pronoun" and at > free and _is_antecedent(said[at - 1])
            joined = _joined(said[at - 1 : end]) if joins else ""
            find = replace(find, text=joined, first=said[at - 1].sentence) if joins else None
        if find:
            yield find
            free = end
        at = end if find else at + 1


def _statement(group: Sequence[SaidClause], by_user: bool) -> _Find | None:
    head, text = group[0], _joined(group)
    span = head.sentence, group[-1].sentence
    if by_user and (rule := standing_rule(head.text)):
        return _Find(rule + text[len(head.text) :], "procedure", _RULE, *span)
    if head.asks:
        return None
    if by_user and head.insisted and len(content_words(head.plain)) > 1:
        return _Find(text, infer_kind(text), _INSISTED, *span)
    # "As a vegan, what can I order?"
    if role := pattern(r"as (an? [^,]+)").match(head.text):
        stated = f"I'm {role[1]}"
        if by_user and infer_kind(stated) == "identity":
            return _Find(stated, "identity", _ANSWERED, head.sentence, head.sentence)
    cue = cue_for(head.plain, plain(text), by_user=by_user)
    return _Find(text, kind_of(cue, text), cue.confidence, *span) if cue else None


def _end_of_statement(said: Sequence[SaidClause], at: int) -> int:
    """Past the clauses that qualify the one at `at`, or that tell how it ended."""
    end = at + 1
    head = said[at].plain
    while end < len(said):
        clause = said[end]
        if clause.asks or opens(_ASIDE, clause.plain) or says(cues.ADDRESSED, clause.plain):
            break
        qualifies = says(_QUALIFYING, clause.joiner) and dangling(clause.plain) != "pointer"
        goes_on = end == at + 1 and (
            (says(r"\btried\b", head) and says(cues.OUTCOME, clause.plain))
            or (opens("I used to ", head) and opens(r"now\b|lately\b|these days\b", clause.plain))
        )
        # "I read Dune and I loved it" is one statement.
        goes_on |= clause.joiner.endswith("and ") and opens(_REACTION, clause.plain)
        if not qualifies and not goes_on:
            break
        end += 1
    return end


def _is_unasserted(said: Sequence[SaidClause], at: int) -> bool:
    """Whether an earlier clause of its sentence makes it a supposition or someone else's words."""
    sentence = said[at].sentence
    return any(
        says(cues.REPORTING, clause.plain) or opens(r"(?:if|I wish|I hope that)\b", clause.plain)
        for clause in said[max(at - 4, 0) : at]
        if clause.sentence is sentence
    )


def _is_antecedent(clause: SaidClause) -> bool:
    """Whether the clause brings up one of the speaker's own things, or something by name."""
    text = clause.plain
    return (
        not clause.asks
        and not dangling(text)
        and not says(rf"{cues.HEDGED}|{cues.ADDRESSED}|^{_ASIDE}", text)
        and names_something(text)
        and says(rf"\b(?:my|our)\b| (?!I\b){CAPITAL}|^(?:I|we) (?:\w+ ){{1,2}}(?:an?|about) ", text)
    )


def _joined(group: Sequence[SaidClause]) -> str:
    return group[0].text + "".join(
        clause.joiner + clause.text if clause.joiner else ". " + _capitalised(clause.text)
        for clause in group[1:]
    )


def _capitalised(text: str) -> str:
    """A word such as "iOS" or "pnpm-lock.yaml" keeps its spelling."""
    return text[0].upper() + text[1:] if opens(r"(?-i:[a-z']+)(?:[ ,:]|$)", text) else text


def _candidate(find: _Find, turn: Turn) -> Keepable:
    text = pattern(r"(?<![\w`/.-])i(?=[ '])").sub("I", find.text)
    text = pattern(r"^im\b").sub("I'm", text)
    text = pattern(r"^let's (?:go with|use)\b").sub("We decided on", text)
    text = pattern(r"^let's\b").sub("We decided to", text)
    speaker = " ".join((turn.speaker or "").split())
    if turn.role == "assistant":
        text = about("the assistant", text) if says(r"\b(?:I|my)\b", masked(text)) else text
    elif speaker.casefold() not in _UNNAMED:
        text = about(speaker, text)
    quote = turn.content[find.first.start : find.last.end]
    stop = "" if text.endswith(('."', '!"', '?"')) else "."
    return Keepable(_capitalised(text) + stop, find.kind, find.confidence, quote)
