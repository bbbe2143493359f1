"""Allowing the tools that erase nothing, beside the person's own rules."""

from typing import Any

from keepwell.cli.setup.document import Document, Edits
from keepwell.cli.setup.files import mentions_keepwell, require_writable
from keepwell.clients.client import Client, Host, Permissions


def allow(client: Client, host: Host, edits: Edits) -> bool:
    """Whether anything was added. What the person has said of a tool stays."""
    if not (wanted := client.permissions):
        return False
    path = wanted.file(host) if wanted.file else client.config(host)
    if isinstance(wanted.rules, str):
        if missing := edits.whole(path).original is None:
            edits.whole(path).write(wanted.rules.encode())
        return missing
    document = edits.document(path)
    there = _rules_in(document, wanted)
    new = [rule for rule in wanted.rules if there is not None and rule not in there]
    if new:
        require_writable(path)
    if isinstance(wanted.rules, list):
        for rule in new:
            document.append(wanted.path, rule)
    elif new:
        document.merge(wanted.path, {rule: wanted.rules[rule] for rule in new})
    return bool(new)


def withdraw(client: Client, host: Host, edits: Edits) -> None:
    """A rule that the person has changed is theirs."""
    if not (ours := client.permissions):
        return
    for path in filter(mentions_keepwell, [ours.file(host)] if ours.file else client.configs(host)):
        if isinstance(ours.rules, str):
            if edits.whole(path).original == ours.rules.encode():
                edits.whole(path).discard()
            continue
        document = edits.document(path)
        there = _rules_in(document, ours) or {}
        if isinstance(ours.rules, list):
            keys: list[Any] = [index for index, rule in enumerate(there) if rule in ours.rules]
        else:
            keys = [rule for rule, value in ours.rules.items() if there.get(rule) == value]
        for key in reversed(keys):
            document.remove([*ours.path, key])


def _rules_in(document: Document, permissions: Permissions) -> Any:
    """None where one word stands for every tool, as opencode allows."""
    shape, path = type(permissions.rules), permissions.path
    there = document.get(path[:-1], dict).get(path[-1], shape())
    return there if isinstance(there, shape) else None
