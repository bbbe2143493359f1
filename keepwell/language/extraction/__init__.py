"""Finds what is worth remembering in a turn, without a model.

A turn stays searchable whether or not anything is taken from it, so a miss costs little and a
junk memory costs trust. A clause is therefore kept only if it opens in a known way.
"""

from keepwell.language.extraction.candidates import Keepable, extract_memories

__all__ = ["Keepable", "extract_memories"]
