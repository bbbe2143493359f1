"""The folder that a file URI names, as clients really write them."""

import os
import re
import socket
from pathlib import Path
from urllib.parse import unquote, urlsplit

WSL_HOSTS = ("wsl$", "wsl.localhost")


def folder_from_uri(uri: str) -> Path | None:
    """None if it is no file URI, or names a folder that can't be reached from here."""
    parts = urlsplit(uri)
    if parts.scheme != "file":
        return None
    # Decoded first, since VS Code escapes a drive's colon and the $ of wsl$.
    host, path = unquote(parts.netloc).lower(), unquote(parts.path)
    found = windows_path(host, path) if os.name == "nt" else _posix_path(host, path)
    return Path(found) if found else None


def windows_path(host: str, path: str) -> str:
    if host in ("", "localhost") or re.fullmatch("[a-z]:", host):
        path = re.sub("^/(?=[A-Za-z]:)", "", host.removeprefix("localhost") + path)
        return path.replace("/", "\\")
    return f"//{host}{path}".replace("/", "\\")


def _posix_path(host: str, path: str) -> str | None:
    if host in WSL_HOSTS:
        distribution, _, inside = path.removeprefix("/").partition("/")
        here = os.environ.get("WSL_DISTRO_NAME", "")
        return f"/{inside}" if here and distribution.lower() == here.lower() else None
    return path if host in ("", "localhost", socket.gethostname().lower()) else None
