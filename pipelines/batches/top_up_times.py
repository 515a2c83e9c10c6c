"""The hour that autumn repeats is told apart by the rows around it, which a top-up's page leaves out."""

import polars as pl

from cleaning.cells import clean_column
from pipelines.batches.cleaner import REJECTED, Batch
from pipelines.pages.page import zone_column
from pipelines.source.model import Source
from pipelines.text import storable


def reject_twofold_times(batch: Batch, part: Source) -> None:
    """At the wrong one of its two instants, such a row would revise another reading."""
    axis = part.time_axis
    if not axis or axis not in part.key:
        return
    cause = f"key column {axis}: is in the hour that autumn repeats, where a top-up cannot be placed"
    for at, page in enumerate(batch.pages):
        if not (page.is_top_up and page.rows and at in batch.in_repeated_hour and batch.rows is not None):
            continue
        cells, origin = page.rows.cells, page.rows.origin
        zones = cells.get_column(zone_column(axis), default=None)
        zone = part.columns[axis].fixed_zone if zones is None else zones
        times = clean_column(cells[axis], part.specs[axis], zone).times
        assert times is not None
        first = sum(earlier.row_count for earlier in batch.pages[:at])
        twofold = (times["later"] != times["time"]).arg_true().cast(pl.Int64) + first
        is_twofold = pl.col("_index").is_in(twofold.to_list())
        rejected = [
            (at, origin.places[index - first], storable(origin.raw(index - first)), cause)
            for index in batch.rows.filter(is_twofold)["_index"]
        ]
        batch.rows = batch.rows.filter(~is_twofold)
        batch.rejected = pl.concat([batch.rejected, pl.DataFrame(rejected, REJECTED, orient="row")])
