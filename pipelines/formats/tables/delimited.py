"""CSV and TSV. Polars reads what is strictly regular, and Python's slower reader everything else."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import BinaryIO

import polars as pl

from pipelines.formats.csv_records import records
from pipelines.formats.long_cells import long_cells
from pipelines.formats.tables.cell_text import text_of
from pipelines.formats.tables.layout import Layout, find_layout
from pipelines.formats.tables.table import BadTable, Table, in_chunks, lines_of, named, usable_names

_SEPARATORS = (",", ";", "\t", "|")
_READING = re.compile(r" *(?:-?\d+[.,]\d+|\d{4}-\d\d-\d\d[T ]\d\d:\d\d.*)")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_QUOTED = r'"(?:[^"]|"")*"'
_FIRST_LINES = 400
_ROWS_AT_ONCE = 20_000


@long_cells()
def read(text: str, format: str) -> Table:
    blank = re.match(r"(?:[ \t]*[\r\n])*", text)
    limit = _FIRST_LINES + (blank.end() if blank else 0)
    first_lines = [match[0] for match in islice(_LINE.finditer(text), limit)]
    layout = find_layout(first_lines, _separators(first_lines, format))
    above = "".join(first_lines[: layout.above])
    notes = [f"The header is taken to be line {layout.above + 1}."] if above.strip() else []
    regular = None if layout.padded else _read_regular(text[len(above) :], layout.separator)
    cells, written = regular or _read_irregular(_LINE.findall(text), layout, notes)
    header = [name or "" for name in cells.row(0)]
    if any(_READING.fullmatch(name) for name in header):
        notes.append(f"Line {layout.above + 1} is taken as the header. If it is a row, put names above it.")
    rows = named(cells[1:].get_columns(), usable_names(header))
    return Table(header, rows, format, above + written[0], written[1:], notes)


def _separators(lines: Sequence[str], format: str) -> Sequence[str]:
    if format == "csv":
        return _SEPARATORS
    if any("\t" in line for line in lines):
        return "\t"
    # A spreadsheet may save a .tsv file with its own separator.
    header = next(line for line in lines if line.strip())
    return [separator for separator in _SEPARATORS if separator in header] or "\t"


def _read_regular(text: str, separator: str) -> tuple[pl.DataFrame, pl.Series] | None:
    """Return the cells and the text of each record, the header first, unless polars might misread one."""
    lines = lines_of(text)
    written, mark, quote = _whole_records(lines), re.escape(separator), '"'
    cell = rf'(?:{_QUOTED}|[^"\r\n{mark}]*)'
    if not (written.str.contains(rf"^{cell}(?:{mark}{cell})*\r?\n$").all() and _are_even(written, separator)):
        # Many programs write TSV without quoting, so that a quote is a character like any other.
        written, quote = _filled(lines), ""
        if (
            separator != "\t"
            or written.str.contains(r"\r[^\n]").any()
            or not _are_even(written, "\t", quoted=False)
        ):
            return None
    cells = pl.read_csv(
        # Without the mark, polars takes a header that starts with x^ for compressed data.
        b"".join([BOM_UTF8, *in_chunks(written)]),
        has_header=False,
        separator=separator,
        quote_char=quote or None,
        infer_schema=False,
        null_values="",
    )
    return (cells, written) if cells.height == len(written) else None


def _whole_records(lines: pl.Series) -> pl.Series:
    """Join the lines of each record that has a line break between quotes."""
    is_open = lines.str.count_matches('"', literal=True).cum_sum() % 2 == 1
    if is_open.any():
        parts = pl.DataFrame({"line": lines, "record": (~is_open).shift(fill_value=True).cum_sum()})
        lines = parts.group_by("record", maintain_order=True).agg(pl.col("line").str.join(""))["line"]
    return _filled(lines)


def _filled(lines: pl.Series) -> pl.Series:
    return lines.filter(~lines.str.contains(r"^ *\r?\n$"))


def _are_even(written: pl.Series, separator: str, *, quoted: bool = True) -> bool:
    bare = written.str.replace_all(_QUOTED, "") if quoted else written
    return bare.str.count_matches(separator, literal=True).n_unique() == 1


def _read_irregular(lines: list[str], layout: Layout, notes: list[str]) -> tuple[pl.DataFrame, pl.Series]:
    if not lines[-1].endswith(("\r", "\n")):
        lines[-1] += lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"
    short: list[int] = []
    rows, frames = _even_rows(lines, layout, short), []
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        columns = zip(*batch, strict=True)
        frames.append(
            pl.DataFrame({str(at): pl.Series(cells, dtype=pl.String) for at, cells in enumerate(columns)})
        )
    if short:
        others = f", like {len(short) - 1:,} more" if len(short) > 1 else ""
        notes.append(
            f"Line {short[0]} has fewer cells than the header{others}. The last ones count as blank."
        )
    cells = pl.concat(frames, rechunk=True)
    return cells.drop("0"), cells["0"]


def _even_rows(lines: Sequence[str], layout: Layout, short: list[int]) -> Iterator[list[str | None]]:
    """Yield the text of each record, then as many cells as the header has."""
    found = records(lines, layout.above, layout.separator, padded=layout.padded)
    record, width = next(found, None), 0
    while record:
        (number, cells, problem), record = record, next(found, None)
        written = "".join(lines[number - 1 : record[0] - 1 if record else None])
        if problem:
            raise BadTable(f"{problem}.", number)
        if not written.strip(" \r\n"):
            continue
        width = width or len(cells)
        if any(cell.strip() for cell in cells[width:]):
            raise BadTable(
                f"{len(cells)} cells under a header of {width}, on line {layout.above + 1}. "
                f"Put quotes around a cell that has {layout.separator!r} in it, or name every column.",
                number,
            )
        if len(cells) < width:
            short.append(number)
        yield [written, *(cell or None for cell in cells[:width]), *[None] * (width - len(cells))]


def write(table: Table, format: str, file: BinaryIO) -> None:
    if table.format == format and table.written is not None:
        file.write(table.head.encode())
        file.writelines(in_chunks(table.written))
        return
    if not table.header:
        return
    header = pl.DataFrame(
        [[name or None for name in table.header]], dict.fromkeys(table.rows.columns, pl.String), orient="row"
    )
    rows = pl.concat([header, pl.DataFrame([text_of(column) for column in table.rows])])
    for part in rows.iter_slices(_ROWS_AT_ONCE):
        # Alone on its line, a blank cell would be a blank line, which is no row.
        part = part.fill_null("") if part.width == 1 else part
        file.write(part.write_csv(separator="," if format == "csv" else "\t", include_header=False).encode())
