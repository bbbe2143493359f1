"""Works out which repository or folder a path belongs to. It only reads, and needs no git."""

import os
import re
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from keepwell.domain import Checkout, Workspace
from keepwell.policies.access import project_name
from keepwell.service.projects.folder_identity import birth, oldest_file, stamp, trace
from keepwell.service.projects.uris import folder_from_uri

# What marks the top of a project that is not a git repository.
MARKERS = (
    *(".hg", ".jj", ".svn", ".mcp.json", "AGENTS.md", "CLAUDE.md", "pyproject.toml"),
    *("package.json", "Cargo.toml", "go.mod", "pom.xml", "build.gradle", "Gemfile"),
)
EVERYDAY_FOLDERS = ("Desktop", "Documents", "Downloads")
# Where desktop clients live, and so where they may happen to start a server.
SYSTEM_FOLDERS = ("/Applications", "/System", "/Library", "/usr/bin", "/usr/lib", "/usr/share")
SYSTEM_VARIABLES = ("SYSTEMROOT", "PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA", "APPDATA")

_SECTION = re.compile(r'\s*\[\s*(?:remote\s+"(?P<remote>.*)"|[^]]*)\s*\]')
_URL = re.compile(r'\s*url\s*=\s*"?(?P<url>.*?)"?\s*$', re.IGNORECASE)
_FETCHED = re.compile(r"(?:\tclone: from|' of|\t\t(?!branch |tag )) ?(\S+)$")
_SCP = re.compile(r"(?:[^/]*@)?(?P<host>[^/:\\]{2,}):(?P<path>.+)")


def detect(folder: Path) -> Workspace | None:
    """None for a folder that is no project, such as the home or the root."""
    try:
        folder = folder.resolve()
    except OSError:
        return None
    common = _common_folders()
    # A repository of dotfiles in the home must not swallow every folder below it.
    chain = [one for one in (folder, *folder.parents) if one not in common and one != one.parent]
    for one in chain:
        if git := _git_folder(one):
            return replace(_checked_out(git), folder=str(one))
    if folder not in chain or any(map(folder.is_relative_to, _system_folders(common))):
        return None
    marked = (one for one in chain if any(os.path.exists(one / name) for name in MARKERS))  # noqa: PTH110
    top = next(marked, folder)
    return replace(workspace_at(top), folder=str(top))


def workspace_at(top: Path) -> Workspace:
    """What has its top exactly there. A bare repository's or a submodule's is git's folder."""
    if git := top if is_git_folder(top) else _git_folder(top):
        return _checked_out(git)
    if not os.path.isdir(top):  # noqa: PTH112
        return _workspace(top)
    return replace(
        _workspace(top), checkout=Checkout(str(top), (stamp(top),), trace(top), birth(top))
    )


def is_git_folder(folder: Path) -> bool:
    return all(os.path.exists(folder / name) for name in ("HEAD", "objects", "refs"))  # noqa: PTH110


def storable(path: Path) -> str:
    """A path need not be valid Unicode, but what the store keeps must be."""
    return os.fsencode(os.path.normcase(path)).decode(errors="backslashreplace")


def normalised_remote(url: str) -> str | None:
    """`host/owner/name`, without scheme, credentials or port. None for a path on this machine."""
    if "://" in url:
        scheme, _, rest = url.partition("://")
        authority, _, path = re.split(r"[?#]", rest.rpartition("@")[2])[0].partition("/")
        host = "" if scheme == "file" else re.sub(r":\d*$", "", authority)
    elif scp := _SCP.fullmatch(url):
        host, path = scp["host"], scp["path"]
    else:
        return None
    return f"{host}/{path.strip('/').removesuffix('.git')}".lower() if host else None


def _common_folders() -> set[Path]:
    folders = {Path(tempfile.gettempdir()).resolve(), Path("/tmp").resolve()}
    with suppress(RuntimeError):  # there is no home
        home = Path.home().resolve()
        folders |= {home, *home.parents, *(home / name for name in EVERYDAY_FOLDERS)}
    return folders


def _system_folders(common: set[Path]) -> list[Path]:
    named = [Path(name) for name in (*SYSTEM_FOLDERS, *map(os.getenv, SYSTEM_VARIABLES)) if name]
    # On Windows the temporary folder lies among the applications' own.
    return [folder for folder in named if not any(one.is_relative_to(folder) for one in common)] + [
        folder / program for folder in named for program in ("Programs", "AnthropicClaude")
    ]


def head_of(top: Path) -> str | None:
    """What is checked out there, as git notes it. None if it is not the top of a checkout."""
    git = None if top in _common_folders() else _own_git_folder(top)
    return _read(git / "HEAD") if git else None


def _own_git_folder(folder: Path) -> Path | None:
    git = folder / ".git"
    if pointer := _read(git).removeprefix("gitdir:").strip():
        git = folder / pointer
    return git if os.path.isdir(git) else None  # noqa: PTH112


def _git_folder(folder: Path) -> Path | None:
    """The folder of git's that all of a repository's worktrees share."""
    git = _own_git_folder(folder)
    return git and (git / _read(git / "commondir").strip()).resolve()


def _top(git: Path) -> Path:
    return git.parent if git.name.startswith(".") else git


def _checked_out(git: Path) -> Workspace:
    top = _top(git)
    first, last = _first_line(git / "logs" / "HEAD"), _first_line(git / "FETCH_HEAD")
    fetched = [found[1] for line in (first, last) if (found := _FETCHED.search(line))]
    checkout = Checkout(
        str(top),
        (stamp(git), stamp(top)),
        trace(git),
        birth(top),
        git_born=birth(git),
        begun=oldest_file(git)[1],
        remotes=_locators(_remote_urls(git).values()),
        fetched=_locators(fetched),
        cloned="\tclone: " in first,
    )
    return replace(_repository(git), checkout=checkout)


def _locators(urls: Iterable[str]) -> tuple[str, ...]:
    return tuple(f"remote:{remote}" for remote in map(normalised_remote, urls) if remote)


def _repository(git: Path, hops: int = 8) -> Workspace:
    top, urls = _top(git), _remote_urls(git)
    url = urls.get("origin") or next(iter(urls.values()), None)
    if url and (remote := normalised_remote(url)):
        return _workspace(top, remote)
    if url and hops:
        origin = (top / (folder_from_uri(url) or url)).resolve()
        return _repository(_git_folder(origin) or origin, hops - 1)
    return _workspace(top)


def _workspace(top: Path, remote: str | None = None) -> Workspace:
    name = remote.rpartition("/")[2] if remote else top.name.removesuffix(".git")
    return Workspace(project_name(name) or "project", storable(top), remote)


def _remote_urls(git: Path) -> dict[str, str]:
    urls: dict[str, str] = {}
    remote = None
    for line in _read(git / "config").splitlines():
        if section := _SECTION.match(line):
            remote = section["remote"]
        elif remote and (found := _URL.match(line)):
            urls.setdefault(remote, found["url"].replace("\\\\", "\\"))
    return urls


def _first_line(path: Path) -> str:
    with suppress(OSError), path.open(encoding="utf-8", errors="replace") as file:
        return file.readline(2000).rstrip()
    return ""


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8", errors="replace")
    except OSError:
        return ""
