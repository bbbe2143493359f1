"""Vectors for the layers in `keepwell.language.coding`, which know only the default encoder's."""

from keepwell.language.outputs import Matrix
from keepwell.service.runtime import Service
from keepwell.service.understanding import embedded
from keepwell.settings import ENGLISH_ENCODER


def has_default_encoder(service: Service) -> bool:
    return service.encoder.name == ENGLISH_ENCODER


def vector_of(service: Service, text: str) -> Matrix | None:
    vectors = embedded(service.encoder, [text]) if has_default_encoder(service) else None
    return None if vectors is None else vectors[0]
