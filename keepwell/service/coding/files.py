"""A memory is tied to the files that it names, and is in doubt once one of them has gone.

Git is asked each time, about the branch that is checked out. Nothing is stored and nothing is
retired, so a branch that lacks a file changes nothing for the others.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from keepwell.domain import Access, Filter, Item, Memory
from keepwell.service.projects.working_tree import Departure, WorkingTree
from keepwell.storage.database import Store
from keepwell.text import framing

READ = 2_000
"""Characters of a memory, and memories of a project."""
MOST_NAMES = 12

_URL = re.compile(r"\b\w{2,12}://\S+")
_WORD = re.compile(r"[\w.@+/\\\[\]-]++")
_FILE = re.compile(r".*(?:\w/|\.[A-Za-z]\w*$)|(?:[A-Z][a-z]+|just|make)file$")
_WITH_SPACES = re.compile(r"""[`"]([\w./-]+(?: [\w./-]+){1,5}\.\w+)[`"]""")


def named_paths(text: str) -> list[str]:
    """Words that may be paths. Only the repository can tell "Node.js" from "index.js"."""
    text = _URL.sub(" ", text[:READ])
    words = [*_WORD.findall(text), *_WITH_SPACES.findall(text)]
    paths = (w.replace("\\", "/").rstrip(".-]").lstrip("@[").removeprefix("./") for w in words)
    return list(dict.fromkeys(path for path in paths if _FILE.match(path)))[:MOST_NAMES]


def departures(access: Access, items: Iterable[Item]) -> dict[str, list[Departure]]:
    """By id, the files that have gone since a memory was last written or confirmed."""
    named = [
        (item, paths)
        for item in (items if access.folder else ())
        if isinstance(item, Memory) and item.scope.project and (paths := named_paths(item.content))
    ]
    if not named:
        return {}
    tree = WorkingTree.around(access.folder)
    gone = tree.departures({path for _, paths in named for path in paths})
    found = {
        memory.id: [
            one
            for path in paths
            if (one := gone.get(path))
            and tree.came_after(one, memory.confirmed_at)
            and not _tells_of_it(paths, path, one)
        ]
        for memory, paths in named
    }
    return {id: some for id, some in found.items() if some}


def outdated_memories(store: Store) -> list[tuple[Memory, list[Departure]]]:
    if not store.access.folder:
        return []
    items = store.items.page(Filter(scopes=("project", "team", "agent")), READ)
    gone = departures(store.access, items)
    return [(item, gone[item.id]) for item in items if isinstance(item, Memory) and item.id in gone]


def last_seen_folder(store: Store) -> str:
    """A checkout of the project on this machine, for a caller who is in none."""
    project = store.access.project
    paths = [
        one.path for one, id in store.projects.sightings().items() if project and id == project.id
    ]
    return next((path for path in paths if Path(path).is_dir()), "")


def told(gone: Iterable[Departure]) -> list[str]:
    return [
        f"{framing.quote(one.path)} was "
        + (f"renamed to {framing.quote(one.to)}" if one.to else "deleted")
        for one in gone
    ]


def _tells_of_it(paths: list[str], path: str, gone: Departure) -> bool:
    """Whether the memory has the new name too."""
    return any(other != path and f"/{gone.to}".endswith(f"/{other}") for other in paths)
