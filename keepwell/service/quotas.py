"""How much each user may store, and how often they may ask."""

import math
from datetime import datetime

from keepwell.domain import Clock, Refused
from keepwell.policies.serving import QuotaPolicy
from keepwell.storage.usage import Usage


def require_within_quota(usage: Usage, quota: QuotaPolicy) -> None:
    """Runs just before a commit. Only new text is refused, so forgetting always works."""
    if not usage.growing:
        return
    for name, limit, used in (
        ("items", quota.items, usage.items),
        ("characters", quota.characters, usage.characters),
    ):
        if limit is not None and (total := used()) > limit:
            raise Refused(
                f"nothing was stored: it would make {total:,} {name}, and this user's quota is "
                f"{limit:,}; forget what is no longer needed, or have {name} raised under [quota] "
                "in config.toml"
            )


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
