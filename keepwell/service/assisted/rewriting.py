"""Other wordings of a query, and a made-up answer to search with (HyDE)."""

from keepwell.domain import Access, KeepwellError
from keepwell.inference.llm import Answer, at_most
from keepwell.service.assisted.outbound import sendable
from keepwell.service.runtime import Service
from keepwell.text import framing

MOST_REWRITES = 3
LONGEST_QUERY = 2_000
LONGEST_REWRITE = 300

INSTRUCTIONS = """\
You help to search a person's notes and past conversations. You are given a search query.
Write up to three rewrites that ask the same in other words, and one short sentence that a note \
answering the query might contain. Invent plausible details for that sentence.
Reply with JSON only: {"rewrites": ["..."], "answer": "..."}"""


class Rewritten(Answer):
    rewrites: list[str] = at_most(MOST_REWRITES)
    answer: str


def rewrites(service: Service, access: Access, query: str) -> list[str]:
    """More texts to search with, the hypothetical answer last. Empty when off or on any failure.

    It waits for the network, so call it outside any transaction.
    """
    settings = service.settings
    if not settings.llm.does("rewrites") or not (text := sendable(settings, query)):
        return []
    try:
        with service.read(access) as store:
            if store.controls.paused_since():
                return []
        material = f"Query: {framing.quote(text[:LONGEST_QUERY])}"
        answer = service.llm.ask(INSTRUCTIONS, material, Rewritten, hurried=True)
    except KeepwellError:
        return []
    found = {text.strip().casefold(): "", "": ""}
    for one in (*answer.rewrites[:MOST_REWRITES], answer.answer):
        line = " ".join(one.split())[:LONGEST_REWRITE]
        found.setdefault(line.casefold(), line)
    return [line for line in found.values() if line]
