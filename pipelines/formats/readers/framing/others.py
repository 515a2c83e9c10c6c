"""Other tables in the same file or sheet: one among the titles, or one that follows the rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import polars as pl

from pipelines.formats.base import excerpt
from pipelines.formats.readers.framing.columns import (
    TEXT,
    Cells,
    SampledRows,
    filled,
    is_value,
    kind_of,
    tidy,
)
from pipelines.formats.readers.framing.start import SAMPLE_ROWS
from pipelines.formats.readers.model import Batch, Table, Unfit, empty_batch

_MOST_TRIES = 50
_NUMBER = r"^[-+]?\d[\d.,]*$"


@dataclass(frozen=True)
class Title:
    """A row above the header. It may be blank."""

    line: int
    cells: Cells
    raw: str


def tables_among(titles: Sequence[Title], header: Cells) -> tuple[list[Unfit], set[int]]:
    """Return the titles that are a table of their own, and the lines on which their rows start."""
    rows, unfit, lines = [tidy(title.cells) for title in titles], list[Unfit](), set[int]()
    for at, row in enumerate(rows):
        if titles[at].line in lines or not _is_headings(row):
            continue
        under = list(takewhile(_has_readings, rows[at + 1 :]))
        if under and _is_table(row, SampledRows(under), tidy(header)):
            block = titles[at : at + 1 + len(under)]
            reason = (
                f"another table seems to stand above this one. Give --header {block[0].line} to start"
                " there, or save each table by itself"
            )
            unfit += [Unfit(title.line, title.line, reason, title.raw) for title in block]
            lines.update(title.line for title in block)
    return unfit, lines


def watched(table: Table, above: Sequence[Unfit]) -> Table:
    """Give `above` with the first rows, and remark on each header that follows a blank row."""

    def batches() -> Iterator[Batch]:
        unfit, first, last_line = above, None, 0
        for batch in table.batches():
            if len(batch.lines):
                first = batch.cells if first is None else first
                if table.remarks.counts["blank"]:
                    _remark_on_headers(table, batch, first, last_line or batch.lines[0] - 1)
                last_line = batch.lines[-1]
            yield replace(batch, unfit=[*unfit, *batch.unfit]) if unfit else batch
            unfit = ()
        if unfit:
            yield empty_batch(table.columns, unfit)

    return replace(table, batches=batches)


def _remark_on_headers(table: Table, batch: Batch, first: pl.DataFrame, last_line: int) -> None:
    lines = batch.lines
    if lines[-1] - last_line == len(lines):
        return
    places = (lines - lines.shift(fill_value=last_line) > 1).arg_true()
    has_number = batch.cells[places].select(pl.any_horizontal(pl.all().str.contains(_NUMBER))).to_series()
    for at in places.filter(~has_number.fill_null(value=False))[:_MOST_TRIES]:
        if not _is_headings(row := tidy(batch.cells.row(at))):
            continue
        before = first.head(min(at, SAMPLE_ROWS) if first is batch.cells else SAMPLE_ROWS)
        sides = (before, batch.cells.slice(at + 1, SAMPLE_ROWS))
        if any(SampledRows([tidy(cells) for cells in side.rows()]).misfits(row) for side in sides):
            note = (
                f'A second table seems to start here, at "{excerpt(", ".join(filter(None, row)))}". Its rows'
                " are read under the first one's header: save each table by itself."
            )
            table.remarks.add("note", lines[at], note)


def _is_headings(row: list[str]) -> bool:
    cells = [cell for cell in row if cell]
    return (
        len(set(cells)) > 1
        and all(kind_of(cell) == TEXT for cell in cells)
        and not (_is_setting(row) or cells[0].startswith("#"))
    )


def _has_readings(row: list[str]) -> bool:
    return filled(row) > 1 and any(map(is_value, row)) and not (_is_setting(row) or row[0].startswith("#"))


def _is_setting(row: list[str]) -> bool:
    return next(cell for cell in row if cell).endswith((":", "=", "："))


def _is_table(headings: list[str], body: SampledRows, header: list[str]) -> bool:
    """As opposed to an instrument's settings, which are names with a value each."""
    if not body.misfits(headings) or abs(filled(headings) - body.fill) > filled(headings) // 3:
        return False
    if 2 * len(set(filter(None, headings)) & set(header)) >= filled(headings):
        return True
    keys = next(column for column in body.columns if column.cells)
    is_keyed = not (keys.holds_values or keys.numbers_alike(keys.cells[0]))
    return len(body.rows) > 1 and (body.fill > 2 or not is_keyed)
