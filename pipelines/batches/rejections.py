"""Which rows are rejected, and why. Causes go by the row's index in the batch."""

from collections.abc import Container, Iterable, Mapping, Sequence

import polars as pl

from cleaning.cells import CleanColumn
from cleaning.columns import Flag
from pipelines.batches.batch import REJECTED, Batch
from pipelines.batches.columns import clean_declared
from pipelines.batches.stack import Stack
from pipelines.formats.base import excerpt
from pipelines.pages.reader import reject_column
from pipelines.rules.applying import BY_RULE, Ruled
from pipelines.source.model import Source
from pipelines.text import storable

_KEY_FAULTS = {
    Flag.UNREADABLE: "cannot be read",
    Flag.NOT_A_NUMBER: "is not a number",
    Flag.OUT_OF_RANGE: "is out of range",
    Flag.NO_ZONE: "has no zone",
    Flag.UNKNOWN_ZONE: "has an unknown zone",
    Flag.SKIPPED_HOUR: "is a time that a clock change skipped",
    Flag.UNKNOWN_CODE: "is an unknown code",
}


def causes_of(
    source: Source,
    stack: Stack,
    columns: Mapping[str, CleanColumn],
    drift: Mapping[int, str],
    written: Container[str],
) -> dict[int, str]:
    """Key columns that are `written` by rules are left to `key_faults_after`."""
    text, causes = stack.text, dict[int, str]()
    for name in source.reject:
        unwanted = clean_declared(source, text.with_columns(text[reject_column(name)].alias(name)), name)
        for index in (columns[name].values == unwanted.values).arg_true():
            causes[index] = f'column {name}: `reject` rules out "{excerpt(text[name][index], 60)}"'
    for name in reversed(source.key):
        if name not in written:
            causes |= _key_faults(columns[name].values, text[name], columns[name].flags)
    for page, rows in stack.filled.items():
        causes |= {stack.starts[page] + at: cause for at, cause in rows.origin.rejected.items()}
    for page, cause in drift.items():
        causes |= dict.fromkeys(stack.span(page), f"drift: {cause}")
    return causes


def rejected_rows(stack: Stack, causes: Mapping[int, str]) -> pl.DataFrame:
    """Return the lists' dead ends, and then the rows that have a cause."""
    dead_ends = [(at, *end) for at, page in enumerate(stack.pages) for end in page.dead_ends]
    return _records([*dead_ends, *(_row(stack, index, cause) for index, cause in sorted(causes.items()))])


def reject_twofold_top_ups(batch: Batch, part: Source) -> None:
    """The hour that autumn repeats is told apart by the rows around it, which a top-up's page leaves out.

    At the wrong one of its two instants, such a row would revise another reading.
    """
    axis, stack = part.time_axis, Stack(batch.pages)
    unplaced = [index for index in batch.twofold if batch.pages[stack.page_of(index)].is_top_up]
    if unplaced and batch.rows is not None and axis in part.key:
        cause = f"key column {axis}: is in the hour that autumn repeats, where a top-up cannot be placed"
        is_unplaced = pl.col("_index").is_in(unplaced)
        rejected = _records(_row(stack, index, cause) for index in batch.rows.filter(is_unplaced)["_index"])
        batch.rows, batch.rejected = batch.rows.filter(~is_unplaced), pl.concat([batch.rejected, rejected])


def _row(stack: Stack, index: int, cause: str) -> tuple[int, int, str, str]:
    page = stack.page_of(index)
    origin, at = stack.filled[page].origin, index - stack.starts[page]
    return page, origin.places[at], origin.raw(at), cause


def _records(rows: Iterable[tuple[int, int, str, str]]) -> pl.DataFrame:
    records = [(page, place, storable(raw), storable(cause)) for page, place, raw, cause in rows]
    return pl.DataFrame(records, schema=REJECTED, orient="row")


def _key_faults(values: pl.Series, text: pl.Series, flags: pl.Series) -> dict[int, str]:
    is_blank = values.str.strip_chars() == "" if values.dtype == pl.String else False
    empty = (values.is_null() | is_blank).arg_true()
    faults = (
        f'"{excerpt(cell, 60)}" {_KEY_FAULTS[flag]}' if flag else "is missing"
        for cell, flag in zip(text.gather(empty), flags.gather(empty), strict=True)
    )
    return {index: f"key column {values.name}: {fault}" for index, fault in zip(empty, faults, strict=True)}


def key_faults_after(
    ruled: Ruled, key: Sequence[str], text: pl.DataFrame, columns: Mapping[str, CleanColumn]
) -> dict[int, str]:
    """A key cell that rules may write is judged once they have run."""
    causes: dict[int, str] = {}
    for name in (name for name in reversed(key) if name in ruled.cells):
        if faults := _key_faults(ruled.cells[name], text[name], columns[name].flags):
            last = dict(ruled.changes.filter(column=name).select("_index", "rule").iter_rows())
            emptied = {
                at: f"{BY_RULE}{last[at]}: empties the key column {name}" for at in faults.keys() & last
            }
            causes |= faults | emptied
    return causes
