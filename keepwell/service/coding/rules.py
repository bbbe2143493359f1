"""Rules that are limited to some paths, which are shown when the agent turns to such a file."""

from collections.abc import Iterable
from pathlib import Path

from keepwell.domain import Filter, Memory
from keepwell.service.projects.working_tree import WorkingTree
from keepwell.storage.database import Store
from keepwell.text.globs import matches

MOST = 1_000


def limited_rules(store: Store) -> list[Memory]:
    items = store.items.page(Filter(with_paths=True), MOST)
    return [item for item in items if isinstance(item, Memory) and item.source != "external"][::-1]


def rules_for(store: Store, files: Iterable[str]) -> list[Memory]:
    """The most important first, then the oldest. A file outside the project has none."""
    if not (files := list(files)) or not (rules := limited_rules(store)):
        return []
    tree = WorkingTree.around(store.access.folder)
    inside = {file: path for file in files if (path := tree.relative(file))}
    # A worktree may lie inside the project, and its paths start from its own top.
    nested = (WorkingTree.around(f).relative(f) for f in inside if Path(f).is_absolute())
    paths = {*inside.values(), *filter(None, nested)}
    found = [r for r in rules if any(matches(glob, path) for glob in r.paths for path in paths)]
    return sorted(found, key=lambda rule: -rule.importance)
