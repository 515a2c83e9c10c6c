"""Text to UTC: a wall-clock time, and the zone that the text, the row or the column gives it."""

import polars as pl

from cleaning.columns import TIME, ColumnSpec, Flag
from cleaning.time_formats import read_wall_times
from cleaning.zones import Zone, to_utc, zone_in_data

_FEW_TIMES = 2_000


def read_times(text: pl.Series, spec: ColumnSpec, zone: Zone | pl.Series | None) -> pl.DataFrame:
    """Return `time` and `flag`, and for the repeated hour `wall` and `later` (the other possible time).

    `zone` applies where the text names none: one for all rows, or a series that names each row's.
    """
    cells = pl.DataFrame({"text": text})
    if isinstance(zone, pl.Series):
        cells = cells.with_columns(row_zone=zone.str.strip_chars())
    # Many devices share each time, so each distinct text is read once.
    distinct = cells.drop_nulls("text").unique()
    read = distinct.hstack(read_wall_times(distinct["text"], spec.time_format))
    if isinstance(zone, pl.Series):
        read = read.with_columns(pl.coalesce("zone", "row_zone"))
    column_zone = None if isinstance(zone, pl.Series) else zone
    parts = [
        _in_zone(part, zone_in_data(name, spec.zone_abbreviations) if name else column_zone, named=bool(name))
        for (name,), part in read.partition_by("zone", as_dict=True).items()
    ]
    times = pl.concat(parts) if parts else _in_zone(read, None, named=False)
    return cells.join(times, on=cells.columns, how="left", nulls_equal=True, maintain_order="left")


def _in_zone(read: pl.DataFrame, zone: Zone | None, *, named: bool) -> pl.DataFrame:
    if zone is None:
        read = read.with_columns(time=pl.lit(None, TIME), later=pl.lit(None, TIME))
        cause = Flag.UNKNOWN_ZONE if named else Flag.NO_ZONE
    else:
        earlier, later = to_utc(read["wall"], zone)
        read = read.with_columns(time=earlier, later=later)
        cause = Flag.SKIPPED_HOUR
    return read.with_columns(
        flag=pl.when(pl.col("wall").is_null())
        .then(pl.lit(Flag.UNREADABLE.value))
        .when(pl.col("time").is_null())
        .then(pl.lit(cause.value))
    )


def time_text(times: pl.Expr) -> pl.Expr:
    """Write times as SQL does. Whole seconds have no fraction, so that they equal what people type."""
    return times.dt.to_string("%Y-%m-%d %H:%M:%S%.6f").str.strip_suffix(".000000")


def with_times_as_text(rows: pl.DataFrame) -> pl.DataFrame:
    """Many devices share each time, and writing one costs more than looking it up."""

    def texts(times: pl.Series) -> pl.Expr:
        if len(times) < _FEW_TIMES or 2 * len(distinct := times.unique()) > len(times):
            return time_text(pl.lit(times))
        written = pl.select(time_text(pl.lit(distinct))).to_series()
        return pl.lit(times).replace_strict(distinct, written, return_dtype=pl.String)

    return rows.with_columns(texts(column).alias(column.name) for column in rows if column.dtype == TIME)


def time_from_text(text: pl.Expr) -> pl.Expr:
    return text.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us")
