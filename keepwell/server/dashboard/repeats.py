"""A form that is sent twice, as by a double click, is acted on once."""

import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import anyio
from starlette.responses import RedirectResponse, Response

from keepwell.domain import Clock

REMEMBERED_FOR = timedelta(seconds=10)


@dataclass(slots=True)
class _Submission:
    at: datetime
    lock: anyio.Lock = field(default_factory=anyio.Lock)
    redirect: Response | None = None


class Repeats:
    """For one thread only. It keeps redirects, which hold no readable text, and never a page."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._seen: dict[bytes, _Submission] = {}

    async def once(self, sent: object, act: Callable[[], Awaitable[Response]]) -> Response:
        """A repeat of what was `sent` waits for the first, and gets its answer."""
        now, key = self._clock(), hashlib.sha256(ascii(sent).encode()).digest()
        self._seen = {
            known: one
            for known, one in self._seen.items()
            if one.lock.locked() or now - one.at < REMEMBERED_FOR
        }
        submission = self._seen.setdefault(key, _Submission(now))
        async with submission.lock:
            response = submission.redirect or await act()
            if isinstance(response, RedirectResponse):
                submission.redirect = response
            return response
