"""Memory as Markdown. Whatever a memory says, it renders as text inside its own bullet."""

import re
from collections.abc import Iterable, Iterator, Mapping

from markdown_it import MarkdownIt

from keepwell.domain import Kind, Memory, Scope
from keepwell.service.transfer.snapshot import Snapshot
from keepwell.text import framing

HEADINGS: dict[Kind, str] = {
    "identity": "Identity",
    "procedure": "Procedures",
    "preference": "Preferences",
    "fact": "Facts",
    "state": "Current state",
    "insight": "Insights",
    "episode": "Episodes",
}

# A command in backticks must stay exactly as it is, and a code span is text already.
_INLINE = re.compile(
    r"(?P<code>(?<!`)`[^`]+`(?!`))|[\\`*\[\]<|~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])"
    # Assistants read "@path" in an instructions file as an order to include that file.
    r"|(?<!\S)@"
)
_OPENING = re.compile(r"^(\d*)((?<=\d)[.)]|(?<!\d)[#+=:>-])")
_BLOCKS = MarkdownIt("zero").enable("fence").disable("inline")
_UNSEEN = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")


def for_reading(snapshot: Snapshot) -> Iterator[str]:
    zone = snapshot.settings.zone
    yield f"# Memory of {_inline(snapshot.store.access.user)}\n\n"
    yield f"What holds on {snapshot.store.now.astimezone(zone):%Y-%m-%d}, and what is to come.\n"
    blocks, threads = snapshot.blocks(), snapshot.threads()
    for scope in snapshot.scopes:
        current = [
            memory
            for page in snapshot.memories(scope)
            for memory in page
            if memory.status in ("active", "scheduled", "archived")
        ]
        sections = {
            "Core blocks": [f"{b.label}:\n{b.text}" for b in blocks if b.scope == scope and b.text],
            **{
                heading: [_dated(snapshot, memory) for memory in _of_kind(current, kind)]
                for kind, heading in HEADINGS.items()
            },
            "Conversations": [
                f"{t.name}: {t.summary}" for t in threads if t.scope == scope and t.summary
            ],
        }
        if any(sections.values()):
            yield f"\n## {_inline(_title(snapshot, scope))}\n"
            yield from _sections(sections, "###")


def _of_kind(memories: Iterable[Memory], kind: Kind) -> list[Memory]:
    chosen = (memory for memory in memories if memory.kind == kind)
    return sorted(chosen, key=lambda memory: (memory.valid_from, memory.recorded_at))


def _dated(snapshot: Snapshot, memory: Memory) -> str:
    zone = snapshot.settings.zone
    details = [f"{memory.valid_from.astimezone(zone):%Y-%m-%d}"]
    if ends := [end for end in (memory.valid_to, memory.expires_at) if end]:
        details.append(f"until {min(ends).astimezone(zone):%Y-%m-%d}")
    details += [memory.status] if memory.status != "active" else []
    details += [f"from {memory.source}"] if memory.source != "user" else []
    details += [f"tags: {', '.join(memory.tags)}"] if memory.tags else []
    return with_dates(memory, details)


def with_dates(memory: Memory, details: list[str]) -> str:
    details = [*details, *(framing.meaning(*date) for date in memory.dates)]
    gap = "\n" if "\n" in memory.content else " "  # nothing may follow a closing fence
    return f"{memory.content}{gap}({'; '.join(details)})" if details else memory.content


def _title(snapshot: Snapshot, scope: Scope) -> str:
    project = snapshot.project_of(scope)
    where = f"Project {project.name}" if project else "Everywhere"
    if scope.kind == "agent":
        return f"{where}, notes of {scope.agent}"
    return f"{where}, shared with the team" if scope.shared else where


def _sections(sections: Mapping[str, list[str]], level: str) -> Iterator[str]:
    for heading, texts in sections.items():
        if texts:
            yield f"\n{level} {heading}\n\n"
            yield from map(bullet, texts)


def bullet(text: str) -> str:
    """Fenced code stays code, so that a command can still be copied."""
    given = text.strip().splitlines()
    lines, done = [], 0
    for block in _BLOCKS.parse("\n".join(given)):
        start, end = block.map or (0, 0)
        closed = end - start > 1 and given[end - 1].strip().startswith(block.markup)
        if block.type == "fence" and closed and re.fullmatch(r"[\w+#-]*\s*", block.info):
            code = "\n".join(given[start + 1 : end - 1])
            # Longer than any run in the code, which therefore can't close it.
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
            lines += _paragraph("\n".join(given[done:start]))
            lines += [fence + block.info.strip(), *_UNSEEN.sub("\ufffd", code).split("\n"), fence]
            done = end
    lines += _paragraph("\n".join(given[done:]))
    return "- " + "\n  ".join(lines) + "\n"


def _paragraph(text: str) -> list[str]:
    """Later lines keep their indentation, which can't start a block within a paragraph."""
    lines = []
    for line in filter(str.strip, text.strip().splitlines()):
        indent = line[: len(line) - len(line.lstrip(" \t"))]
        lines.append(indent + _OPENING.sub(r"\1\\\2", _inline(line)))
    return [f"{line}  " for line in lines[:-1]] + lines[-1:]


def _inline(text: str) -> str:
    text = _UNSEEN.sub("\ufffd", " ".join(text.splitlines()).strip())
    return _INLINE.sub(lambda found: found["code"] or "\\" + found[0], text)
