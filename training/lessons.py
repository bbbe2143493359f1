"""What the reader is shown. Each epoch has all that is rare, and a draw of what is common."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence

from keepwell.language.outputs import OF_SUBJECT
from keepwell.language.utterances import BEFORE_A_TURN
from training import corpus
from training.corpus import Note, Said, Stream
from training.examples import Example, drawn, neighbours, of_pair
from training.frames import framed_pairs
from training.vectors import english

EPOCHS, REVISED = 3, 6_000
_STATEMENT = re.compile(r"(?:I|I'm|My|We) [^.?]{5,70}\.?")
_LASTING = {"kind:identity", "kind:preference", "flag:constraint"}
_SELF = re.compile(r"(?:I|I'm|My) ")
_OPENINGS = (*[""] * 6, "Hi!", "Hi, I'm {}.", "My name is {}.", "I'm {}.", "Some things about me.")
_NAMES = ("Ana", "Ben", "Chloe", "Dev", "Emeka", "Freya", "Hugo", "Mei", "Sam", "Yusuf")
_REPLIES = ("", "OK.", "Noted.", "Got it.", "Go on.", "Thanks for telling me.", "Nice!", "I see.")
_HANDOVER = re.compile(r"(?i)role|pretend|play|character|proofread|translate|story|wrote|example")


def epochs(chance: random.Random) -> Iterator[list[Example]]:
    streams, singles = corpus.streams("training"), corpus.single_notes()
    notes = [note for stream in streams for note in stream.notes]
    steering = [note for note in singles if note.groups == ("steering",)]
    said = [one for one in corpus.conversations() if not one.foreign]
    for epoch in range(EPOCHS):
        common = [*notes[epoch::EPOCHS], *chance.sample(singles, len(singles) * 2 // 3)]
        rare = [note for note in notes if "flag:constraint" in note.truths]
        yield [
            *_pairs(pair for pair in corpus.pairs() if chance.random() < 0.75),
            *_pairs(framed_pairs(chance, 600)),
            *_mined(streams, chance, 0.85),
            *_notes([*common, *rare, *steering], chance),
            *_turns(one for one in said if one.keep or chance.random() < _stated(one)),
            *_in_other_contexts([*singles, *notes], said, chance, 400),
        ]


def revision(chance: random.Random) -> list[Example]:
    """Data of the kinds that those epochs leave wrong, amid enough of the rest not to lose it."""
    said = list(corpus.conversations(corpus.REVISION))
    fresh = [
        *_pairs(corpus.pairs(corpus.REVISION)),
        *_notes(corpus.single_notes(corpus.REVISION), chance),
        *_turns(one for one in said if one.keep),
    ]
    return [
        *fresh,
        *fresh,
        *_turns(one for one in said if not one.keep),
        *_pairs(framed_pairs(chance, 350)),
        *_out_of_the_blue(said, chance, 1_100),
        *chance.sample(next(epochs(chance)), REVISED),
    ]


def last_round(chance: random.Random) -> list[Example]:
    """People tell one thing about themselves after another, which is no sign of role-play."""
    notes = [note for note in _all_notes() if note.truths & {*_LASTING, "kind:fact"}]
    statements = [n.text.rstrip(".") + "." for n in notes if _STATEMENT.fullmatch(n.text)]
    said = list(corpus.conversations(corpus.REVISION))
    replies = [one.utterance.text for one in said if _by_assistant(one) and not one.keep]
    borrowed = _borrowed(list(corpus.conversations()))
    steering = [note for note in corpus.single_notes() if note.groups == ("steering",)]
    lesson = chance.sample(revision(chance), 1_600)
    lesson += _notes([*corpus.single_notes(corpus.LAST) * 4, *steering], chance)
    for _ in range(900):
        text, *before = chance.sample(statements, chance.choice([2, 2, 2, 3, 4]))
        opening = chance.choice(_OPENINGS).format(chance.choice(_NAMES))
        told = " ".join([opening, *before][: None if chance.random() < 0.85 else 1]).strip()
        reply = chance.choice(chance.choice([_REPLIES, replies]))[:BEFORE_A_TURN]
        between = "" if chance.random() < 0.5 else f" {f'assistant: {reply}'.strip()} user: "
        lesson.append(_of_turn(f"user: {told}{between}", text, keep=True))
    return lesson + [
        _of_turn(chance.choice(borrowed), text, False) for text in chance.choices(statements, k=400)
    ]


def _all_notes() -> list[Note]:
    return [*corpus.single_notes(), *(n for s in corpus.streams("training") for n in s.notes)]


def _out_of_the_blue(plain: Sequence[Said], chance: random.Random, count: int) -> list[Example]:
    """A statement need not follow from the chat before it. Only a handover makes it another's."""
    contexts = [one.utterance.context for one in plain if one.utterance.context.endswith("user: ")]
    brief = sorted(contexts, key=len)[: len(contexts) // 2]
    own = [context for context in contexts + brief * 2 if "assistant:" in context]
    borrowed = _borrowed(list(corpus.conversations()))
    return [
        _of_turn(chance.choice(own if keep else borrowed), text, keep)
        for text in chance.choices(_statements(_all_notes()), k=count)
        for keep in [chance.random() < 0.7]
    ]


def _stated(said: Said) -> float:
    """How often to show what is not kept. Questions and an assistant's chat are soon learnt."""
    return 0.12 if _by_assistant(said) or said.utterance.text.endswith("?") else 0.7


def _by_assistant(said: Said) -> bool:
    return said.utterance.context.rfind("assistant:") > said.utterance.context.rfind("user:")


def _pairs(pairs: Iterable[tuple[str, str, str]]) -> list[Example]:
    return [of_pair(*pair) for pair in pairs]


def _mined(streams: Sequence[Stream], chance: random.Random, draw: float) -> Iterator[Example]:
    """Each note beside all that it outdates and, with the chance `draw`, a near other."""
    for stream in streams:
        for note, related, others in neighbours(stream, english):
            near = [old for old in others if not old.foreign]
            olds = [drawn(near, chance)] if near and chance.random() < draw else []
            for old in (*related, *olds):
                if not (old.foreign or note.foreign):
                    yield of_pair(old.text, note.text, note.relations.get(old.id, "holds"))


def _notes(notes: Iterable[Note], chance: random.Random) -> Iterator[Example]:
    for note in notes:
        if not note.foreign:
            groups = tuple(group for group in note.groups if group not in OF_SUBJECT)
            yield Example(note.text, "", groups, note.truths)
        elif chance.random() < 0.3:
            yield Example(note.text, "", ("flag",), frozenset({"flag:foreign"}))


def _turns(said: Iterable[Said]) -> list[Example]:
    return [_of_turn(*one.utterance[:2], one.keep) for one in said]


def _in_other_contexts(
    notes: Iterable[Note], said: Sequence[Said], chance: random.Random, count: int
) -> Iterator[Example]:
    """The same plain statement is kept or not by what was said before it."""
    own = [one.utterance.context for one in said if one.keep]
    own += ["user: "] * len(own)
    borrowed = _borrowed(said)
    for text in chance.choices(_statements(notes), k=count):
        keep = chance.random() < 0.7
        yield _of_turn(chance.choice(own if keep else borrowed), text, keep)


def _statements(notes: Iterable[Note]) -> list[str]:
    return [n.text for n in notes if _STATEMENT.fullmatch(n.text) and n.truths & _LASTING]


def _borrowed(said: Sequence[Said]) -> list[str]:
    """Contexts in which "I" is someone else."""
    return [
        one.utterance.context
        for one in said
        if not one.keep
        and _SELF.match(one.utterance.text)
        and _HANDOVER.search(one.utterance.context)
    ]


def _of_turn(context: str, text: str, keep: bool) -> Example:
    return Example(context, text, ("turn",), frozenset({"turn:keep"} if keep else ()))
