"""What a person says to a coding agent is mostly a request, which the record keeps."""

from keepwell.language.coding import span
from keepwell.service.coding.embedding import vector_of
from keepwell.service.runtime import Service

LASTING = 0.55


def outlasts_the_request(service: Service, sentence: str) -> bool:
    """Otherwise "Add a checksum to every record" would be in each briefing as a rule."""
    return span(sentence, vector_of(service, sentence))["lasting"] > LASTING
