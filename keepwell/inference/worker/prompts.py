"""Which words go before a query and before a passage."""

import re
from collections.abc import Mapping

SEARCH_INSTRUCTION = "Represent this sentence for searching relevant passages: "

# Models that were trained with prompts and don't ship them: name, query prompt, passage prompt.
UNSHIPPED = (
    (r"(?<![a-z0-9])e5-(small|base|large)(?!.*instruct)", "query: ", "passage: "),
    (r"(?<![a-z0-9])bge-(small|base|large)-en", SEARCH_INSTRUCTION, ""),
)


def encoder_prompts(shipped: Mapping[str, str], default: str, name: str) -> dict[str, str]:
    """The prompts for "query" and "passage". A model's own win over the table's."""
    query = shipped.get("query") or ""
    passage = next(filter(None, map(shipped.get, ("document", "passage", "corpus"))), "")
    if not (query or passage):
        query = passage = default
    if not (query or passage):
        for pattern, known_query, known_passage in UNSHIPPED:
            if re.search(pattern, name.lower()):
                return {"query": known_query, "passage": known_passage}
    return {"query": query, "passage": passage}
