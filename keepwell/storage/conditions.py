"""An item's status, and a Filter, as SQL."""

from dataclasses import replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from keepwell.domain import CONSTRAINT, Filter
from keepwell.storage import tables as t
from keepwell.storage.columns import EPOCH, Instant
from keepwell.storage.transaction import Condition

_c = t.item.c
_NOW = sa.bindparam("now", type_=Instant())
_AS_OF = sa.bindparam("as_of", type_=Instant())
_TIMES = ("as_of", "upcoming", "since", "until")


def _status(moment: sa.ColumnElement[datetime]) -> sa.ColumnElement[str]:
    return sa.case(
        (_c.held.is_not(None), "held"),
        (sa.or_(_c.valid_to <= moment, _c.valid_to <= _c.valid_from), "superseded"),
        (_c.expires_at <= moment, "expired"),
        (sa.and_(_c.type == "memory", _c.valid_from > moment), "scheduled"),
        # Whether a memory will have faded by some later time can't be known yet.
        (sa.and_(_c.fades_at <= moment, _c.fades_at <= _NOW), "archived"),
        else_="active",
    )


# If the clock jumps back, each row is judged as of its last change, so none of it is undone.
STATUS = _status(sa.case((_c.updated_at > _NOW, _c.updated_at), else_=_NOW))
_STATUS_AS_OF = _status(_AS_OF)

# Worded as in the partial indexes, which a planner uses only for a query that repeats the words.
SETTLED = sa.and_(
    _c.held.is_(None),
    _c.valid_to.is_(None),
    _c.expires_at.is_(None),
    _c.valid_from <= _c.updated_at,
)
PENDING = sa.and_(~SETTLED, _c.valid_to.is_(None) | (_c.valid_to > _c.updated_at))
_FADING = sa.and_(
    _c.fades_at.is_not(None),
    *(sa.or_(end.is_(None), end > _c.fades_at) for end in (_c.valid_to, _c.expires_at)),
)


def moments(now: datetime, filter: Filter) -> dict[str, datetime | None]:
    """The parameters that a query with `allowed(filter)` runs with."""
    return {"now": now, **{name: getattr(filter, name) for name in _TIMES}}


def timeless(filter: Filter) -> Filter:
    """A key to keep a query under. Run with `moments(now, filter)`, it is the same query."""
    times: dict[str, Any] = {name: EPOCH for name in _TIMES if getattr(filter, name)}
    return replace(filter, **times) if times else filter


def by_index(filter: Filter) -> list[Filter]:
    """Filters that share out its items, so that rare statuses are each found in an index."""
    others = tuple(status for status in filter.statuses if status != "archived")
    if filter.as_of or "active" in others or others in ((), filter.statuses):
        return [filter]
    archived = replace(filter, statuses=("archived",), upcoming=None, planned=False)
    return [replace(filter, statuses=others), archived]


def allowed(filter: Filter) -> list[Condition]:
    """Conditions on `item`. The scope is the business of the Transaction."""
    status = _STATUS_AS_OF if filter.as_of else STATUS
    wanted: Condition = status.in_(filter.statuses)
    if filter.upcoming and "scheduled" not in filter.statuses:
        wanted |= sa.and_(status == "scheduled", _c.valid_from <= _time(filter, "upcoming"))
    if filter.planned and "scheduled" not in filter.statuses:
        wanted |= sa.and_(status == "scheduled", _c.kind == "episode")
    conditions = [_c.type.in_(filter.types), wanted]
    if not filter.as_of and not {"active", "archived"} & set(filter.statuses):
        conditions.append(~SETTLED)
    if not filter.as_of and filter.statuses == ("archived",):
        conditions += [_FADING, _c.fades_at <= _NOW]
    if filter.as_of and "scheduled" not in filter.statuses:
        conditions.append(_c.valid_from <= _AS_OF)
    if filter.kinds:
        conditions.append(_c.kind.in_(filter.kinds))
    if filter.tags:
        conditions.append(sa.exists().where(of_item(t.tag), t.tag.c.tag.in_(filter.tags)))
    if filter.keys:
        conditions.append(_c.key.in_(filter.keys))
    if filter.pinned:
        conditions.append(_c.pinned == sa.true())
    if filter.constraint:
        conditions.append(sa.exists().where(of_item(t.slot), t.slot.c.slot == CONSTRAINT))
    if filter.with_paths:
        conditions.append(_c.paths.is_not(None))
    if filter.not_in_threads:
        conditions.append(_c.thread_id.is_(None) | _c.thread_id.not_in(filter.not_in_threads))
    if filter.since:
        conditions.append(_c.valid_from >= _time(filter, "since"))
    if filter.until:
        conditions.append(_c.valid_from <= _time(filter, "until"))
    return conditions


def _time(filter: Filter, name: str) -> sa.BindParameter[datetime]:
    return sa.bindparam(name, getattr(filter, name), type_=Instant())


def past(
    time: sa.ColumnElement[datetime],
    id: sa.ColumnElement[Any],
    after: tuple[datetime, object] | None,
) -> Condition:
    """The rows that follow the one on which a page ended, latest first."""
    if after is None:
        return sa.true()
    return sa.and_(time <= after[0], sa.or_(time < after[0], id < after[1]))


def of_item(table: sa.FromClause) -> Condition:
    """Joins a table to the item that its rows hang from."""
    return sa.and_(table.c.scope_id == _c.scope_id, table.c.item_id == _c.id)
