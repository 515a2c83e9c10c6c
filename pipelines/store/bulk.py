"""Frames to SQL and back. Many rows share one statement, so that no Python runs per row."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl
from sqlalchemy import Connection

from cleaning.columns import TIME
from cleaning.times import time_from_text, time_text

_MOST_PARAMETERS = 32_000
_MOST_ROWS = 500


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def insert(connection: Connection, table: str, rows: pl.DataFrame, *, replace_by: Sequence[str] = ()) -> None:
    """Insert rows. With `replace_by`, a row that has the same values in those columns is updated."""
    head = f"INSERT INTO {quoted(table)} ({', '.join(map(quoted, rows.columns))})"
    tail = ""
    if replace_by:
        updates = ", ".join(
            f"{quoted(c)} = excluded.{quoted(c)}" for c in rows.columns if c not in replace_by
        )
        tail = f"ON CONFLICT ({', '.join(map(quoted, replace_by))}) DO UPDATE SET {updates}"
    for values, parameters in _chunks(rows):
        connection.exec_driver_sql(f"{head} {values} {tail}", parameters)


def delete(connection: Connection, table: str, keys: pl.DataFrame) -> None:
    match = " AND ".join(f"{quoted(name)} = ?" for name in keys.columns)
    if keys.height:
        connection.exec_driver_sql(f"DELETE FROM {quoted(table)} WHERE {match}", _as_stored(keys).rows())


def select(
    connection: Connection, schema: pl.Schema, rest: str, parameters: tuple[Any, ...] = ()
) -> pl.DataFrame:
    """Read the columns of `schema` from a table that `rest`, the query from FROM on, calls `t`."""
    names = ", ".join(f"t.{quoted(name)}" for name in schema)
    found = connection.exec_driver_sql(f"SELECT {names} {rest}", parameters).fetchall()
    cells = zip(*found, strict=True) if found else [()] * len(schema)
    stored = {TIME: pl.String(), pl.Boolean(): pl.Int64()}
    frame = pl.DataFrame(
        pl.Series(name, values, dtype=stored.get(dtype, dtype), strict=False)
        for (name, dtype), values in zip(schema.items(), cells, strict=True)
    )
    return frame.select(
        time_from_text(pl.col(name)) if dtype == TIME else pl.col(name).cast(dtype)
        for name, dtype in schema.items()
    )


def select_matching(
    connection: Connection,
    schema: pl.Schema,
    table: str,
    probes: pl.DataFrame,
    tests: Sequence[str],
    limit: int = -1,
) -> pl.DataFrame:
    """Read the rows that match any probe. `tests` has one test for each column of `probes`, like `"a" >=`."""
    match = " AND ".join(f"t.{test} p.column{number}" for number, test in enumerate(tests, 1))
    return select_joined(connection, schema, table, probes, match, limit)


def select_joined(
    connection: Connection, schema: pl.Schema, table: str, probes: pl.DataFrame, match: str, limit: int = -1
) -> pl.DataFrame:
    """Read the rows `t` for which `match` holds with a probe, whose cells are `p.column1` and so on."""
    frames = [schema.to_frame()]
    for values, parameters in _chunks(probes):
        # CROSS JOIN makes SQLite look each probe up in the table's index, and not the other way round.
        rest = f"FROM ({values}) AS p CROSS JOIN {quoted(table)} AS t ON {match} LIMIT {limit}"
        frames.append(select(connection, schema, rest, parameters))
        if limit >= 0 and (limit := limit - frames[-1].height) == 0:
            break
    return pl.concat(frames, rechunk=True)


def _as_stored(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(time_text(pl.col(TIME)))


def _literal_or_marker(column: pl.Series) -> str:
    if column.null_count() == len(column):
        return "NULL"
    is_constant = column.dtype.is_integer() and not column.has_nulls() and column.min() == column.max()
    return str(column[0]) if is_constant else "?"


def _chunks(rows: pl.DataFrame) -> Iterator[tuple[str, tuple[Any, ...]]]:
    if rows.is_empty():
        return
    # Binding a value costs about as much as storing it, so what every row shares is written out.
    cells = ["?", *map(_literal_or_marker, rows.get_columns()[1:])]
    rows = rows.select(column for column, cell in zip(rows, cells, strict=True) if cell == "?")
    width = rows.width
    step = max(1, min(_MOST_ROWS, _MOST_PARAMETERS // width)) * width
    one_row = f"({','.join(cells)})"
    for part in _as_stored(rows).iter_slices(50 * _MOST_ROWS):
        flat: list[Any] = [None] * (part.height * width)
        for at, column in enumerate(part.iter_columns()):
            flat[at::width] = column.to_list()
        for start in range(0, len(flat), step):
            parameters = tuple(flat[start : start + step])
            yield f"VALUES {','.join([one_row] * (len(parameters) // width))}", parameters
