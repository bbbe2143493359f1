"""The rules for the files that an agent has turned to, each once in a conversation."""

from collections.abc import Iterable

from keepwell.domain import Access
from keepwell.retrieval.briefing import BriefingLine
from keepwell.service.briefing.lines import item_line
from keepwell.service.coding.rules import rules_for
from keepwell.service.hooks.messages import HookAnswer, HookRequest
from keepwell.service.runtime import Service
from keepwell.text import framing
from keepwell.text.budget import pack, tokens

BUDGET = 1000
"""Tokens, each of at most four characters."""


def path_rules(service: Service, access: Access, request: HookRequest) -> HookAnswer:
    with service.read(access) as store:
        rules = rules_for(store, request.files)
    return showing(service, access, request, (item_line(service.settings, one) for one in rules))


def showing(
    service: Service, access: Access, request: HookRequest, lines: Iterable[BriefingLine]
) -> HookAnswer:
    """As many of those that are new to the conversation as fit."""
    new = {line.id: line for line in lines if line.id not in request.shown}
    shown, _ = pack(new.values(), BUDGET, lambda line: tokens(line.line), lambda line: None)
    ids = tuple(line.id for line in shown)
    service.audit_read(access, [id.partition(":")[0] for id in ids if not id.startswith("p_")])
    return HookAnswer("\n".join([framing.HEADER, *(one.line for one in shown)]) if ids else "", ids)
