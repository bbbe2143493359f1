"""Patterns for paths, as in .gitignore, with alternatives in braces."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice

MOST_ALTERNATIVES = 64
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")


def matches(glob: str, path: str) -> bool:
    """A folder's pattern covers all that is in it. One with no slash inside fits at any depth."""
    patterns = islice(_alternatives(glob.replace("\\", "/")), MOST_ALTERNATIVES)
    return any(_matches(pattern, path.split("/")) for pattern in patterns)


def _alternatives(glob: str) -> Iterator[str]:
    if not (found := _BRACES.search(glob)):
        yield glob
        return
    for one in found[1].split(","):
        yield from _alternatives(glob[: found.start()] + one.strip() + glob[found.end() :])


def _matches(pattern: str, names: list[str]) -> bool:
    parts = [part for part in pattern.split("/") if part not in ("", ".")]
    reached = {0}
    for part in parts if "/" in pattern.rstrip("/") else ["**", *parts]:
        if part == "**":
            reached = set(range(min(reached, default=len(names) + 1), len(names) + 1))
        else:  # brackets are also part of many routes' names: app/[id]/page.tsx
            reached = {
                at + 1
                for at in reached
                if at < len(names) and (names[at] == part or fnmatchcase(names[at], part))
            }
    return bool(reached)
