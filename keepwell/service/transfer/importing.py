"""Importing a file, zip or folder. Repeating an import changes nothing, so it also resumes."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from keepwell.domain import InvalidInput, ItemType, ModelError
from keepwell.importers.reading import Progress, read
from keepwell.importers.records import (
    Detected,
    ExportLine,
    ImportedBlock,
    ImportedMemory,
    ImportedTurn,
    LeftOut,
    NeedsChoice,
    Origin,
    ReadOptions,
    Record,
    Remark,
    SharedSection,
    Skipped,
)
from keepwell.policies.access import destination, own
from keepwell.service.background.backlog import AGENT
from keepwell.service.background.maintain import catch_up
from keepwell.service.caller import Caller
from keepwell.service.runtime import Service
from keepwell.service.transfer.blocks import add_block
from keepwell.service.transfer.file_identity import FileIdentity
from keepwell.service.transfer.following import Following
from keepwell.service.transfer.intake import Intake
from keepwell.service.transfer.memories import Memories
from keepwell.service.transfer.merge import Merge
from keepwell.service.transfer.report import ImportReport
from keepwell.service.transfer.routing import Router
from keepwell.service.transfer.run import ImportOptions, Run, Stopped
from keepwell.service.transfer.turns import Turns
from keepwell.service.write.indexing import embed_backlog
from keepwell.service.write.pause import require_capture
from keepwell.service.write.retry import retried
from keepwell.storage.database import Database

__all__ = [
    "ImportOptions",
    "ImportReport",
    "NeedsChoice",
    "embed_waiting",
    "finish_jobs",
    "import_path",
    "prepare_models",
]

# More than a server takes on: texts of like length share a batch, and commits are fewer.
EMBED_AT_ONCE = 256
_TYPES: tuple[ItemType, ...] = ("memory", "turn")


@retried
def import_path(
    service: Service,
    caller: Caller,
    path: Path,
    options: ImportOptions | None = None,
    progress: Progress | None = None,
) -> ImportReport:
    """Commits as it goes, and leaves turns' and documents' vectors to the background.

    `progress` hears bytes done and bytes in all. If the file turns out to be damaged, what came
    before is kept, and the error says so. An import that finds nothing to take is an error too.
    """
    options = options or ImportOptions()
    run = Run(service, caller, options)
    importer = _Importer(run, path)
    reading = ReadOptions(
        service.settings.zone,
        options.document,
        options.date_order,
        options.format,
        options.encoding,
        options.from_user,
        lambda file: options.source != "user" and FileIdentity.at(file).is_committed(),
    )
    try:
        importer.take(read(path, reading, progress))
    except (InvalidInput, Stopped) as error:
        if run.committed:
            error.args = (
                f"{error}. Before that, {run.committed:,} items were stored; "
                "importing again adds only the rest",
            )
        raise
    if not (run.tally.took_any or "keepwell" in run.tally.formats):
        raise InvalidInput(f"Nothing in {path} could be imported. {run.tally.why_nothing()}")
    return run.tally.report(options.dry_run)


class _Importer:
    def __init__(self, run: Run, path: Path) -> None:
        self._run = run
        self._router = Router(run)
        destination(self._router.default, None)  # refuses a caller who may only read
        with run.service.read(self._router.default) as store:
            require_capture(store)
        self._root = (path if path.is_dir() else path.parent).resolve()
        self._memories = Memories(run, None if run.options.uploaded else self._root)
        self._following = Following(run, self._memories)
        self._intake: Intake | None = None
        self._turns = Turns(run)
        self._merge: Merge | None = None
        self._scope_checked = False

    def take(self, records: Iterator[Record]) -> None:
        try:
            for record in records:
                self._take(record)
        except InvalidInput:
            self._end_file()
            raise
        self._begin(None)
        self._end_file()
        self._following.finish()
        self._memories.finish()

    def _take(self, record: Record) -> None:
        tally = self._run.tally
        match record:
            case Detected():
                self._turns.flush()
                self._end_merge()
                self._begin(record)
                tally.formats[record.format] += 1
                tally.encodings.update(filter(None, [record.encoding]))
            case LeftOut():
                tally.leave_out(record.counts)
            case SharedSection() if self._intake:
                self._begin(self._intake.file, shared=True)
            case Skipped():
                if self._intake and self._intake.file.origin.file == record.origin.file:
                    self._intake.damaged |= record.damaged
                tally.note("skipped", record.origin, record.reason)
            case Remark():
                tally.note("remark", record.origin, record.message)
            case ExportLine() if self._merge and "keepwell_export" not in record.data:
                self._merge.add(record)
            case ExportLine():
                self._end_file()
                self._merge = Merge(self._run, record)
            case ImportedMemory() | ImportedTurn() | ImportedBlock():
                self._store(record)

    def _begin(self, file: Detected | None, *, shared: bool = False) -> None:
        if self._intake:
            self._intake.close()
        self._intake = (
            Intake(self._following, self._router, self._root, file, shared) if file else None
        )

    def _store(self, record: ImportedMemory | ImportedTurn | ImportedBlock) -> None:
        run, router = self._run, self._router
        own_place = getattr(record, "project", None) or getattr(record, "folder", None)
        if self._intake and self._intake.file.origin.file != record.origin.file:
            self._begin(Detected(Origin(record.origin.file), "", 0))  # it was held to the end
        if not own_place and not self._scope_checked:
            # A scope that can't be used is a fault of the command, not of each record.
            destination(self._intake.access if self._intake else router.default, run.options.scope)
            self._scope_checked = True
        with run.skipping(record.origin):
            match record:
                case ImportedMemory() if self._intake:
                    self._intake.add(record)
                case ImportedTurn():
                    self._turns.add(router.folder(record.folder), record)
                case ImportedBlock():
                    add_block(run, router.default, record)

    def _end_merge(self) -> None:
        merge, self._merge = self._merge, None
        if merge:
            merge.finish()

    def _end_file(self) -> None:
        self._turns.flush()
        self._end_merge()
        self._run.commit()


def prepare_models(service: Service, progress: Callable[[str], None]) -> str | None:
    """Says what is amiss if they can't be had: that is no reason to call an import failed."""
    try:
        for model in service.models_in_use:
            if model is not service.reranker and not model.prepared:
                model.prepare(progress)
    except ModelError as error:
        return f"It is found only by keyword until `keepwell maintain` succeeds: {error}."
    return None


def embed_waiting(service: Service, progress: Progress) -> None:
    """Makes all that is stored findable by meaning. `progress` counts vectors."""
    work = []
    total = done = 0
    for scope in service.database.scopes():
        access = own(scope.user, AGENT, [scope])
        for model, types in service.encoders_for(_TYPES):
            if encoder := model.get():
                with service.read(access) as store:
                    total += store.passages.backlog_size(encoder.identity, types)
                work.append(partial(embed_backlog, service, access, encoder, types, EMBED_AT_ONCE))
    for embed in work:
        while embedded := embed():
            done += embedded
            progress(min(done, total), total)


def finish_jobs(service: Service, progress: Progress) -> None:
    """Looks for conflicts among new memories, and for memories in new turns."""
    total = _jobs_waiting(service.database)
    for _ in catch_up(service):
        progress(max(0, total - _jobs_waiting(service.database)), total)


def _jobs_waiting(database: Database) -> int:
    with database.workload() as workload:
        jobs = workload.jobs()
    return jobs["judge"] + jobs["compare"] + jobs["extract"]
