"""The few things that bear on a prompt. Nobody asked for them, so the bar is above recall's."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from keepwell.clients.steps import thread_of
from keepwell.domain import Access, Filter, Memory, Turn
from keepwell.retrieval.briefing import BriefingLine
from keepwell.retrieval.query import needs_memory
from keepwell.retrieval.selection import Hit, shown_part
from keepwell.service.briefing.lines import item_line
from keepwell.service.coding import digests
from keepwell.service.coding.answers import Answer, answers
from keepwell.service.coding.files import departures
from keepwell.service.coding.questions import Asked, asked_in
from keepwell.service.coding.records import exchange_around
from keepwell.service.hooks.bearing import bearing_on
from keepwell.service.hooks.messages import HookAnswer, HookRequest
from keepwell.service.hooks.path_rules import showing
from keepwell.service.projects.reading import named_elsewhere
from keepwell.service.results import stamp
from keepwell.service.runtime import Service
from keepwell.service.search.preparation import prepare
from keepwell.service.search.stages import search
from keepwell.service.write.judging import outranked
from keepwell.service.write.names import stored_name
from keepwell.settings import Settings
from keepwell.storage.database import Store
from keepwell.text import fields, framing

SEARCHED = 12
MOST_MEMORIES, MOST_EXCHANGES = 3, 2
QUERY_CHARACTERS = 1000
# A slash command's name is not a subject, though its arguments may be.
_COMMAND = re.compile(r"\A/[\w:-]+(?:\s+|\Z)")


def relevant(service: Service, access: Access, request: HookRequest) -> HookAnswer:
    settings, query = service.settings, _query(request.prompt)
    if not query or not needs_memory(query):
        return HookAnswer()
    name = stored_name(service, thread_of(request.client, request.session))
    with service.read(access) as store:
        own = tuple(thread.id for thread in store.threads.named(name))
    filter = Filter(types=("memory", "turn"), not_in_threads=own)
    question = prepare(service, access, [query], filter)
    asked = asked_in(service, question)
    # Nobody asked, so the latest conversation won't do in place of one on the subject.
    asked = replace(asked, sure=not asked.subject) if asked.sure else Asked("other")
    with service.read(access) as store:
        hits = search(service, store, question, SEARCHED, strict=True)
        answered = answers(service, store, question, asked, hits)
        record = next((one for one in answered if isinstance(one, Answer)), None)
        lines = [_answer_line(settings, record, asked)] if record else []
        # A memory may say how the tests are to be run, whatever the records show.
        hits = [hit for hit in hits if not record or isinstance(hit.item, Memory)]
        hits = [] if asked.about == "this" else bearing_on(store, question, hits)
        memories = [one for one in answered if isinstance(one, Memory)] + _memories(service, hits)
        gone = departures(access, memories)
        lines += [item_line(settings, one, gone=gone.get(one.id, ())) for one in memories]
        lines += _exchanges(settings, store, hits)
        for project, hint in named_elsewhere(settings, store, query):
            lines.append(BriefingLine(project.id, framing.NOTE + hint))
    return showing(service, access, request, lines)


def _query(prompt: str) -> str:
    """In a long prompt, the request stands before or after what was pasted."""
    text = _COMMAND.sub("", framing.unframe(fields.text(prompt)).text)
    half = QUERY_CHARACTERS // 2
    return text if len(text) <= QUERY_CHARACTERS else f"{text[:half]}\n{text[-half:]}"


def _answer_line(settings: Settings, answer: Answer, asked: Asked) -> BriefingLine:
    id, at = answer.thread.id, stamp(answer.at, settings.zone)
    # The briefing has told how the last conversation went, but not each part of its record.
    told = id if asked.about == "progress" and not asked.subject else f"{id}:{asked.about}"
    return BriefingLine(told, framing.line(id, at, list(answer.details), answer.text))


def _memories(service: Service, hits: Sequence[Hit]) -> list[Memory]:
    """What was shown keeps its place among the best, or each repeat would bring up worse ones."""
    found = [
        replace(m, content=shown_part(hit)) for hit in hits if isinstance(m := hit.item, Memory)
    ]
    beaten = outranked(service, found, found)
    return [memory for memory in found if memory.id not in beaten][:MOST_MEMORIES]


def _exchanges(settings: Settings, store: Store, hits: Sequence[Hit]) -> Iterator[BriefingLine]:
    """A request by itself tells nothing, so each is shown with how it ended."""
    best: dict[str, Hit] = {}
    for hit in hits:
        if isinstance(hit.item, Turn):
            best.setdefault(hit.item.thread, hit)
    for hit in list(best.values())[:MOST_EXCHANGES]:
        assert isinstance(hit.item, Turn)
        exchange = exchange_around(store, hit.item)
        if hit.item.speaker or hit.item not in exchange or hit.item.scope.shared:
            yield item_line(settings, replace(hit.item, content=shown_part(hit)))
            continue
        id, at = exchange[-1].id, stamp(hit.item.valid_from, settings.zone)
        text = digests.exchange_digest(exchange, hit.item, shown_part(hit))
        yield BriefingLine(id, framing.line(id, at, [], text))
