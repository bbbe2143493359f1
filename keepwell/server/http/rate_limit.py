"""How often each user may ask."""

import math
from datetime import datetime

from keepwell.domain import Clock


class RateLimit:
    """A bucket for each user that holds a minute's requests. For one thread only."""

    def __init__(self, per_minute: int, clock: Clock) -> None:
        self.per_minute = per_minute
        self._clock = clock
        self._buckets: dict[str, tuple[float, datetime]] = {}

    def take(self, user: str) -> int:
        """0 if the request may go ahead, else the seconds to wait."""
        if not self.per_minute:
            return 0
        now, per_second = self._clock(), self.per_minute / 60
        left, then = self._buckets.get(user, (self.per_minute, now))
        elapsed = max(0.0, (now - then).total_seconds())  # the clock can be set back
        left = min(self.per_minute, left + elapsed * per_second)
        allowed = left >= 1
        self._buckets[user] = (left - allowed, now)
        return 0 if allowed else math.ceil((1 - left) / per_second)
