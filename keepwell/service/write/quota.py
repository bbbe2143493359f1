"""How much each user may store."""

from keepwell.domain import Refused
from keepwell.policies.serving import QuotaPolicy
from keepwell.storage.stores.usage import Usage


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
