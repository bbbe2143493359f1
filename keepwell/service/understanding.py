"""Putting texts to the trained models. Each method gives None until they are ready."""

from collections.abc import Sequence
from contextlib import suppress

from keepwell.domain import ModelError, ModelNotReady
from keepwell.inference.models import Encoder, Model, PairScorer
from keepwell.language import heads
from keepwell.language.classifier import Classified, classified, is_foreign
from keepwell.language.outputs import COLUMNS, OUTPUTS, Chances, Matrix, chances, joined
from keepwell.language.purposes import LONGEST, Note, Purpose, purpose
from keepwell.language.utterances import Utterance
from keepwell.policies.safety.quarantine import gives_instruction
from keepwell.service.bilingual import Bilingual

HARMLESS = 0.01
LONGEST_EXCUSED = 300


class Understanding:
    """The reader takes English. Other languages go to heads on the multilingual encoder."""

    def __init__(
        self,
        encoder: Model[Encoder],
        reader: Model[PairScorer] | None,
        english: Model[Encoder],
        memories: Model[Encoder],
        multilingual: Model[Encoder] | None,
    ) -> None:
        """`english` and `memories` are the default encoders, on which heads were trained."""
        self._english, self._memories = english, memories
        self._encoder, self._reader, self._multilingual = encoder, reader, multilingual

    @property
    def enabled(self) -> bool:
        return self._reader is not None

    @property
    def ready(self) -> bool:
        return self._loaded() is not None

    def classify(self, text: str, *, constraint: bool | None = None) -> Classified | None:
        opinion = self.opinion(text)
        return classified(text, opinion, constraint=constraint) if opinion else None

    def opinion(self, text: str) -> Chances | None:
        found = self._read([(text, "")])
        foreign = bool(found and is_foreign(found[0]) and self._multilingual)
        vectors = (
            embedded(self._multilingual if foreign else self._memories, [text]) if found else None
        )
        if not found or vectors is None:
            return None
        if foreign:
            return {**chances(heads.of_texts(vectors))[0], "flag:foreign": 1}
        return joined(found[0], chances(heads.of_english(vectors))[0])

    def relate(self, pairs: Sequence[tuple[str, str]], *, foreign: bool) -> list[Chances] | None:
        """Each pair has the earlier text first."""
        if not (foreign and pairs):
            return self._read(pairs)
        if not self._multilingual:
            return [dict.fromkeys(OUTPUTS[COLUMNS["relation"]], 0.0)] * len(pairs)
        vectors = embedded(self._multilingual, [text for pair in pairs for text in pair])
        return None if vectors is None else chances(heads.of_pairs(vectors[::2], vectors[1::2]))

    def weigh(self, said: Sequence[Utterance]) -> list[float]:
        """How likely each is to be worth keeping. Raises `ModelError` if that can't be known."""
        alone = self._read([(" ".join(one.text for one in said), "")]) if said else []
        if alone and is_foreign(alone[0]):
            if not self._multilingual:
                return [0.0] * len(said)
            vectors = embedded(self._multilingual, [one.text for one in said])
            if vectors is not None:
                # The heads see no context, so what they keep is only ever a guess.
                return [0.85 * one["turn:keep"] for one in chances(heads.of_texts(vectors))]
        elif (found := self._read([one[:2] for one in said])) is not None:
            return [one["turn:keep"] for one in found]
        raise ModelError("the models that read turns are not ready")

    def purpose(self, text: str, heading: str = "") -> dict[Purpose, float] | None:
        """The chance of each thing that a project's note may be for.

        It waits for models that are still loading, since what it decides isn't looked at again.
        """
        if not (self.enabled and self._encoder.prepared and self._english.prepared):
            return None
        note = Note(text[:LONGEST], heading, gives_instruction(text[:LONGEST]))
        texts = [note.text, heading or "-"]
        with suppress(ModelError):
            encoder = self._english.get() or self._english.prepare()
            if (other := self._multilingual) and other.prepared:
                encoder = Bilingual(other, encoder)
                with suppress(ModelNotReady):
                    return purpose(note, *encoder.encode_passages(texts))
                other.prepare()
            return purpose(note, *encoder.encode_passages(texts))
        return None

    def is_harmless(self, text: str) -> bool:
        """Whether a short English text only shares its words with an attempt to steer."""
        found = self._read([(text, "")]) if len(text) <= LONGEST_EXCUSED else None
        if not found or is_foreign(found[0]) or found[0]["steering:steers"] > HARMLESS:
            return False
        vectors = embedded(self._memories, [text])
        return (
            vectors is not None and chances(heads.of_english(vectors))[0]["steering:steers"] < 0.5
        )

    def _loaded(self) -> PairScorer | None:
        return self._reader.get() if self._reader and self._encoder.get() else None

    def _read(self, pairs: Sequence[tuple[str, str]]) -> list[Chances] | None:
        if not pairs:
            return []
        with suppress(ModelError):
            if reader := self._loaded():
                return chances(reader.score(pairs))
        return None


def embedded(model: Model[Encoder] | None, texts: Sequence[str]) -> Matrix | None:
    """None if the model is not ready, or fails."""
    with suppress(ModelError):
        if model and (encoder := model.get()):
            return encoder.encode_passages(texts)
    return None
