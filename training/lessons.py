"""What the reader is shown. Each epoch has all that is rare, and a draw of what is common."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence

from keepwell.language.outputs import OF_SUBJECT
from training import corpus
from training.corpus import Note, Said, Stream
from training.examples import Example, drawn, neighbours, of_pair
from training.frames import framed_pairs
from training.vectors import english

EPOCHS, REVISED = 3, 6_000
_STATEMENT = re.compile(r"(?:I|I'm|My|We) [^.?]{5,70}\.?")
_LASTING = {"kind:identity", "kind:preference", "flag:constraint"}
_SELF = re.compile(r"(?:I|I'm|My) ")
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
    fresh = [
        *_pairs(corpus.pairs(corpus.REVISION)),
        *_notes(corpus.single_notes(corpus.REVISION), chance),
        *_turns(said for said in corpus.conversations(corpus.REVISION) if said.keep),
    ]
    said = list(corpus.conversations(corpus.REVISION))
    return [
        *fresh,
        *fresh,
        *_turns(one for one in said if not one.keep),
        *_pairs(framed_pairs(chance, 350)),
        *_out_of_the_blue(said, chance, 1_100),
        *chance.sample(next(epochs(chance)), REVISED),
    ]


def _out_of_the_blue(plain: Sequence[Said], chance: random.Random, count: int) -> list[Example]:
    """A statement need not follow from the chat before it. Only a handover makes it another's."""
    notes = [*corpus.single_notes(), *(n for s in corpus.streams("training") for n in s.notes)]
    contexts = [one.utterance.context for one in plain if one.utterance.context.endswith("user: ")]
    brief = sorted(contexts, key=len)[: len(contexts) // 2]
    own = [context for context in contexts + brief * 2 if "assistant:" in context]
    borrowed = _borrowed(list(corpus.conversations()))
    return [
        _of_turn(chance.choice(own if keep else borrowed), text, keep)
        for text in chance.choices(_statements(notes), k=count)
        for keep in [chance.random() < 0.7]
    ]


def _stated(said: Said) -> float:
    """How often to show what is not kept. Questions and an assistant's chat are soon learnt."""
    context, text, _ = said.utterance
    by_assistant = context.rfind("assistant:") > context.rfind("user:")
    return 0.12 if by_assistant or text.endswith("?") else 0.7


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
