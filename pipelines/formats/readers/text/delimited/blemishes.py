"""What may be wrong with a record that has the right number of cells."""

import re
from collections.abc import Iterable, Iterator

import polars as pl

from pipelines.formats.pages.csv_cutting import Lines, Record, cutter_of
from pipelines.formats.readers.model import Remarks
from pipelines.formats.readers.text.delimited.looks import style_of
from pipelines.formats.readers.text.delimited.regular import RecordShape, RegularRows

_NUL_RUN = re.compile(r"\A\0{2,}|(?<!\0)\0{2,}+(?=[\r\n]*\Z)")
_BREAK = re.compile(r"[\r\n]+")


def without_nul_runs(raw: str) -> str:
    """A logger that loses power leaves them at the start or the end of a line."""
    return _NUL_RUN.sub("", raw) if "\0" in raw else raw


def remark_on_nuls(raw: str, line: int, remarks: Remarks) -> None:
    if (clean := without_nul_runs(raw)) != raw:
        remarks.add("mended", line, f"A run of {len(raw) - len(clean):,} NUL bytes is left out.")
    if "\0" in clean:
        remarks.add("note", line, "A cell has a NUL byte in it, which is kept. The file may be damaged.")


def cleared(
    records: Iterable[Record | RegularRows], shape: RecordShape, remarks: Remarks
) -> Iterator[Record | RegularRows]:
    """`RegularRows` have no NUL."""
    for record in records:
        if isinstance(record, RegularRows) or "\0" not in record.raw:
            yield record
            continue
        remark_on_nuls(record.raw, record.line, remarks)
        if (clean := without_nul_runs(record.raw)) == record.raw:
            yield record
        else:
            lines = Lines(re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", clean), record.line)
            yield from cutter_of(shape.dialect).records(lines, shape.length)


def holds_rows(record: Record, shape: RecordShape) -> bool:
    """Tell whether the lines of a quoted cell are like rows, as when two ditto marks pair up."""
    sep, seps = shape.dialect.sep, shape.length - 1
    if not seps or not _BREAK.search(text := record.raw.rstrip("\r\n")):
        return False
    if not any(cell and _BREAK.search(cell) and cell.count(sep) >= seps for cell in record.cells):
        return False
    first, *others = (line.split(sep) for line in _BREAK.split(text))
    start = first[0].strip(shape.dialect.quote)
    return len(first) >= shape.length and any(
        len(cells) == shape.length and (not start or style_of(cells[0].strip('"')) == style_of(start))
        for cells in others
    )


def may_hold_rows(rows: RegularRows, shape: RecordShape) -> list[int]:
    """Return the places of the rows that are worth asking `holds_rows` about."""
    if shape.length == 1 or rows.next_line - rows.lines[0] == len(rows.lines):
        return []
    has_seps = pl.all().str.count_matches(shape.dialect.sep, literal=True) >= shape.length - 1
    found = rows.cells.select(pl.any_horizontal(has_seps & pl.all().str.contains(r"[\r\n]")))
    return found.to_series().arg_true().to_list()
