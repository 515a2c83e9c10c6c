"""Gives stored rows the step that each counter takes at them, from a few readings on either side."""

import polars as pl
from sqlalchemy import Connection

from cleaning.stream.buckets import Buckets, step_of
from cleaning.stream.counters import REACH, steps
from pipelines.source.quality_plan import Order
from pipelines.store.quality.windows import Windows
from pipelines.store.rows.changed_rows import Changed
from pipelines.store.rows.keyed_table import KeyedTable


class CounterSteps:
    """Its frames have only rows with a series and a time."""

    def __init__(self, table: KeyedTable, buckets: Buckets) -> None:
        self._key, self._buckets = table.key, buckets
        self._order = list(dict.fromkeys([*buckets.key, *table.key]))
        order = Order(list(buckets.series), buckets.time)
        self._windows = {name: Windows(table, order, [name], filled=name) for name in buckets.counters}

    def added_to(self, connection: Connection, rows: pl.DataFrame) -> pl.DataFrame:
        for name in self._windows:
            rows = self._with(rows, self._stepped(self._around(connection, rows, name), name), name)
        return rows

    def of_changes(self, connection: Connection, changed: Changed) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Return the rows that came with their steps, and the places of others whose steps are now wrong."""
        came, key = changed.came, self._key
        upset = [came.select(self._buckets.key).clear()]
        for name in self._windows:
            near = self._around(connection, pl.concat([changed.came, changed.gone]), name)
            now = self._stepped(near, name)
            gone = changed.gone.drop_nulls(name).select(near.columns)
            before = self._stepped(pl.concat([near.join(came, key, "anti"), gone]), name)
            upset.append(before.join(now, [*key, step_of(name)], "anti").select(self._buckets.key))
            came = self._with(came, now, name)
        return came, pl.concat(upset)

    def _around(self, connection: Connection, rows: pl.DataFrame, name: str) -> pl.DataFrame:
        """Stretches of a series may meet in it, but too far from the `rows` to bear on them."""
        windows, wanted = self._windows[name], [*self._order, name]
        found = [rows.select(wanted).clear()]
        if (places := rows.drop_nulls(name).select(self._buckets.key)).height:
            for pieces in windows.pieces_with(connection, places):
                found.append(windows.rows_in(connection, windows.around(connection, pieces, REACH)))
        return pl.concat(frame.select(wanted) for frame in found).unique(self._key)

    def _stepped(self, readings: pl.DataFrame, name: str) -> pl.DataFrame:
        readings = readings.sort(self._order)
        return readings.with_columns(steps(readings, self._buckets.series, name).alias(step_of(name)))

    def _with(self, rows: pl.DataFrame, stepped: pl.DataFrame, name: str) -> pl.DataFrame:
        return rows.join(stepped.select(*self._key, step_of(name)), self._key, "left")
