"""A client's configuration file, edited in memory and then saved in one step."""

import codecs
import json
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, Literal, TypeVar

from keepwell.cli.setup import files, jsonc, toml
from keepwell.cli.setup.files import ConfigError
from keepwell.cli.setup.jsonc import Key
from keepwell.service.results import Data, optional

Shape = TypeVar("Shape", dict[str, Any], list[Any])
Opened = TypeVar("Opened", bound="WholeFile")


class FileChange(Data):
    """Holds only what Keepwell writes. What was there before may be a secret."""

    action: Literal["add", "replace", "remove"]
    key: str
    value: Any = optional()

    def line(self) -> str:
        value = "" if self.value is None else " = " + json.dumps(self.value, ensure_ascii=False)
        return f"{self.action} {self.key}{value}"


class WholeFile:
    """A file that is written or removed in one piece."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.changes: list[FileChange] = []
        self.original = self._content = files.read(path)

    def write(self, content: bytes) -> None:
        if content != self._content:
            action: Literal["add", "replace"] = "add" if self._content is None else "replace"
            self.changes.append(FileChange(action=action, key="the file", value=content.decode()))
            self._content = content

    def discard(self) -> None:
        self.changes.append(FileChange(action="remove", key="the file"))
        self._content = None

    def save(self) -> Path | None:
        """Returns the backup, if there was a file to back up."""
        return files.replace(self.path, self.original, self._content)


class Document(WholeFile):
    """JSON or TOML, of which only the named values change."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._syntax = toml if path.suffix == ".toml" else jsonc
        content = self.original or b""
        self._mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
        content = content.removeprefix(self._mark)
        self._newline = "\r\n" if content.count(b"\r\n") == content.count(b"\n") > 0 else "\n"
        try:
            self._text = content.decode().replace(self._newline, "\n")
            self._data = self._syntax.parse(self._text)
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise ConfigError(f"{path} is not UTF-8 (at line {line}); save it as UTF-8") from None
        except (ValueError, RecursionError) as error:
            raise ConfigError(f"{path} can't be parsed: {error}; correct it first") from None

    @property
    def is_plain_json(self) -> bool:
        try:
            json.loads(self._text or "{}")
        except ValueError:
            return False
        return True

    def get(self, path: Sequence[str], shape: type[Shape]) -> Shape:
        """Empty if it is missing. Anything of another shape is refused, never overwritten."""
        value = self.get(path[:-1], dict).get(path[-1], shape()) if path else self._data
        if not isinstance(value, shape):
            wanted = "a list" if shape is list else "a table of names and values"
            name = _dotted(path) or "the top level"
            raise ConfigError(f"{self.path}: {name} is not {wanted}; correct it first")
        return value

    def merge(self, path: Sequence[Key], fields: Mapping[str, object]) -> None:
        """Sets those fields that differ, adding tables as needed, and leaves all others alone."""
        parent = self._data
        for depth, key in enumerate(path):
            if isinstance(key, str) and key not in parent:
                for outer in reversed(path[depth + 1 :]):
                    fields = {str(outer): fields}
                self.put(path[: depth + 1], fields)
                return
            parent = parent[key]
        for name, value in fields.items():
            if isinstance(value, dict):
                self.merge([*path, name], value)
            elif parent.get(name) != value:
                self.put([*path, name], value)

    def put(self, path: Sequence[Key], value: object) -> None:
        """The path's parent must exist. The index after a list's last appends to it."""
        parent = self._at(path[:-1])
        new = path[-1] not in (parent if isinstance(parent, dict) else range(len(parent)))
        if new and isinstance(parent, list):
            parent.append(None)
        parent[path[-1]] = json.loads(json.dumps(value))
        self._edit(lambda: self._syntax.put(self._text, path, value), path)
        action: Literal["add", "replace"] = "add" if new else "replace"
        self.changes.append(FileChange(action=action, key=_dotted(path), value=value))

    def remove(self, path: Sequence[Key]) -> None:
        """Also removes the containers that this empties, unless they hold a comment."""
        self.changes.append(FileChange(action="remove", key=_dotted(path)))
        self._delete(path)
        while (path := path[:-1]) and self._is_husk(path):
            self._delete(path)

    def append(self, path: Sequence[str], item: object) -> None:
        """Adds the list, and the tables above it, as needed."""
        if items := self.get(path, list):
            self.put([*path, len(items)], item)
        else:
            self.merge(path[:-1], {path[-1]: [item]})

    def _at(self, path: Sequence[Key]) -> Any:
        return reduce(getitem, path, self._data)

    def _delete(self, path: Sequence[Key]) -> None:
        del self._at(path[:-1])[path[-1]]
        self._edit(lambda: self._syntax.remove(self._text, path), path)

    def _is_husk(self, path: Sequence[Key]) -> bool:
        try:
            return not self._at(path) and not self._syntax.has_comments(self._text, path)
        except KeyError:  # a TOML table without a header goes with its last member
            return False

    def _edit(self, edited: Callable[[], str], path: Sequence[Key]) -> None:
        """Takes the new text only if it means what was intended."""
        try:
            text = edited()
            data = self._syntax.parse(text)
            text.encode()
        except ValueError:
            data = None
        if _without_empty_tables(data) != _without_empty_tables(self._data):
            raise ConfigError(f"{self.path}: {_dotted(path)} can't be edited safely; do it by hand")
        self._text, self._data = text, data
        self._content = self._mark + text.replace("\n", self._newline).encode()


class Edits:
    """The files of one plan. Each is opened once, since several parts of the plan may change it."""

    def __init__(self) -> None:
        self._opened: dict[Path, WholeFile] = {}

    def document(self, path: Path) -> Document:
        return self._open(path, Document)

    def whole(self, path: Path) -> WholeFile:
        return self._open(path, WholeFile)

    @property
    def changed(self) -> list[WholeFile]:
        return [file for file in self._opened.values() if file.changes]

    def _open(self, path: Path, kind: type[Opened]) -> Opened:
        if not isinstance(file := self._opened.get(path), kind):
            file = self._opened[path] = kind(path)
        return file


def _without_empty_tables(data: Any) -> Any:
    if not isinstance(data, dict):
        return data
    return {key: value for key, value in data.items() if value != {}}


def _dotted(path: Sequence[Key]) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).lstrip(".")
