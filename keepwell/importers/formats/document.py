"""A whole text or Markdown document, as one memory for each section."""

from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import PurePosixPath

from keepwell.domain import MAX_CONTENT
from keepwell.importers import markdown
from keepwell.importers.context import ReaderContext
from keepwell.importers.front_matter import split_front_matter
from keepwell.importers.records import ImportedMemory, Origin, Record
from keepwell.text import fields


def read(context: ReaderContext) -> Iterator[Record]:
    return sections(
        context, context.text.prose(), context.path.name.removesuffix(".gz"), context.origin
    )


def sections(
    context: ReaderContext,
    text: str,
    file_name: str,
    origin: Callable[[int], Origin],
    *,
    at: datetime | None = None,
    project: str | None = None,
) -> Iterator[ImportedMemory]:
    header, text = split_front_matter(text)
    context.leave_fields(header, ("title", "tags"))
    lines = text.split("\n")
    headings = [
        (*markdown.span(node), *found)
        for node in markdown.blocks(text)
        if (found := markdown.heading(node))
    ]
    title = fields.name(header.get("title"))
    if not title and headings and headings[0][2] == 1:
        title = headings[0][3]
    title = title or fields.name(PurePosixPath(file_name).stem)
    tags = fields.tags([file_name], header.get("tags"))
    trail: list[tuple[int, str]] = []
    ends = [start for start, *_ in headings] + [len(lines)]
    next_levels = [level for _, _, level, _ in headings] + [0]
    for (_, start, level, name), end, next_level in zip(
        [(0, 0, 0, title), *headings], ends, next_levels, strict=True
    ):
        trail = [*(outer for outer in trail if outer[0] < level), (level, name)]
        lead = fields.text(" > ".join(dict.fromkeys(name for _, name in trail if name)))
        raw = "\n".join(lines[start:end])
        line = start + 1 + len(raw) - len(raw.lstrip("\n"))
        body = fields.text(raw)
        context.leave_out(markdown.BARE_HEADINGS, not body and level >= max(next_level, 1))
        position = 0
        for part in fields.split(body, MAX_CONTENT - len(lead) - 2):
            found_at = body.index(part, position)
            line += body.count("\n", position, found_at)
            content = f"{lead}\n\n{part}".strip()
            yield ImportedMemory(
                origin(line), content, at, "fact", tags, project, document=True, headings=lead
            )
            line += part.count("\n")
            position = found_at + len(part)
