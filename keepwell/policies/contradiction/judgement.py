"""The verdict on a pair of statements."""

import re

from keepwell.policies.contradiction.values import ContradictionPolicy, Evidence, Statement, Verdict

_HOME = re.compile(r"(?:i|the user) (?:just )?(?:lives? in|moved to) (\w+)\W*", re.IGNORECASE)
_NEGATIONS = frozenset({"not", "no", "longer", "never"})


def slots(text: str, policy: ContradictionPolicy) -> frozenset[str]:
    """Lookup keys that statements about the same attribute share."""
    return frozenset({"user|residence"} if _HOME.fullmatch(text) else ())


def judge(
    new: Statement, old: Statement, evidence: Evidence, policy: ContradictionPolicy
) -> Verdict:
    """What `new`, the later statement, means for `old`."""
    here, there = _HOME.fullmatch(new.text), _HOME.fullmatch(old.text)
    differing = set(new.text.lower().split()) ^ set(old.text.lower().split())
    if (here and there and here[1] != there[1]) or (differing and differing <= _NEGATIONS):
        return "supersedes" if policy.automatic and new.source != "external" else "conflicts"
    return "compatible"
