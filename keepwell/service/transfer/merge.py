"""Merging one of Keepwell's own exports into this store. Every line of it is untrusted."""

from keepwell.domain import InvalidInput
from keepwell.importers.records import ExportLine, Origin
from keepwell.service.transfer import lines
from keepwell.service.transfer.id_mapping import IdMapping
from keepwell.service.transfer.merge_blocks import BlockMerge
from keepwell.service.transfer.merge_memories import MemoryMerge
from keepwell.service.transfer.merge_threads import ThreadMerge
from keepwell.service.transfer.run import Run


class Merge:
    def __init__(self, run: Run, first: ExportLine) -> None:
        if "keepwell_export" not in first.data:
            raise InvalidInput(
                f"{first.origin}: an export starts with a line that has keepwell_export; "
                "export it again"
            )
        self._header = lines.parse_header(first.data)
        if run.options.scope:
            raise InvalidInput(
                "an export keeps its own scopes; leave out --scope, and use --team to share again"
            )
        self._run = run
        self._origin = Origin(first.origin.file)
        self._mapping = IdMapping(run)
        self._memories = MemoryMerge(run, self._mapping)
        self._threads = ThreadMerge(run, self._mapping)
        self._blocks = BlockMerge(run, self._mapping)
        self._lines = 0
        self._closed = False
        self._had_team = False
        if run.options.project or isinstance(run.caller.binding, str):
            run.tally.note("remark", self._origin, "an export keeps its own projects")

    def add(self, record: ExportLine) -> None:
        origin = record.origin
        self._lines += 1
        with self._run.skipping(origin):
            line = lines.parse_line(record.data)
            if not isinstance(line, lines.ProjectLine):
                self._mapping.match_projects()
            if not isinstance(line, lines.MemoryLine):
                self._memories.flush()
            if not isinstance(line, lines.TurnLine):
                self._threads.close()
            if isinstance(line, lines.MemoryLine | lines.ThreadLine | lines.BlockLine):
                self._had_team |= line.scope.kind == "team"
            match line:
                case lines.ProjectLine():
                    self._mapping.add_project(origin, line)
                case lines.MemoryLine():
                    self._memories.add(origin, line)
                case lines.ThreadLine():
                    self._threads.start(origin, line)
                case lines.TurnLine():
                    self._threads.add(origin, line)
                case lines.BlockLine():
                    self._blocks.add(origin, line)
                case lines.LinkLine():
                    self._memories.add_link(line, self._header.exported_at)
                case lines.Closing():
                    self._close(origin, line)

    def finish(self) -> None:
        run = self._run
        self._mapping.match_projects()
        self._memories.flush()
        self._memories.add_replacements()
        self._threads.close()
        run.commit()
        if self._closed:
            self._memories.finish()
        else:
            run.tally.complete = False
            run.tally.note("remark", self._origin, "its closing line is missing")
        if self._had_team and not run.options.team:
            message = "nothing was written to a team: what it lacks is kept private, unless --team"
            run.tally.note("remark", self._origin, message)

    def _close(self, origin: Origin, line: lines.Closing) -> None:
        self._closed = True
        if line.lines != (found := self._lines - 1):
            message = f"the export had {line.lines:,} lines when it was written, and has {found:,}"
            self._run.tally.note("remark", origin, message)
