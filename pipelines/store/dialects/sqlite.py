"""SQLite. Many rows share one statement, so that no Python runs per row."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, ClassVar

import polars as pl
from sqlalchemy import Connection, CursorResult

from cleaning.columns import TIME
from cleaning.times import with_times_as_text
from pipelines.store.dialects.base import PROBE_CELL, Dialect, Statement, listed, on_conflict, quoted

_MOST_PARAMETERS = 32_000
# Rows in a statement. Each new size must be compiled, and each statement waits for the interpreter afresh.
_MOST_ROWS = 500
_ROWS_OF_MANY = 2_000
_MANY_ROWS = 10_000


class Sqlite(Dialect):
    name = "sqlite"
    types: ClassVar = {
        pl.String(): "TEXT",
        pl.Int64(): "BIGINT",
        pl.Float64(): "DOUBLE",
        pl.Boolean(): "BOOLEAN",
        TIME: "DATETIME",
    }

    def execute(
        self, connection: Connection, sql: str, parameters: Sequence[Any] = (), **options: Any
    ) -> CursorResult[Any]:
        def plain(values: Sequence[Any]) -> Sequence[Any]:
            if datetime not in map(type, values):
                return values
            return tuple(str(value) if isinstance(value, datetime) else value for value in values)

        given = list(map(plain, parameters)) if isinstance(parameters, list) else plain(parameters)
        return connection.exec_driver_sql(sql, given, options)

    def insert(
        self, connection: Connection, table: str, rows: pl.DataFrame, replace_by: Sequence[str]
    ) -> None:
        # An error undoes the whole transaction, so SQLite need keep no journal for undoing one statement.
        head = f"INSERT OR FAIL INTO {quoted(table)} ({listed(rows.columns)})"
        tail = on_conflict(rows, replace_by)
        for values, parameters in _chunks(rows):
            connection.exec_driver_sql(f"{head} {values} {tail}", parameters)

    def delete(self, connection: Connection, table: str, probes: pl.DataFrame, match: str) -> None:
        connection.exec_driver_sql(
            _numbered(f"DELETE FROM {quoted(table)} AS t WHERE {match}"), with_times_as_text(probes).rows()
        )

    def update(
        self, connection: Connection, table: str, probes: pl.DataFrame, match: str, changes: str
    ) -> None:
        sql = _numbered(f"UPDATE {quoted(table)} AS t SET {changes} WHERE {match}")
        connection.exec_driver_sql(sql, with_times_as_text(probes).rows())

    def probing(self, table: str, probes: pl.DataFrame, match: str) -> Iterator[Statement]:
        for values, parameters in _chunks(probes):
            # CROSS JOIN makes SQLite look each probe up in the table's index, and not the other way round.
            yield f"FROM ({values}) AS p CROSS JOIN {quoted(table)} AS t ON {match}", parameters

    def nearest(self, table: str, probes: pl.DataFrame, match: str, ending: str) -> Iterator[Statement]:
        # SQLite has no lateral join, but a function in FROM may see the probe.
        rows = f"SELECT _row FROM {quoted(table)} AS t WHERE {match} {ending}"
        found = f"SELECT json_group_array(_row) FROM ({rows})"
        for values, parameters in _chunks(probes):
            yield f"FROM (SELECT value AS _row FROM ({values}) AS p, json_each(({found}))) AS t", parameters

    def asking(self, query: str, probes: pl.DataFrame) -> Iterator[Statement]:
        cells = f"p.column{probes.width} AS _probe, ({query}) AS _answer"
        for values, parameters in _chunks(probes):
            yield f"FROM (SELECT {cells} FROM ({values}) AS p) AS t", parameters

    def view_text(self, connection: Connection, view: str) -> str | None:
        query = "SELECT sql FROM sqlite_master WHERE name = ? COLLATE NOCASE AND type = 'view'"
        return self.execute(connection, query, (view,)).scalar()

    def time_as_text(self, expression: str) -> str:
        return expression

    def columns(self, connection: Connection, table: str) -> list[str] | None:
        query = "SELECT type FROM sqlite_master WHERE name = ? COLLATE NOCASE AND type != 'trigger'"
        if (kind := self.execute(connection, query, (table,)).scalar()) != "table":
            return [] if kind else None
        return list(self.execute(connection, "SELECT name FROM pragma_table_info(?)", (table,)).scalars())

    def indexed(self, connection: Connection, table: str) -> set[str]:
        query = (
            "SELECT c.name FROM pragma_index_list(?) AS i, pragma_index_info(i.name) AS c WHERE c.seqno = 0"
        )
        return set(self.execute(connection, query, (table,)).scalars())

    def has_primary_key(self, connection: Connection, table: str) -> bool:
        return bool(self.execute(connection, "SELECT 1 FROM pragma_table_info(?) WHERE pk", (table,)).first())

    def create_table(self, connection: Connection, table: str, schema: pl.Schema, key: Sequence[str]) -> None:
        columns = ", ".join(
            f"{quoted(name)} {self.types[dtype]}{' NOT NULL' * (name in key)}"
            for name, dtype in schema.items()
        )
        self.execute(
            connection, f"CREATE TABLE {quoted(table)} ({columns}, PRIMARY KEY ({listed(key)})) WITHOUT ROWID"
        )

    def index_long_text(self, connection: Connection, table: str, short: Sequence[str], long: str) -> None:
        index = f"{table}_by_{long} ON {table} ({listed([*short, long])})"
        self.execute(connection, f"CREATE INDEX IF NOT EXISTS {index}")


def _numbered(sql: str) -> str:
    return PROBE_CELL.sub(lambda found: f"?{found[1]}" if found[1] else found[0], sql)


def _literal_or_marker(column: pl.Series) -> str:
    if column.null_count() == len(column):
        return "NULL"
    is_constant = column.dtype.is_integer() and not column.has_nulls() and column.min() == column.max()
    return str(column[0]) if is_constant else "?"


def _chunks(rows: pl.DataFrame) -> Iterator[Statement]:
    # Binding a value costs about as much as storing it, so what every row shares is written out.
    cells = ["?", *map(_literal_or_marker, rows.get_columns()[1:])]
    rows = rows.select(column for column, cell in zip(rows, cells, strict=True) if cell == "?")
    columns, one_row = with_times_as_text(rows).get_columns(), f"({','.join(cells)})"
    start, width = 0, rows.width
    while left := rows.height - start:
        is_bulk = rows.height >= _MANY_ROWS and left >= _ROWS_OF_MANY
        size = min(left, _ROWS_OF_MANY if is_bulk else _MOST_ROWS, max(1, _MOST_PARAMETERS // width))
        flat: list[Any] = [None] * (size * width)
        for at, column in enumerate(columns):
            flat[at::width] = column.slice(start, size).to_list()
        start += size
        yield f"VALUES {','.join([one_row] * size)}", tuple(flat)
