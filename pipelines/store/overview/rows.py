"""The chosen rows of a source's table, series by series and in time order."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl
from sqlalchemy import Connection, select

from pipelines.store import bulk, schema
from pipelines.store.bulk import quoted
from pipelines.store.overview.excerpts import beginning
from pipelines.store.rows.stored_table import Choice, StoredTable

# A longer text is no class, and is cut here.
LONGEST_CLASS = 80
_SAMPLE_ROWS = 1_000
_FRAME_CELLS = 100_000
# A key of a time and something that seldom comes twice, such as an event's number, names no series.
_FEWEST_EVENTS = 50


class ChosenRows:
    def __init__(self, connection: Connection, table: StoredTable, choice: Choice) -> None:
        self._connection, self.table, self.choice = connection, table, choice
        self.series = (table.series or ([table.device] if table.device else [])) if table.time else []
        counted = ", ".join(["count(*)", *(f"count({quoted(column)})" for column in table.types)])
        self.count, *filled = map(int, self._ask(counted))
        self.filled = dict(zip(table.types, filled, strict=True))
        self.series_count = self._count_series()
        self.are_events = self.series_count >= _FEWEST_EVENTS and self.count < 2 * self.series_count
        if self.are_events:
            self.series, self.series_count = [], 1

    def descriptions(self) -> dict[str, str | None]:
        columns = schema.columns
        query = select(columns.c.name, beginning(columns.c.description))
        found = self._connection.execute(query.where(columns.c.source == self.table.name))
        return {name: description for name, description in found}  # noqa: C416

    def sample(self, columns: Sequence[str]) -> pl.DataFrame:
        rest, parameters = self._from()
        return bulk.select(
            self._connection, *self._reading(columns, f"{rest} LIMIT {_SAMPLE_ROWS}"), parameters
        )

    def stream(self, columns: Sequence[str], keys: Sequence[tuple[Any, ...]] = ()) -> Iterator[pl.DataFrame]:
        """Yield the series, the time, `_flags` and these columns. `keys` leaves most other series out.

        Without a time, the rows come in the order in which they were fetched.
        """
        time = self.table.time
        order = [*self.series, time] if time else ["_fetch", "_place"]
        wanted = list(dict.fromkeys([*self.series, *([time] if time else []), "_flags", *columns]))
        rest, parameters = self._from(keys)
        # Rows that share a time are told apart, so that each database gives them in the same order.
        order += [column for column in self.table.key if column not in order]
        schema, rest = self._reading(wanted, rest, hidden=order)
        rest += f" ORDER BY {', '.join(f't.{quoted(column)}' for column in order)}"
        return bulk.stream(self._connection, schema, rest, parameters, _FRAME_CELLS // len(wanted))

    def _reading(
        self, columns: Sequence[str], rest: str, hidden: Sequence[str] = ()
    ) -> tuple[pl.Schema, str]:
        def cell(column: str) -> str:
            is_cut = (
                self.table.types.get(column) == "text" and column in columns and column not in self.series
            )
            name = quoted(column)
            return f"substr({name}, 1, {LONGEST_CLASS + 1}) AS {name}" if is_cut else name

        cells = ", ".join(map(cell, dict.fromkeys([*columns, *hidden])))
        return pl.Schema({c: self.table.schema[c] for c in columns}), f"FROM (SELECT {cells} {rest}) AS t"

    def _count_series(self) -> int:
        if not self.series:
            return min(self.count, 1)
        rest, parameters = self._from()
        each = f"SELECT 1 AS one {rest} GROUP BY {', '.join(map(quoted, self.series))}"
        return int(
            bulk.execute(self._connection, f"SELECT count(*) FROM ({each}) AS s", parameters).scalar_one()
        )

    def _ask(self, cells: str) -> Sequence[Any]:
        rest, parameters = self._from()
        return bulk.execute(self._connection, f"SELECT {cells} {rest}", parameters).one()

    def _from(self, keys: Sequence[tuple[Any, ...]] = ()) -> tuple[str, tuple[Any, ...]]:
        values = dict(self.choice.values)
        for column, cells in zip(self.series, zip(*keys, strict=True), strict=False):
            if None not in cells:
                values[column] = list(dict.fromkeys(cells))
        return self.table._from(Choice(values, self.choice.start, self.choice.end))
