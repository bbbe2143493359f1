"""The few memories that bear on a prompt. Nobody asked for them, so the bar is above recall's."""

import re
from dataclasses import replace

from keepwell.clients.steps import thread_of
from keepwell.domain import Access, Filter, Memory
from keepwell.retrieval.query import needs_memory
from keepwell.retrieval.selection import Hit
from keepwell.service.hooks.messages import HookAnswer, HookRequest
from keepwell.service.results import ItemView, framed, glimpse
from keepwell.service.runtime import Service
from keepwell.service.search.preparation import prepare
from keepwell.service.search.stages import search
from keepwell.service.tools.recall import WHOLE_UP_TO, shown_part
from keepwell.service.write.judging import outranked
from keepwell.service.write.names import stored_name
from keepwell.storage.database import Store
from keepwell.text import fields, framing
from keepwell.text.budget import pack

MOST = 5
BUDGET = 1000
"""Tokens, each of at most four characters."""
QUERY_CHARACTERS = 1000
# A slash command's name is not a subject, though its arguments may be.
_COMMAND = re.compile(r"\A/[\w:-]+(?:\s+|\Z)")


def relevant(service: Service, access: Access, request: HookRequest) -> HookAnswer:
    query = _query(request.prompt)
    if not query or not needs_memory(query):
        return HookAnswer()
    name = stored_name(service, thread_of(request.client, request.session))
    with service.read(access) as store:
        own = tuple(thread.id for thread in store.threads.named(name))
    filter = Filter(types=("memory", "turn"), not_in_threads=own)
    question = prepare(service, access, [query], filter)
    with service.read(access) as store:
        hits = search(service, store, question, MOST, strict=True)
        hits = _news(service, store, hits, request.shown)
    zone = service.settings.zone
    views = (glimpse(replace(hit.item, content=shown_part(hit)), zone, WHOLE_UP_TO) for hit in hits)
    shown, _ = pack(views, BUDGET, ItemView.cost, ItemView.halved)
    ids = tuple(view.id for view in shown)
    service.audit_read(access, ids)
    return HookAnswer("\n".join(framed(shown, "")), ids)


def _query(prompt: str) -> str:
    """In a long prompt, the request stands before or after what was pasted."""
    text = _COMMAND.sub("", framing.unframe(fields.text(prompt)).text)
    half = QUERY_CHARACTERS // 2
    return text if len(text) <= QUERY_CHARACTERS else f"{text[:half]}\n{text[-half:]}"


def _news(service: Service, store: Store, hits: list[Hit], shown: list[str]) -> list[Hit]:
    """What was shown keeps its place among the best, or each repeat would bring up worse ones."""
    memories = [hit.item for hit in hits if isinstance(hit.item, Memory)]
    # The turn that a shown memory came from would only repeat it.
    sources = store.links.partners(shown, "evidence").values()
    told = {*shown, *(id for ids in sources for id in ids if id.startswith("t_"))}
    beaten = outranked(service, memories, memories)
    best = [hit for hit in hits if hit.item.id not in beaten][:MOST]
    return [hit for hit in best if hit.item.id not in told]
