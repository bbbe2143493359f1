"""What the encoder finds alike. It only ever decides what is offered, never what is erased."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from keepwell.domain import Access, ModelError
from keepwell.service.forgetting.holdings import EVERYTHING
from keepwell.service.runtime import Service
from keepwell.service.write.indexing import calibrated
from keepwell.storage.transaction import batches

MOST_SENTENCES = 1_500


class Likeness:
    """Slow, so it belongs outside a transaction. With no model, it finds nothing."""

    def __init__(self, service: Service, texts: Sequence[str]) -> None:
        self._service = service
        self._encoder = service.encoder.get() if texts else None
        self._vectors = np.empty((0, 0), np.float32)
        with suppress(ModelError):
            if self._encoder:
                self._vectors = self._encoder.encode_queries(texts)

    @property
    def works(self) -> bool:
        return bool(len(self._vectors))

    def nearest(self, access: Access, depth: int) -> list[str]:
        """The ids of the closest items to each text, whatever their status."""
        if not self._encoder:
            return []
        with self._service.read(access) as store:
            passages = [
                id
                for vector in self._vectors
                for id in store.search.nearest(self._encoder.identity, vector, EVERYTHING, depth)
            ]
            return [found.item_id for found in store.search.passages(passages)]

    def cosines(self, sentences: Iterable[str]) -> dict[str, float]:
        """Of the first so many, each with the text that it is closest to."""
        found: dict[str, float] = {}
        if self._encoder and self.works:
            distinct = sorted(islice(dict.fromkeys(sentences), MOST_SENTENCES), key=len)
            with suppress(ModelError):
                scale = calibrated(self._service.encoder, self._encoder)
                for some in batches(distinct, 64):
                    best = (self._encoder.encode_passages(some) @ self._vectors.T).max(axis=1)
                    found |= zip(some, scale.as_reference(best).tolist(), strict=True)
        return found
