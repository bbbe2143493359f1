"""Where the home is. Hooks import this, so it must stay quick to load.

On Windows the home is outside AppData: Claude Desktop is an MSIX package, so whatever its servers
create there is hidden from other programs, and deleted with the application.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

STORE = "keepwell.db"
WINDOWS = sys.platform == "win32"


def home_for(named: str | Path | None) -> Path:
    """The home that a flag or variable names, or else the default one."""
    home = Path(named).expanduser().absolute() if named else None
    if not WINDOWS:
        return home or _data_folder()
    local = Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local")
    private = sorted(local.glob("Packages/Claude_*/LocalCache/Local/keepwell"))
    former = [*private, local / "keepwell"]
    # 0.1.0 wrote its default into each client's configuration.
    if home and home not in former:
        return home
    return _carried_over(list(filter(Path.is_dir, former)), Path.home() / ".keepwell")


def stores_set_aside(home: Path) -> list[Path]:
    """Second stores that were carried out of AppData, for the person to join to the first."""
    return sorted(store.parent for store in home.parent.glob(f"{home.name}-aside-*/{STORE}"))


def _data_folder() -> Path:
    import platformdirs

    return platformdirs.user_data_path("keepwell", appauthor=False)


def _carried_over(former: list[Path], home: Path) -> Path:
    """Moves the largest store to the home, and any other beside it.

    Windows won't rename a folder while a file in it is open. It then stays the home for now.
    """
    former.sort(key=_store_size, reverse=True)
    if former and (not home.exists() or (_store_size(former[0]) and not _store_size(home))):
        first, *others = former
        try:
            # A package may hold only some files of the folder, such as the store's log.
            for other in (*others, home):
                if other.exists() and not _store_size(other):
                    _move_missing(other, first)
            if home.exists() and not _store_size(home):
                _set_aside(home, home)
            first.rename(home)
        except OSError:
            if first.exists():
                return first
    for folder in filter(_store_size, former):
        with suppress(OSError):
            _set_aside(folder, home)
    return home


def _set_aside(folder: Path, home: Path) -> None:
    if any(folder.iterdir()):
        folder.rename(f"{home}-aside-{os.urandom(4).hex()}")
    else:
        folder.rmdir()


def _move_missing(source: Path, target: Path) -> None:
    for file in list(source.iterdir()):
        if not (target / file.name).exists():
            file.rename(target / file.name)


def _store_size(folder: Path) -> int:
    with suppress(OSError):
        return (folder / STORE).stat().st_size
    return 0
