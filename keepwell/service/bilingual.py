"""An English encoder, with other languages brought into its space by the multilingual one.

So a German question finds an English note in one index, and someone who writes only English never
loads the second model.
"""

from collections.abc import Sequence

from keepwell.domain import ModelNotReady
from keepwell.inference.loaded import Matrix, unit_length
from keepwell.inference.models import Encoder, Model
from keepwell.language.bridges import TO_ENGLISH, Bridge


class Bilingual:
    def __init__(
        self, multilingual: Model[Encoder], english: Encoder, bridge: Bridge = TO_ENGLISH
    ) -> None:
        self._multilingual, self._english, self._bridge = multilingual, english, bridge
        self.identity, self.dimensions = english.identity, english.dimensions

    def encode_queries(self, texts: Sequence[str]) -> Matrix:
        return self._translated(texts, self._english.encode_queries(texts), lasting=False)

    def encode_passages(self, texts: Sequence[str]) -> Matrix:
        return self._translated(texts, self._english.encode_passages(texts), lasting=True)

    def foreign(self, texts: Sequence[str]) -> list[bool]:
        return self._bridge.are_foreign(texts, self._english.encode_queries(texts))

    def _translated(self, texts: Sequence[str], vectors: Matrix, *, lasting: bool) -> Matrix:
        foreign = self._bridge.are_foreign(texts, vectors)
        if rows := [row for row, is_foreign in enumerate(foreign) if is_foreign]:
            if encoder := self._multilingual.get():
                vectors[rows] = unit_length(
                    self._bridge.carried(encoder.encode_passages([texts[r] for r in rows]))
                )
            elif lasting and not self._multilingual.problem:
                raise ModelNotReady("the model for other languages is not ready yet")
        return vectors
