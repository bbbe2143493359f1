"""Reading what a form sent, up to a limit."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Message

from keepwell.domain import MAX_CONTENT, InvalidInput

# A character is up to four bytes, and a form sends each byte as three. An edit sends two texts.
MAX_FORM = 2 * MAX_CONTENT * 12 + 100_000
MAX_FIELDS = 2_000


class TooLarge(InvalidInput):
    def __init__(self, limit: int) -> None:
        super().__init__(f"that is more than the limit of {limit:,} bytes; send less at a time")


class Form:
    def __init__(self, data: FormData | None = None) -> None:
        self.data = data or FormData()

    def __contains__(self, name: str) -> bool:
        return name in self.data

    def __getitem__(self, name: str) -> str:
        """Empty if it is missing."""
        return next(iter(self.all(name)), "")

    def all(self, name: str) -> list[str]:
        values = self.data.getlist(name)
        return [with_plain_line_ends(value) for value in values if isinstance(value, str)]


def with_plain_line_ends(text: str) -> str:
    """Browsers send every line end as CR LF, whichever the page had."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


@asynccontextmanager
async def read_form(request: Request, limit: int, *, files: int = 0) -> AsyncIterator[Form]:
    """Counts what arrives, since a chunked body declares no length."""
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > limit:
        raise TooLarge(limit)
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise TooLarge(limit)
        return message

    try:
        data = await Request(request.scope, receive).form(
            max_files=files, max_fields=MAX_FIELDS, max_part_size=MAX_FORM
        )
    except (HTTPException, ValueError):
        raise InvalidInput("the form could not be read; reload the page and try again") from None
    try:
        yield Form(data)
    finally:
        await data.close()
