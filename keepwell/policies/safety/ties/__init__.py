"""Secrets that stand apart from their names.

Each module reads one kind of structure, and says which value it ties to which name. `names` alone
judges whether the name is a secret's and whether the value can be that secret.
"""

from collections.abc import Iterator
from itertools import chain

from keepwell.policies.safety.detector import Span
from keepwell.policies.safety.ties import answers, cookies, defaults, entries, tables
from keepwell.policies.safety.ties.names import may_name_a_secret, secret_type


def tied_secrets(text: str, after: str) -> Iterator[tuple[str, Span]]:
    """The type and place of each secret in folded `text`, which follows the turn `after`."""
    ties = [cookies.read(text), answers.across_turns(after, text)]
    if may_name_a_secret(text):
        ties += [reader.read(text) for reader in (answers, defaults, entries, tables)]
    for tie in chain(*ties):
        if type_ := secret_type(tie, text):
            yield type_, tie.value
