"""Brings the levels' buckets in line with the rows.

A new row is counted into its buckets. Nothing can be counted out of a minimum, nor exactly out of a sum, so
a bucket that loses or changes a row is worked out again: from a finer level if one has it all, or from rows.
"""

from collections.abc import Sequence
from datetime import datetime

import polars as pl
from sqlalchemy import Connection

from cleaning.columns import TIME
from cleaning.stream.buckets import Buckets
from pipelines.source.quality_plan import Order
from pipelines.store import bulk
from pipelines.store.bulk import quoted
from pipelines.store.quality.windows import Windows
from pipelines.store.rollups.counter_steps import CounterSteps
from pipelines.store.rollups.level_table import LevelTable, between
from pipelines.store.rows.changed_rows import Changed
from pipelines.store.rows.keyed_table import KeyedTable

# So much time is read at once: about as many rows, at one a second.
_SECONDS_AT_ONCE = 500_000
_FEWEST_AT_ONCE = 50


class Upkeep:
    """Levels are given from fine to coarse."""

    def __init__(self, table: KeyedTable, buckets: Buckets) -> None:
        self._table, self._buckets, self._steps = table, buckets, CounterSteps(table, buckets)
        self._schema = pl.Schema({c: table.schema[c] for c in (*buckets.key, *table.key, *buckets.values)})

    def newest(self, connection: Connection, latest: datetime) -> datetime | None:
        time = quoted(self._buckets.time)
        query = f"SELECT max({time}) AS _newest FROM {quoted(self._table.name)} WHERE {time} <= ?"
        found = bulk.select(connection, pl.Schema({"_newest": TIME}), f"FROM ({query}) AS t", (latest,))
        newest: datetime | None = found.item()
        return newest

    def fill(self, connection: Connection, levels: Sequence[LevelTable]) -> None:
        """They are empty."""
        buckets, last = self._buckets, self._schema.to_frame()
        for pieces in Windows(self._table, Order(list(buckets.series), buckets.time), ()).all_pieces(
            connection
        ):
            rows = between(connection, self._table, self._schema, buckets, pieces)
            # A long series is cut at a row that both pieces have.
            rows, last = rows.join(last, self._table.key, "anti"), rows
            self._apply(connection, levels, self._steps.added_to(connection, rows), rows.clear())

    def follow(self, connection: Connection, levels: Sequence[LevelTable], changed: Changed) -> None:
        key = self._buckets.key
        came, gone = changed.came.drop_nulls(key), changed.gone.drop_nulls(key)
        stale = gone.select(key)
        if self._buckets.counters:
            came, upset = self._steps.of_changes(connection, Changed(came, gone))
            stale = pl.concat([stale, upset])
        self._apply(connection, levels, came, stale)

    def _apply(
        self, connection: Connection, levels: Sequence[LevelTable], came: pl.DataFrame, stale: pl.DataFrame
    ) -> None:
        buckets, parts = self._buckets, dict[LevelTable, pl.DataFrame]()
        for table in levels:
            level = table.level
            finer = [other for other in reversed(parts) if level.is_made_of(other.level)]
            new = parts[table] = (
                buckets.merged(parts[finer[0]], level) if finer else buckets.of_rows(came, level)
            )
            if stale.height:
                keys = stale.select(*buckets.series, level.start(pl.col(buckets.time))).unique()
                self._redo(connection, table, keys.filter(table.is_kept()), finer)
                new = new.join(keys, buckets.key, "anti")
            if (new := new.filter(table.is_kept()) if table.kept_from else new).height:
                table.add(connection, new)

    def _redo(
        self, connection: Connection, table: LevelTable, keys: pl.DataFrame, finer: Sequence[LevelTable]
    ) -> None:
        buckets, level, start = self._buckets, table.level, pl.col(self._buckets.time)
        spans = keys.sort(buckets.key).with_columns(_from=start, _to=level.last_moment(start))
        at_once = max(_FEWEST_AT_ONCE, _SECONDS_AT_ONCE // level.seconds)
        for other in finer:
            for some in spans.filter(other.is_kept()).iter_slices(at_once):
                found = buckets.resumed(between(connection, other, other.schema, buckets, some))
                table.put(connection, some, buckets.merged(found, level))
            spans = spans.filter(~other.is_kept())
        for some in spans.iter_slices(at_once):
            rows = self._steps.added_to(
                connection, between(connection, self._table, self._schema, buckets, some)
            )
            table.put(connection, some, buckets.of_rows(rows, level))
