"""Running the queries of every call without SQLAlchemy's cost on each run.

On SQLite that is twice the query's own. So SQLAlchemy compiles the query once for each length of
its lists, and the driver runs it from then on. A query's one long list is called `ids`.
"""

from collections import namedtuple
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import count, islice
from typing import Any, cast

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite
from sqlalchemy.sql.operators import in_op
from sqlalchemy.sql.visitors import replacement_traverse

from keepwell.storage.sqlite.connections import driver

Query = sa.Select[*tuple[Any, ...]] | sa.CompoundSelect[*tuple[Any, ...]]
Lengths = tuple[tuple[str, int | None], ...]
"""Each parameter's name, and its length if it is a list."""

_DIALECT = sqlite.dialect()


def rows(connection: sa.Connection, query: Query, given: Mapping[str, Any]) -> Sequence[Any]:
    """As `execute(query, given).all()`, for a query that was built once and is kept."""
    if connection.dialect.name != _DIALECT.name:
        return connection.execute(_with_arrays(query), given).all()
    lengths: list[tuple[str, int | None]] = []
    values: list[Any] = []
    for name, value in given.items():
        listed = isinstance(value, list | tuple)
        values += (some := _padded(value) if listed else [value])
        lengths.append((name, len(some) if listed else None))
    text, bind = _expanded(query, tuple(lengths))
    return _compiled(query).read(driver(connection).execute(text, bind(values)).fetchall())


@lru_cache(maxsize=256)
def _with_arrays(query: Query) -> Query:
    """For PostgreSQL, which is sent a list of ids as one value, and so always the same text."""

    def as_array(element: Any, **_: Any) -> Any:
        if getattr(element, "operator", None) is in_op and element.right.key == "ids":
            ids = sa.bindparam("ids", type_=sa.ARRAY(element.left.type))
            return element.left == sa.any_(ids)
        return None

    return cast(Query, replacement_traverse(query, {}, as_array))


def _padded(values: Sequence[Any]) -> list[Any]:
    """To a multiple of eight, so that few lengths occur. A repeat changes nothing in an IN."""
    return [*values, *[values[-1]] * (-len(values) % 8)] if len(values) > 8 else list(values)


class _Compiled:
    def __init__(self, query: Query) -> None:
        self.statement = query.compile(dialect=_DIALECT)
        columns = query.selected_columns
        self._row: Any = namedtuple("Row", columns.keys(), rename=True)  # type: ignore[misc]
        self._converters = [
            (place, convert)
            for place, column in enumerate(columns)
            if (convert := column.type.dialect_impl(_DIALECT).result_processor(_DIALECT, None))
        ]

    def read(self, found: list[Any]) -> list[Any]:
        if found and self._converters:
            columns: list[Any] = list(zip(*found, strict=True))
            for place, convert in self._converters:
                columns[place] = map(convert, columns[place])
            found = list(zip(*columns, strict=True))
        return list(map(self._row._make, found))


class _Place(int):
    """Stands for the value at this place among those given."""


_compiled = lru_cache(maxsize=256)(_Compiled)


@lru_cache(maxsize=1024)
def _expanded(query: Query, lengths: Lengths) -> tuple[str, Callable[[list[Any]], list[Any]]]:
    """The text, and a function from the given values to all of the text's parameters."""
    statement, places = _compiled(query).statement, map(_Place, count())
    state = statement.construct_expanded_state(
        {name: next(places) if n is None else list(islice(places, n)) for name, n in lengths}
    )
    whole = {part: name for name, parts in state.parameter_expansion.items() for part in parts}
    types = [statement.binds[whole.get(name, name)].type for name in state.positiontup or ()]
    converters = [type.dialect_impl(_DIALECT).bind_processor(_DIALECT) for type in types]
    plan = list(zip(state.positional_parameters, converters, strict=True))

    def bind(values: list[Any]) -> list[Any]:
        return [
            convert(value) if convert else value
            for one, convert in plan
            for value in [values[one] if type(one) is _Place else one]
        ]

    return state.statement, bind
