"""Decides whether a new statement supersedes an older one, conflicts with it, or neither."""

from keepwell.language.contradiction.judgement import judge, slots
from keepwell.language.contradiction.values import (
    ContradictionPolicy,
    Evidence,
    Statement,
    Verdict,
)

__all__ = ["ContradictionPolicy", "Evidence", "Statement", "Verdict", "judge", "slots"]
