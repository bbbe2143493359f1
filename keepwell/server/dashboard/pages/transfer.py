"""Importing an uploaded file, and exporting."""

from collections.abc import Iterable, Iterator

from starlette.datastructures import UploadFile
from starlette.responses import Response, StreamingResponse

from keepwell.domain import InvalidInput, KeepwellError
from keepwell.server.dashboard.glossary import IMPORT_OPTIONS
from keepwell.server.dashboard.uploads import Upload
from keepwell.server.dashboard.visit import Visit
from keepwell.service.transfer.exporting import export_lines, export_markdown
from keepwell.service.transfer.importing import (
    ImportOptions,
    ImportReport,
    NeedsChoice,
    import_path,
)

MAX_UPLOAD = 1_000_000_000
CHUNK_CHARACTERS = 64_000


def upload(visit: Visit) -> Response:
    """Until it is imported the file is kept, to be previewed again or imported as it was shown."""
    form, user, sent = visit.form, visit.caller.user, visit.form.data.get("file")
    file: Upload | None
    if isinstance(sent, UploadFile) and sent.filename:
        file = Upload(sent)
    else:
        file = visit.uploads.take(user, form["upload"])
    if file is None:
        cause = "the file is no longer kept here" if form["upload"] else "no file was chosen"
        lost = InvalidInput(f"{cause}, so nothing was imported; choose it below")
        return visit.render("import.html", lost, report=None, upload=None, choice=None)
    choices = repr([form[name] for name in IMPORT_OPTIONS])
    changed = form["action"] != "preview" and form["previewed"] not in ("", choices)
    try:
        report = _import(visit, file, dry_run=changed or form["action"] == "preview")
    except KeepwellError as error:
        visit.uploads.keep(user, file)
        choice = error if isinstance(error, NeedsChoice) else None
        return visit.render("import.html", error, report=None, upload=file, choice=choice)
    if report.dry_run:
        visit.uploads.keep(user, file)
    else:
        file.file.close()
    note = "Your choices changed, so here is a new preview. Nothing is imported yet."
    return visit.render(
        "import.html",
        message=note if changed else None,
        report=report,
        upload=file,
        choices=choices,
    )


def _import(visit: Visit, file: Upload, *, dry_run: bool) -> ImportReport:
    given = {name: visit.form[name] for name in IMPORT_OPTIONS}
    given["project"] = visit.project.id if visit.project else ""
    options = ImportOptions.parse({**given, "dry_run": dry_run, "uploaded": True})
    with file.saved() as path:
        try:
            return import_path(visit.service, visit.caller, path, options)
        except KeepwellError as error:
            # Where the server kept the file means nothing to whoever sent it.
            error.args = (str(error).replace(str(path), path.name),)
            raise


def download(visit: Visit) -> Response:
    """By POST, so that no other site's link can start one."""
    project, markdown = visit.project, visit.form["format"] == "markdown"
    export = export_markdown if markdown else export_lines
    lines = export(visit.service, visit.caller, project.id if project else None)
    name = f"keepwell-{visit.service.local_now():%Y-%m-%d}.{'md' if markdown else 'jsonl'}"
    return StreamingResponse(
        _in_chunks(lines),
        media_type="text/markdown" if markdown else "application/jsonl",
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
    )


def _in_chunks(lines: Iterable[str]) -> Iterator[str]:
    """Each piece costs a trip to a thread, which is too much for one line."""
    chunk = ""
    for line in lines:
        chunk += line
        if len(chunk) >= CHUNK_CHARACTERS:
            yield chunk
            chunk = ""
    yield chunk
