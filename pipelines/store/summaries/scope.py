"""The chosen rows of a table, read and counted span by span through its primary key."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import polars as pl
from sqlalchemy import Connection

from cleaning.columns import TIME
from cleaning.stream.summaries.bucket import FORM, Span
from pipelines.source.recipe import digest
from pipelines.store import bulk
from pipelines.store.bulk import quoted
from pipelines.store.dialects import dialect_of
from pipelines.store.rows.keyed_table import KeyedTable
from pipelines.store.rows.stored_table import StoredTable

BUCKET_ROWS = 30_000
# Each series costs a look-up for each bucket.
_ROWS_PER_SERIES = 10
_INSTANT = timedelta(microseconds=1)
_EXTENT = pl.Schema({"_rows": pl.Int64(), "_first": TIME, "_last": TIME})


class Extent(NamedTuple):
    rows: int
    first: datetime
    last: datetime


class Scope:
    def __init__(self, table: StoredTable, values: Mapping[str, Sequence[Any]]) -> None:
        assert table.time
        self._connection, self._table, self._values = table.connection, table, values
        self.source, self.time, self.key = table.name, table.time, table.key
        self.columns = summarised_columns(table)
        chosen = {name: sorted(set(cells)) for name, cells in values.items()}
        self.digest = digest(FORM, self.time, self.key, list(table.types.items()), chosen)

    @property
    def bucket_rows(self) -> int:
        return max(BUCKET_ROWS, _ROWS_PER_SERIES * self._series.height)

    def rows(self, span: Span, columns: Sequence[str]) -> pl.DataFrame:
        """With these columns, the key and the time."""
        names = {*columns, *self._values, *self.key, self.time}
        schema = pl.Schema({name: dtype for name, dtype in self._table.schema.items() if name in names})
        rows = bulk.select_joined(self._connection, schema, self.source, self._probes(span), self._match)
        return self._chosen(rows)

    def extent(self, span: Span) -> Extent | None:
        """Of the chosen series, whatever is asked of their other columns."""
        time, probes, found = f"t.{quoted(self.time)}", self._probes(span), [_EXTENT.to_frame()]
        figures = f"count(*) AS _rows, min({time}) AS _first, max({time}) AS _last"
        for rest, parameters in (
            dialect_of(self._connection).probing(self.source, probes, self._match) if probes.height else ()
        ):
            found.append(
                bulk.select(self._connection, _EXTENT, f"FROM (SELECT {figures} {rest}) AS t", parameters)
            )
        whole = pl.concat(found).select(pl.sum("_rows"), pl.min("_first"), pl.max("_last"))
        return Extent(*whole.row(0)) if whole["_rows"].item() else None

    def cuts(self, span: Span) -> list[datetime]:
        """Return times that part the span into buckets: the first row's, and the end of each full one."""
        cuts: list[datetime] = []
        rows = 0
        for extent in self._slices(span):
            cuts, rows = cuts or [extent.first], rows + extent.rows
            if rows >= 0.75 * self.bucket_rows:
                cuts, rows = [*cuts, extent.last + _INSTANT], 0
        return cuts

    def _slices(self, span: Span) -> Iterator[Extent]:
        if not (extent := self.extent(span)):
            return
        if extent.rows <= 1.5 * self.bucket_rows or extent.first == extent.last:
            yield extent
            return
        parts, length = round(extent.rows / self.bucket_rows), extent.last + _INSTANT - extent.first
        for start, end in pairwise(extent.first + length * at // parts for at in range(parts + 1)):
            yield from self._slices(Span(start, end))

    def _probes(self, span: Span) -> pl.DataFrame:
        ends = pl.DataFrame({"_from": [span.start], "_to": [span.end]})
        return self._series.join(ends, how="cross") if self._table.series else ends

    @cached_property
    def _match(self) -> str:
        series, time = self._table.series, f"t.{quoted(self.time)}"
        equal = KeyedTable(self.source, self._table.schema, self.key, ()).equal(self._connection, series)
        ends = [f"{time} >= p.column{len(series) + 1}", f"{time} < p.column{len(series) + 2}"]
        return " AND ".join([*equal, *ends])

    @cached_property
    def _series(self) -> pl.DataFrame:
        schema = pl.Schema({name: self._table.schema[name] for name in self._table.series})
        if not schema:
            return pl.DataFrame()
        query = _each_series(self._connection, self.source, self._table.series)
        return self._chosen(bulk.select(self._connection, schema, f"FROM ({query}) AS t"))

    def _chosen(self, rows: pl.DataFrame) -> pl.DataFrame:
        for name in (name for name in self._values if name in rows):
            cells = pl.Series(self._values[name], dtype=rows.schema[name])
            rows = rows.filter(pl.col(name).is_in(cells.implode()))
        return rows


def summarised_columns(table: StoredTable) -> list[str]:
    return [name for name, type in table.types.items() if type in ("int", "float", "text", "bool")]


def _each_series(connection: Connection, table: str, series: Sequence[str]) -> str:
    """A query that leaps from series to series in the primary key, as MariaDB does by itself."""
    dialect, names = dialect_of(connection), [quoted(name) for name in series]
    if connection.dialect.name == "mysql" or dialect.allows_long_keys(connection, table):
        return f"SELECT DISTINCT {', '.join(names)} FROM {quoted(table)}"
    steps, before = [], ""
    for at, name in enumerate(names):
        known = "".join(f"s.{other}, " for other in names[:at])
        same = " AND ".join([f"t.{other} = s.{other}" for other in names[:at]] or ["1 = 1"])
        find, first = f"SELECT t.{name} FROM {quoted(table)} AS t WHERE {same}", f"ORDER BY t.{name} LIMIT 1"
        these = f"FROM gleanery_step{at} AS s WHERE s.{name} IS NOT NULL"
        steps.append(
            f"gleanery_step{at} ({', '.join(names[: at + 1])}) AS (SELECT {known}({find} {first}) {before} "
            f"UNION ALL SELECT {known}({find} AND t.{name} > s.{name} {first}) {these})"
        )
        before = these
    return f"WITH RECURSIVE {', '.join(steps)} SELECT * {before}"
