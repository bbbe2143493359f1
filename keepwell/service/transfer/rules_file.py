"""An AGENTS.md or CLAUDE.md, edited only between its markers and there as little as can be."""

import io
import re
import stat
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Self

from keepwell.domain import InvalidInput, Memory
from keepwell.importers import markdown, shared_section
from keepwell.importers.files import on_disk
from keepwell.importers.formats import rules
from keepwell.importers.front_matter import split_front_matter
from keepwell.importers.records import ImportedMemory, Unreadable
from keepwell.importers.shared_section import BEGIN, END, GROUPS, PATHS, TITLE, Group
from keepwell.importers.text import as_text, tidied
from keepwell.service.transfer.claims import text_hash
from keepwell.service.transfer.markdown import bullet, with_dates
from keepwell.storage.sqlite.partial_files import whole_file

_EMPTY_GROUP = re.compile(rf"^### (?:{'|'.join(GROUPS)})\n+(?=#{{1,3}} |\Z)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Listed:
    """An item of the section."""

    record: ImportedMemory
    piece: markdown.Piece = field(compare=False)

    @property
    def group(self) -> Group | None:
        """None under a heading or lead-in that someone added, which would be read as part of it."""
        return None if self.record.headings else shared_section.group_of(self.piece)


class RulesFile:
    def __init__(self, text: str, encoding: str = "utf-8") -> None:
        self.text, self._encoding = text, encoding
        self._lines = io.StringIO(text, newline="").readlines()
        outside = split_front_matter(tidied(io.StringIO(text, newline=None).read()))[1]
        self.section = shared_section.find(outside)
        inside = ""
        if self.section is not None:
            outside, inside = shared_section.parted(outside, self.section)
        self.listed = [Listed(record, piece) for piece, record in _items(inside)]
        pieces = rules.pieces(outside, lambda what: None)
        self.said_outside = {
            text_hash(one) for p in pieces for one in (p.words, p.body, p.in_context())
        }

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            if not path.exists():
                return cls("")
            text = as_text(on_disk(path.resolve(), PurePosixPath(path.name)), None)
            text.head(), text.prose()  # these refuse what isn't text, or is past the limits
            saved = path.read_bytes()
            # Named by their byte order, the codecs keep a mark as it is.
            order = "-be" if saved.startswith(b"\xfe\xff") else "-le"
            encoding = text.encoding + (order if text.encoding == "utf-16" else "")
            file = cls(saved.decode(encoding), encoding)
            if file.text.encode(encoding) == saved:
                return file
        except Unreadable as error:
            line = f", line {error.line}" if error.line else ""
            raise InvalidInput(f"Can't write to {path}{line}: {error.reason}") from None
        except OSError as error:
            raise InvalidInput(f"{path} can't be read ({error.strerror})") from None
        except UnicodeError:
            pass
        raise InvalidInput(f"{path} can't be rewritten as it is saved; save it as plain UTF-8")

    def edited(
        self, replaced: Mapping[Listed, Memory | None], added: Iterable[tuple[Group, Memory]]
    ) -> "RulesFile":
        newline = next(iter(re.findall(r"\r\n|\r|\n", self.text[:10_000])), "\n")
        if self.section is None:
            ended = not self.text.strip("\ufeff") or self.text.endswith(newline * 2)
            gap = "" if ended else newline * (1 if self.text.endswith(("\r", "\n")) else 2)
            empty = f"{BEGIN}\n## {TITLE}\n\n{END}\n".replace("\n", newline)
            file = RulesFile(self.text + gap + empty, self._encoding)
            if file.section is None:
                raise InvalidInput("the file ends inside a code block or a comment; close it")
            return file.edited(replaced, added)
        inside = self._inside(self.section, replaced, list(added)).replace("\n", newline)
        before, after = self._lines[: self.section.start], self._lines[self.section.stop :]
        return RulesFile("".join([*before, inside, *after]), self._encoding)

    def save(self, path: Path, store: Path | None) -> None:
        """Unlike other exports it is meant to be read by others, so it keeps the usual mode."""
        try:
            saved = self.text.encode(self._encoding)
            path.touch()
            mode = stat.S_IMODE(path.stat().st_mode)
            with whole_file(path.resolve(), store and store.resolve()) as file:
                file.write(saved)
            path.chmod(mode)
        except UnicodeError:
            reason = f"is in {self._encoding}, which lacks some of the rules' characters"
            raise InvalidInput(f"{path} {reason}; save it as UTF-8") from None
        except OSError as error:
            raise InvalidInput(f"{path} can't be written ({error.strerror})") from None

    def _inside(
        self,
        section: range,
        replaced: Mapping[Listed, Memory | None],
        added: list[tuple[Group, Memory]],
    ) -> str:
        """A changed item keeps its place. New ones go by the alphabet, so branches seldom clash."""
        lines = {number: self._lines[number].rstrip("\r\n") + "\n" for number in section}
        for item, memory in replaced.items():
            lines |= dict.fromkeys(range(item.piece.line - 1, item.piece.end), "")
            if memory and item.group and item.piece.bullet:
                lines[item.piece.line - 1] = _bullet(memory)
            elif memory:
                added.append((shared_section.group_of(item.piece) or "Rules", memory))
        ahead: dict[int, str] = defaultdict(str)
        for group in GROUPS:
            bullets = sorted((_bullet(m) for its, m in added if its == group), key=str.casefold)
            others = [one.piece for one in self.listed if one.group == group and one.piece.bullet]
            for new in bullets if others else ():
                later = (p.line - 1 for p in others if f"- {p.body}".casefold() > new.casefold())
                ahead[next(later, others[-1].end)] += new
            if bullets and not others:
                ahead[section.stop] += f"\n### {group}\n\n{''.join(bullets)}\n"
        text = "".join(ahead[n] + lines.get(n, "") for n in range(section.start, section.stop + 1))
        # Lines of an item are indented, so these touch only the gaps around headings.
        text = re.sub(r"\n{3,}(?=#|\Z)", "\n\n", text)
        return _EMPTY_GROUP.sub("", text)


def as_listed(memory: Memory) -> str:
    """What a teammate's import makes of the memory."""
    return "".join(record.content for _, record in _items(tidied(_bullet(memory))))


def _items(inside: str) -> Iterable[tuple[markdown.Piece, ImportedMemory]]:
    return shared_section.items(inside, "", lambda what: None)


def _bullet(memory: Memory) -> str:
    text = bullet(with_dates(memory, [])).rstrip("\n")
    text = PATHS.sub(lambda found: found[0].replace("(", "\\(", 1), text)
    globs = ", ".join(f"`{glob.replace('`', '?')}`" for glob in memory.paths)
    gap = "\n  " if "\n" in text else " "  # nothing may follow a closing fence
    return f"{text}{gap}(applies to {globs})\n" if globs else f"{text}\n"
