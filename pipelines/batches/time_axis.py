"""A batch's time axis: the hour that autumn repeats, and how far each page reaches."""

from collections.abc import Iterable, Mapping

import polars as pl

from pipelines.batches.batch import Batch
from pipelines.batches.stack import Stack
from pipelines.pages.page import zone_column
from pipelines.source.model import Source


class TimeAxis:
    """Its methods take the batch's typed `rows`, and the `times` that `read_times` found for the axis."""

    def __init__(self, source: Source, name: str, written: Mapping[str, Iterable[str]]) -> None:
        """`written` has the columns that rules write, each with those that it depends on."""
        self.name, self._source, self._written = name, source, written

    def in_order(
        self, stack: Stack, rows: pl.DataFrame, times: pl.DataFrame, is_good: pl.Series
    ) -> pl.DataFrame | None:
        """Return the rows as `settle` takes them, unless they are in no zone whose clocks change."""
        zone = self._source.columns[self.name].fixed_zone
        if not isinstance(zone, str) and zone_column(self.name) not in stack.text:
            return None
        series = [pl.col(name) for name in self._source.series]
        # Where a rule has yet to name the series, what it goes by stands in.
        series += [
            pl.when(pl.col(name).is_null()).then(other).alias(f"_{name}\0{other}")
            for name in self._source.series
            for other in self._written.get(name, ())
            if other != self.name and other in rows
        ]
        ordered = rows.select(
            index="_index",
            series=pl.struct(series).hash() if series else pl.lit(0, pl.UInt64),
            wall=times["wall"],
            time=pl.col(self.name),
            later=times["later"],
            content=stack.text.hash_rows(),
            fetched=stack.fetched,
        )
        return ordered.filter(is_good & pl.col("time").is_not_null())

    def survey(
        self, batch: Batch, stack: Stack, rows: pl.DataFrame, times: pl.DataFrame, is_good: pl.Series
    ) -> None:
        twofold = times["later"] != times["time"]
        batch.twofold = twofold.arg_true().to_list()
        pages = rows["_page"].filter(twofold).unique()
        batch.in_repeated_hour = {page + step for page in pages for step in (-1, 0, 1)}
        is_past = pl.col(self.name) <= stack.fetched
        past = rows.select("_page", _time=pl.when(is_good, is_past).then(self.name))
        batch.newest |= dict(past.group_by("_page").max().drop_nulls().rows())
