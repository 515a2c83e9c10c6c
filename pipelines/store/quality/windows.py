"""Reads the stretches of a table around the rows that have changed, however large the table is.

A piece is a series with `_from` and `_to`, between which rows have changed.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime

import polars as pl
from sqlalchemy import Connection

from cleaning.columns import TIME
from cleaning.quality.readings import SERIES
from pipelines.source.quality_plan import Order
from pipelines.store import bulk
from pipelines.store.bulk import quoted
from pipelines.store.dialects import dialect_of
from pipelines.store.rows.keyed_table import KeyedTable

_PIECE_ROWS = 250
_ROWS_AT_ONCE = 200_000
_PIECES_AT_ONCE = 1_000


class Windows:
    def __init__(self, table: KeyedTable, order: Order, columns: Sequence[str], filled: str = "") -> None:
        """With `filled`, rows that have no value in that column are passed over."""
        self._filled = [f"t.{quoted(filled)} IS NOT NULL"] if filled else []
        self._table, self._series, self._axis = table, order.series, order.axis
        self._order = list(dict.fromkeys([*order.series, order.axis, *table.key]))
        self._schema = pl.Schema({name: table.schema[name] for name in (*self._order, *columns)})
        self._dtype = table.schema[order.axis]
        self._ends = (datetime.min, datetime.max) if self._dtype == TIME else (-(2**63) + 1, 2**63 - 1)  # noqa: DTZ901

    def pieces_with(self, connection: Connection, changed: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """Yield pieces that cover the `changed` places, and few rows beside them."""
        series, axis = self._series, pl.col(self._axis)
        changed = changed.drop_nulls().unique().sort(*series, self._axis)
        starts = self._starts_series() | (pl.int_range(pl.len()) % _PIECE_ROWS == 0)
        changed = changed.with_columns(_piece=starts.cum_sum())
        pieces = changed.group_by("_piece", *series, maintain_order=True).agg(
            _from=axis.first(), _to=axis.last()
        )
        wide = pieces.filter(pl.col("_from") < pl.col("_to"))
        sparse = wide.filter(self._nth(connection, wide, "_from", 2 * _PIECE_ROWS) < pl.col("_to"))
        single = changed.join(sparse, "_piece", "semi").select("_piece", *series, _from=axis, _to=axis)
        pieces = pl.concat([pieces.join(sparse, "_piece", "anti"), single])
        return pieces.sort("_piece", "_from").drop("_piece").iter_slices(_PIECES_AT_ONCE)

    def all_pieces(self, connection: Connection) -> Iterator[pl.DataFrame]:
        series, axis = [quoted(name) for name in self._series], quoted(self._axis)
        names = ", ".join([*series, f"min({axis}) AS _from", f"max({axis}) AS _to", "count(*) AS _rows"])
        grouping = f"GROUP BY {', '.join(series)}" if series else ""
        schema = {name: self._schema[name] for name in self._series}
        schema |= {"_from": self._dtype, "_to": self._dtype, "_rows": pl.Int64()}
        rest = f"FROM (SELECT {names} FROM {quoted(self._table.name)} {grouping}) AS t"
        whole = bulk.select(connection, pl.Schema(schema), rest).drop_nulls()
        parts = whole.with_columns(_part=pl.col("_rows").cum_sum() // _ROWS_AT_ONCE).drop("_rows")
        for part in parts.partition_by("_part", include_key=False):
            while part.height:
                cut = self._nth(connection, part, "_from", _ROWS_AT_ONCE)
                yield part.with_columns(_to=pl.coalesce(cut, "_to"))
                part = part.with_columns(_from=cut).drop_nulls()

    def around(self, connection: Connection, pieces: pl.DataFrame, margin: int) -> pl.DataFrame:
        """Return the pieces, joined where their margins meet, and numbered by `_series`.

        `_first` and `_last` are where the margins end, or null if the series ends before that.
        """
        pieces = pieces.sort(*self._series, "_from")
        pieces = pieces.with_columns(
            _first=self._nth(connection, pieces, "_from", -margin),
            _last=self._nth(connection, pieces, "_to", margin),
        )
        starts = self._starts_series() | (pl.col("_first") > pl.col("_last").shift()).fill_null(False)
        return pieces.group_by(starts.cum_sum().alias(SERIES), maintain_order=True).agg(
            pl.col(name).last() if name in ("_to", "_last") else pl.col(name).first()
            for name in pieces.columns
        )

    def rows_in(self, connection: Connection, windows: pl.DataFrame) -> pl.DataFrame:
        """Return them in order, each with its window's `_series`, `_from` and `_to`."""
        series, count = self._series, len(self._series)
        spans = windows.with_columns(
            pl.col("_first").fill_null(self._ends[0]), pl.col("_last").fill_null(self._ends[1])
        )
        between = f"t.{quoted(self._axis)} BETWEEN p.column{count + 1} AND p.column{count + 2}"
        match = " AND ".join([*self._table.equal(connection, series), between, *self._filled])
        probes = spans.select(*series, "_first", "_last")
        rows = bulk.select_joined(connection, self._schema, self._table.name, probes, match).sort(self._order)
        return rows.join_asof(
            spans, left_on=self._axis, right_on="_first", by=series or None, check_sortedness=False
        ).drop("_first", "_last")

    def _starts_series(self) -> pl.Expr:
        changes = (pl.col(name) != pl.col(name).shift() for name in self._series)
        return pl.any_horizontal(pl.int_range(pl.len()) == 0, *changes)

    def _nth(self, connection: Connection, pieces: pl.DataFrame, end: str, offset: int) -> pl.Series:
        """Return where the row lies that is so many rows after, or before, one end of each piece."""
        axis, count = f"t.{quoted(self._axis)}", len(self._series)
        beyond = f"{axis} {'>' if offset > 0 else '<'} p.column{count + 1}"
        match = " AND ".join([*self._table.equal(connection, self._series), beyond, *self._filled])
        ending = f"ORDER BY {axis} {'DESC' * (offset < 0)} LIMIT 1 OFFSET {abs(offset) - 1}"
        query = f"SELECT {axis} FROM {quoted(self._table.name)} AS t WHERE {match} {ending}"
        probes = pieces.select(*self._series, end).with_columns(_probe=pl.int_range(pl.len()))
        schema = pl.Schema({"_probe": pl.Int64(), "_answer": self._dtype})
        statements = dialect_of(connection).asking(query, probes) if probes.height else ()
        answers = [bulk.select(connection, schema, *statement) for statement in statements]
        return pl.concat([schema.to_frame(), *answers]).sort("_probe")["_answer"]
