"""Frames to SQL and back, on any of the databases. SQL has `?` for a value and `quoted` for a name."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl
from sqlalchemy import Connection, CursorResult

from cleaning.columns import TIME
from cleaning.times import time_from_text
from pipelines.store.dialects import dialect_of
from pipelines.store.dialects.base import quoted as quoted

_STREAM_ROWS = 50_000
_FRAME_ROWS = 10_000


def execute(connection: Connection, sql: str, parameters: Sequence[Any] = ()) -> CursorResult[Any]:
    """`parameters` is a tuple, or a list of them to run the statement for each."""
    return dialect_of(connection).execute(connection, sql, parameters)


def insert(connection: Connection, table: str, rows: pl.DataFrame, *, replace_by: Sequence[str] = ()) -> None:
    """Insert rows. With `replace_by`, the primary key, a row that is there already is updated."""
    if rows.height:
        dialect_of(connection).insert(connection, table, rows, replace_by)


def delete(connection: Connection, table: str, keys: pl.DataFrame) -> None:
    delete_joined(connection, table, keys, matching([f"{quoted(name)} =" for name in keys.columns]))


def delete_joined(connection: Connection, table: str, probes: pl.DataFrame, match: str) -> None:
    if probes.height:
        dialect_of(connection).delete(connection, table, probes, match)


def select(
    connection: Connection, schema: pl.Schema, rest: str, parameters: tuple[Any, ...] = ()
) -> pl.DataFrame:
    """Read the columns of `schema` from a table that `rest`, the query from FROM on, calls `t`."""
    return _frame(schema, execute(connection, _query(connection, schema, rest), parameters).fetchall())


def stream(
    connection: Connection,
    schema: pl.Schema,
    rest: str,
    parameters: tuple[Any, ...] = (),
    rows: int = _STREAM_ROWS,
) -> Iterator[pl.DataFrame]:
    """Like `select`, so many rows at a time. MariaDB takes no other query on the connection meanwhile."""
    query = _query(connection, schema, rest)
    options = {"stream_results": True, "max_row_buffer": rows}
    with dialect_of(connection).execute(connection, query, parameters, **options) as result:
        while found := result.fetchmany(rows):
            yield _frame(schema, found)


def matching(tests: Sequence[str]) -> str:
    """Join one test for each column of a probe, like `"a" >=`."""
    return " AND ".join(f"t.{test} p.column{number}" for number, test in enumerate(tests, 1))


def select_matching(
    connection: Connection,
    schema: pl.Schema,
    table: str,
    probes: pl.DataFrame,
    tests: Sequence[str],
    limit: int = -1,
) -> pl.DataFrame:
    """Read the rows that match a probe. `tests` has one test for each column of `probes`, like `"a" >=`."""
    return select_joined(connection, schema, table, probes, matching(tests), limit)


def select_joined(
    connection: Connection, schema: pl.Schema, table: str, probes: pl.DataFrame, match: str, limit: int = -1
) -> pl.DataFrame:
    """Read the rows `t` for which `match` holds with a probe, whose cells are `p.column1` and so on.

    A row that matches several probes may come once or more often.
    """
    head, frames = _query(connection, schema, ""), [schema.to_frame()]
    # Making a frame costs more than most of these queries, so the rows of many share one.
    found: list[Any] = []
    for rest, parameters in dialect_of(connection).probing(table, probes, match) if probes.height else ():
        ending = "" if limit < 0 else f" LIMIT {limit}"
        found += (rows := execute(connection, f"{head}{rest}{ending}", parameters).fetchall())
        if len(found) >= _FRAME_ROWS:
            frames.append(_frame(schema, found))
            found.clear()
        if limit >= 0 and (limit := limit - len(rows)) == 0:
            break
    return pl.concat([*frames, _frame(schema, found)] if found else frames, rechunk=True)


def _query(connection: Connection, schema: pl.Schema, rest: str) -> str:
    # polars reads times from text far quicker than from a driver's objects.
    as_text = dialect_of(connection).time_as_text
    cells = (
        f"{as_text(f't.{quoted(name)}')} AS _time{at}" if dtype == TIME else f"t.{quoted(name)}"
        for at, (name, dtype) in enumerate(schema.items())
    )
    return f"SELECT {', '.join(cells)} {rest}"


def _frame(schema: pl.Schema, found: Sequence[Sequence[Any]]) -> pl.DataFrame:
    cells = zip(*found, strict=True) if found else [()] * len(schema)
    stored = {TIME: pl.String(), pl.Boolean(): pl.Int64()}
    columns = [
        pl.Series(name, values, dtype=stored.get(dtype, dtype), strict=False)
        for (name, dtype), values in zip(schema.items(), cells, strict=True)
    ]
    return pl.DataFrame(columns).select(
        time_from_text(pl.col(name)) if dtype == TIME else pl.col(name).cast(dtype)
        for name, dtype in schema.items()
    )
