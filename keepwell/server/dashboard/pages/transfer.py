"""Importing an uploaded file, and exporting."""

import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from starlette.datastructures import UploadFile
from starlette.responses import Response, StreamingResponse

from keepwell.domain import InvalidInput, KeepwellError, StoreError
from keepwell.server.dashboard.visit import Visit
from keepwell.service.transfer.exporting import export_lines, export_markdown
from keepwell.service.transfer.importing import ImportOptions, import_path

MAX_UPLOAD = 1_000_000_000
CHUNK_CHARACTERS = 64_000


def upload(visit: Visit) -> Response:
    form, project = visit.form, visit.project
    options = ImportOptions(
        project=project.id if project else None,
        document="document" in form,
        dry_run=form["action"] == "preview",
        source="external" if "external" in form else None,
        uploaded=True,
    )
    try:
        with _saved(form.data.get("file")) as path:
            try:
                report = import_path(visit.service, visit.caller, path, options)
            except KeepwellError as error:
                # Where the server kept the file means nothing to whoever sent it.
                raise type(error)(str(error).replace(str(path), path.name)) from None
    except KeepwellError as error:
        return visit.render("data.html", error)
    visit.service.work_due.set()
    return visit.render("imported.html", report=report)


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


@contextmanager
def _saved(sent: object) -> Iterator[Path]:
    """It has not been redacted yet, so it stays out of the home, in a folder only we can open."""
    if not isinstance(sent, UploadFile) or not sent.filename:
        raise InvalidInput("no file was chosen; choose one to import")
    # The name is kept as far as is safe, since it tells the format of a file such as CLAUDE.md.
    name = re.sub(r"[^\w.-]", "_", re.split(r"[/\\]", sent.filename)[-1])[-60:]
    with tempfile.TemporaryDirectory(prefix="keepwell-upload-") as folder:
        path = Path(folder, name if name.strip(".") else "upload")
        try:
            with path.open("xb") as copy:
                shutil.copyfileobj(sent.file, copy)
        except OSError as error:
            raise StoreError(
                f"the file could not be saved for reading ({error.strerror}); "
                "use `keepwell import` instead"
            ) from None
        yield path


def _in_chunks(lines: Iterable[str]) -> Iterator[str]:
    """Each piece costs a trip to a thread, which is too much for one line."""
    chunk = ""
    for line in lines:
        chunk += line
        if len(chunk) >= CHUNK_CHARACTERS:
            yield chunk
            chunk = ""
    yield chunk
