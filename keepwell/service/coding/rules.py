"""Rules that are limited to some paths, which are shown when the agent turns to such a file."""

from collections.abc import Iterable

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
    paths = list(filter(None, map(tree.relative, files)))
    found = [r for r in rules if any(matches(glob, path) for glob in r.paths for path in paths)]
    return sorted(found, key=lambda rule: -rule.importance)
