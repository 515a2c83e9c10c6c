"""A table out of a grid of values: a sheet, or a table of a document."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Any

import polars as pl

from pipelines.formats.readers import framing
from pipelines.formats.readers.content import Content
from pipelines.formats.readers.framing.others import Title, tables_among, watched
from pipelines.formats.readers.model import BadFile, Batch, Hints, Kind, Remarks, Table
from pipelines.formats.readers.names import column_names
from pipelines.formats.readers.office.merged_headers import Area, stacked
from pipelines.formats.readers.office.values import Value, is_literal, text_of

# What a cell is reckoned to take in memory, even an empty one.
_CELL_BYTES = 64
_BATCH_CELLS = 200_000


@dataclass
class ValueGrid:
    # Every row from the first, all of one length. An empty cell is "".
    rows: Callable[[], Iterable[Sequence[Value]]]
    remarks: Remarks = field(default_factory=Remarks)
    # A sheet's empty cell has no value; a document's has an empty text.
    empty: str | None = None
    # The rows that are one cell, repeated from side to side.
    banners: Collection[int] = ()
    # A sheet's merged cells, which hold their value once.
    merged: Sequence[Area] = ()
    # The last row of the header and its headings, where the file marks them.
    marked: tuple[int, list[str]] | None = None


def check_size(content: Content, what: str, height: int, width: int) -> None:
    if height * width > (limit := content.max_unpacked // _CELL_BYTES):
        raise BadFile(
            f"{what} reaches to row {height:,} and column {width:,}, which is more than {limit:,} cells."
            " Delete what strays so far or, if that is right, give --max-unpacked."
        )


def table_of(name: str, grid: ValueGrid, hints: Hints) -> Table:
    first, last, kinds = _survey(grid, max(hints.header or 0, 1) + framing.FIRST_ROWS)
    top = _top(grid, first, hints)
    heading_rows = {top.header_at}
    may_stack = grid.merged and hints.header is None
    if may_stack and top.header_at is not None and (both := stacked(first, grid.merged, top.header_at)):
        top, heading_rows = framing.Top(both[0], both[0] + 1, [*both[1]]), {both[0] - 1, both[0]}
    last = [(at, row) for at, row in last if at >= top.first_row]
    end = last[-1][0] + 1 if last else top.first_row
    notes = framing.footnotes_of([row for _, row in last], first[top.first_row : end], top)
    end -= notes
    aside = [(at, row) for at, row in enumerate(first[: top.first_row]) if at not in heading_rows]
    if top.header_at is not None and grid.marked and hints.header is None:
        aside = [(at, row) for at, row in aside if at in grid.banners or not any(row)]
    titles = [Title(at + 1, row, "\t".join(row)) for at, row in aside if hints.header is None]
    others, their_lines = tables_among(titles, top.header)
    _set_aside(grid.remarks, "title", [(at, row) for at, row in aside if at + 1 not in their_lines])
    _set_aside(grid.remarks, "footnote", last[len(last) - notes :])
    header = _header(grid, first, top, len(kinds))
    used = _used_columns(grid, header, first[top.first_row : end], range(top.first_row, end))
    if inside := [area for area in grid.merged if top.first_row <= area[0] < end]:
        sentence = f"{len(inside):,} merged cells hold their value only in their first row and column."
        if len(inside) == 1:
            sentence = "A merged cell holds its value only in its first row and column."
        grid.remarks.add("note", min(inside)[0] + 1, sentence)
    header = [header[at] for at in used]
    columns = column_names(header)

    def batches() -> Iterator[Batch]:
        numbered = enumerate(islice(grid.rows(), top.first_row, end), top.first_row + 1)
        while chunk := list(islice(numbered, _BATCH_CELLS // max(len(kinds), 1) + 1)):
            rows = [(line, row) for line, row in chunk if not _is_blank(row)]
            if blank := len(chunk) - len(rows):
                grid.remarks.add("blank", next(line for line, row in chunk if _is_blank(row)), count=blank)
            if rows:
                yield _batch(rows, dict(zip(columns, used, strict=True)), kinds, grid.empty)

    return watched(Table(name, header, columns, batches, grid.remarks), others)


def _is_blank(row: Sequence[Value]) -> bool:
    return all(isinstance(cell, str) and not cell.strip() for cell in row)


def _survey(
    grid: ValueGrid, wanted: int
) -> tuple[list[list[str]], list[tuple[int, list[str]]], list[set[type]]]:
    """Return the first rows, the last up to one that is filled, and each column's types. Blank is []."""
    rows = iter(grid.rows())
    first: dict[int, Sequence[Value]] = {}
    recent: deque[tuple[int, Sequence[Value]]] = deque(maxlen=framing.LAST_ROWS)
    kinds: list[set[type]] = []
    start = 0
    while chunk := list(islice(rows, _BATCH_CELLS // len(kinds) + 1 if kinds else 1)):
        kinds = kinds or [set() for _ in chunk[0]]
        filled = [at for at, row in enumerate(chunk) if row.count("") < len(row) and not _is_blank(row)]
        first.update((start + at, chunk[at]) for at in filled[: wanted - len(first)])
        for at in filled[-framing.LAST_ROWS :]:
            recent.append((start + at, chunk[at]))
        for found, cells in zip(kinds, zip(*(chunk[at] for at in filled), strict=True), strict=False):
            found.update(map(type, cells))
        start += len(chunk)
    known, end = dict(recent), recent[-1][0] + 1 if recent else 0
    last = [(at, _shown(grid, at, known.get(at, ()))) for at in range(max(end - framing.LAST_ROWS, 0), end)]
    return [_shown(grid, at, first.get(at, ())) for at in range(max(first, default=-1) + 1)], last, kinds


def _shown(grid: ValueGrid, at: int, row: Sequence[Value]) -> list[str]:
    if at in grid.banners and row:
        return [text_of(row[0]), *[""] * (len(row) - 1)]
    return list(map(text_of, row))


def _top(grid: ValueGrid, first: list[list[str]], hints: Hints) -> framing.Top:
    if hints.header is not None:
        if hints.header > len(first):
            raise BadFile(f"--header is {hints.header}, but the last row is {len(first)}.")
        return framing.top_given(first, hints.header - 1 if hints.header else None)
    if grid.marked:
        return framing.Top(grid.marked[0], grid.marked[0] + 1, [*grid.marked[1]])
    # Empty columns on the left would pass for part of the table.
    margin = min((next(at for at, cell in enumerate(row) if cell) for row in first if any(row)), default=0)
    top = framing.top_of([row[margin:] for row in first] if margin else first)
    return framing.Top(top.header_at, top.first_row, [*[None] * margin, *top.header])


def _set_aside(remarks: Remarks, kind: Kind, rows: Iterable[tuple[int, list[str]]]) -> None:
    for at, row in rows:
        text = " ".join(filter(str.strip, row))
        remarks.add(kind if text else "blank", at + 1, text)


def _header(grid: ValueGrid, first: list[list[str]], top: framing.Top, width: int) -> list[str | None]:
    header = [cell or None for cell in top.header] + [None] * (width - len(top.header))
    for row, column, last_row, _ in grid.merged:
        # A heading that is two rows high.
        if top.header_at is not None and row < top.header_at <= last_row and column < width:
            header[column] = header[column] or "".join(first[row][column : column + 1]) or None
    return header


def _used_columns(grid: ValueGrid, header: list[str | None], first: list[list[str]], rows: range) -> range:
    """From the first to the last column that has a heading or a value."""
    used = {at for at, heading in enumerate(header) if heading and heading.strip()}
    for row in first if len(first) == len(rows) else islice(grid.rows(), rows.start, rows.stop):
        if {0, len(header) - 1} <= used:
            break
        if row.count("") < len(row):
            used.update(at for at, cell in enumerate(row) if not isinstance(cell, str) or cell.strip())
    if grid.banners and not used:
        return range(1)
    return range(min(used), max(used) + 1) if used else range(0)


def _batch(
    rows: list[tuple[int, Sequence[Value]]], places: dict[str, int], kinds: list[set[type]], empty: str | None
) -> Batch:
    by_column: list[tuple[Any, ...]] = list(zip(*(row for _, row in rows), strict=True))
    cells, literal = {}, {}
    for name, at in places.items():
        values, with_time = by_column[at], datetime in kinds[at]
        texts = values if kinds[at] == {str} else [text_of(value, with_time=with_time) for value in values]
        cells[name] = pl.Series(name, [text or empty for text in texts], dtype=pl.String)
        if kinds[at] & {bool, int, float} and any(marks := list(map(is_literal, values))):
            literal[name] = pl.Series(name, marks, dtype=pl.Boolean)
    return Batch(pl.DataFrame(cells), pl.Series([line for line, _ in rows], dtype=pl.Int64), literal)
