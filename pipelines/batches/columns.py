"""The declared columns of a batch: their values, flags and changes."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from cleaning.cells import CHANGES, CleanColumn, clean_column
from cleaning.columns import Flag
from pipelines.batches.stack import Stack
from pipelines.pages.page import typed_column, zone_column
from pipelines.source.model import Source


def clean_declared(source: Source, cells: pl.DataFrame, name: str) -> CleanColumn:
    """Clean one column of a page's `cells`, with the zones and types that stand beside it."""
    zones = cells.get_column(zone_column(name), default=None)
    zone = source.columns[name].fixed_zone if zones is None else zones
    typed = cells.get_column(typed_column(name), default=None)
    return clean_column(cells[name], source.specs[name], zone, typed)


def clean_columns(source: Source, stack: Stack) -> dict[str, CleanColumn]:
    columns = {name: clean_declared(source, stack.text, name) for name in source.columns}
    for name in {name for page in stack.pages for name in page.files}:
        columns[name] = _with_links(columns[name], name, stack)
    return columns


def _with_links(column: CleanColumn, name: str, stack: Stack) -> CleanColumn:
    """Make a `type: file` column's links absolute, and flag those whose file is not there."""
    cells, pages = column.values.to_list(), stack.pages
    files = [pages[at].files.get(name, {}).get(cells[i]) for at in stack.filled for i in stack.span(at)]
    links = pl.Series(name, [file and file.link for file in files], pl.String)
    flags = pl.Series([file and file.flag and file.flag.value for file in files], dtype=pl.String)
    return replace(column, values=links.fill_null(column.values), flags=flags)


def flags_of(source: Source, stack: Stack, name: str, column: CleanColumn) -> pl.Series:
    flags = column.flags
    if not source.columns[name].optional and (absent := stack.absent(name)):
        flags = flags.clone().scatter(absent, Flag.ABSENT.value)
    if column.times is not None and name != source.time_axis:
        twofold = column.values.is_not_null() & (column.times["later"] != column.times["time"])
        flags = flags.clone().scatter(twofold.arg_true(), Flag.REPEATED_HOUR.value)
    return flags


def flag_text(flags: Mapping[str, pl.Series]) -> pl.Expr:
    named = [pl.lit(f"{name}:") + pl.lit(column) for name, column in flags.items() if column.count()]
    if not named:
        return pl.lit(None, pl.String)
    return pl.concat_str(named, separator=", ", ignore_nulls=True).replace("", None)


def changes_of(columns: Mapping[str, CleanColumn]) -> pl.DataFrame:
    frames = [CHANGES.to_frame().with_columns(column=pl.lit(""))]
    frames += [c.changes.with_columns(column=pl.lit(name)) for name, c in columns.items() if c.changes.height]
    return pl.concat(frames).select(
        "column", "before", "after", "rule", _index=pl.col("index").cast(pl.Int64)
    )
