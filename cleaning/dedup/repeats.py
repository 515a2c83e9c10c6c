"""Rows that are equal cell for cell, with nothing normalised."""

import polars as pl

from cleaning.dedup.records.arrays import Array
from cleaning.dedup.records.distinct import as_text


def exact_repeats(rows: pl.DataFrame, id: str | None = None) -> Array:
    """Return for each row the one that stays for it: the first, or that with the lowest uncompared `id`."""
    columns = [_groupable(column) for column in rows if column.name != id]
    cells = pl.DataFrame({str(at): column for at, column in enumerate(columns)})
    ordered = cells.with_row_index("place")
    if id is not None:
        # Shorter first, so that 9 comes before 10.
        ids = as_text(rows[id].to_frame()).to_series()
        ordered = ordered.with_columns(id=ids, length=ids.str.len_chars()).sort("length", "id", "place")
    kept = ordered.select("place", kept=pl.col("place").first().over(cells.columns))
    return kept.sort("place")["kept"].cast(pl.Int64).to_numpy()


def _groupable(column: pl.Series) -> pl.Series:
    return as_text(column.to_frame()).to_series() if column.dtype == pl.Object else column
