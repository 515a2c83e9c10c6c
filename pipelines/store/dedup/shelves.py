"""A source's table, and the one beside it in which near-duplicates wait: a later row can bring them back."""

from collections.abc import Callable

import polars as pl
from sqlalchemy import Connection

from cleaning.quality.text import CHECKED, without
from pipelines.runs.report import Counts
from pipelines.source.model import Source
from pipelines.store.rows.rows_table import RowsTable, held_table
from pipelines.store.rows.top_ups import TOP_UP


class Shelves:
    """Its frames have `_held`: whether the row is a near-duplicate now, or null for a new key."""

    def __init__(self, source: Source, kept: RowsTable, run: int) -> None:
        self.kept, self._run = kept, run
        self.held = held_table(kept.name, source, marks_top_ups=TOP_UP in kept.schema)

    def read(self, query: Callable[[RowsTable], pl.DataFrame]) -> pl.DataFrame:
        return pl.concat(
            [query(self.kept).with_columns(_held=False), query(self.held).with_columns(_held=True)]
        )

    def put(self, connection: Connection, rows: pl.DataFrame) -> Counts:
        """Store each row on the side that `_removed` says."""
        was_held, is_held = pl.col("_held"), pl.col("_removed")
        moved = (was_held != is_held).fill_null(False)
        rows = rows.with_columns(_run=pl.when(moved).then(self._run).otherwise("_run"))
        self.kept.delete(connection, rows.filter(moved & is_held))
        self.held.delete(connection, rows.filter(moved & ~is_held))
        self.kept.insert(connection, rows.filter(~is_held), replace=True)
        held = rows.filter(is_held)
        # Outside the table, a row has no neighbours to be judged by.
        self.held.insert(connection, held.with_columns(without(held["_flags"], CHECKED)), replace=True)
        # A row of this run is counted by where it ends up, so that page size does not change the counts.
        is_new, is_ours = was_held.is_null(), pl.col("_first_run").eq_missing(self._run)
        returned, left = moved & ~is_held, moved & is_held
        net = (returned & is_ours).sum().cast(pl.Int64) - (left & is_ours).sum()
        counts = rows.select(
            stored=(is_new & ~is_held).sum() + net,
            duplicates=(is_new & is_held).sum() - net,
            displaced=(left & ~is_ours).sum(),
            restored=(returned & ~is_ours).sum(),
        )
        return Counts(**counts.row(0, named=True))
