"""Vectors for the layers in `keepwell.language.coding`, which know only the default encoder's."""

from contextlib import suppress

from keepwell.domain import ModelError
from keepwell.language.outputs import Matrix
from keepwell.service.runtime import Service
from keepwell.settings import ENGLISH_ENCODER


def has_default_encoder(service: Service) -> bool:
    return service.encoder.name == ENGLISH_ENCODER


def vector_of(service: Service, text: str) -> Matrix | None:
    with suppress(ModelError):
        if has_default_encoder(service) and (encoder := service.encoder.get()):
            return encoder.encode_passages([text])[0]  # type: ignore[no-any-return]
    return None
