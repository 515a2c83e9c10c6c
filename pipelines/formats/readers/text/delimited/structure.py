"""What the first lines of delimited text say: where its rows start, its header, and how its columns look."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from pipelines.formats.pages.csv_cutting import Cells, Dialect, Lines, Record, cutter_of
from pipelines.formats.readers.framing import FIRST_ROWS, Top, top_given, top_of
from pipelines.formats.readers.framing.columns import is_value
from pipelines.formats.readers.model import BadFile
from pipelines.formats.readers.text.delimited.lengths import glued, runs, sample_of, usual_length
from pipelines.formats.readers.text.delimited.looks import Looks, kind_of

# A first heading such as these belongs to the first column.
_NAMES_ROWS = re.compile(r"(?i)(?:\b|_)(?:id|no|nr|name|key|code|index|sample|site|station|sensor)\b")


@dataclass(frozen=True)
class Structure:
    dialect: Dialect
    # The number of cells in a whole record, with the empty ones at its end.
    length: int
    top: Top
    # Everything before the first row, the header too.
    above: list[Record]
    body: list[Cells]
    looks: Looks
    notes: list[str]

    @property
    def heading(self) -> Record | None:
        return None if self.top.header_at is None else self.above[self.top.header_at]


def is_blank(cells: Sequence[str | None]) -> bool:
    return not any(cell and not cell.isspace() for cell in cells)


def structure_of(
    lines: Sequence[str], first: int, dialect: Dialect, header: int | None, *, lone: bool, joins: bool
) -> Structure:
    """`first` numbers the first line. `lone`: there is one column. `joins`: records may be broken."""
    cutter = cutter_of(dialect)
    records = list(cutter.records(Lines(lines, first)))
    length = 1 if lone else _length(records, header)
    if dialect.wary or any(record.quote or record.last_line > record.line for record in records):
        records = list(cutter.records(Lines(lines, first), length))
    if header is None:
        rows = _put_together(records, length, dialect) if joins else records
        blank = next((at for at, row in enumerate(rows) if not is_blank(row.cells)), 0)
        top = top_of([row.cells[: 1 if lone else None] for row in rows[: blank + FIRST_ROWS]])
    else:
        rows = records
        top = top_given([row.cells[: 1 if lone else None] for row in rows], _place(rows, header))
    above = rows[: top.first_row]
    start = above[-1].last_line if above else 0
    below = [record.cells for record in records if record.line > start and not is_blank(record.cells)]
    heading = [] if top.header_at is None else rows[top.header_at].cells
    if not lone:
        length = _length_under(heading, below, length)
    first_row = next((row for row in rows[top.first_row :] if len(row.cells) == length), None)
    names, notes = _names(top.header, heading, first_row, [row for row in below if len(row) == length])
    length = max(length, len(names))
    looks = Looks(lambda: sample_of([row for row in below if row != heading], length), length)
    body = [row.cells for row in rows[top.first_row : top.first_row + FIRST_ROWS]]
    return Structure(dialect, length, Top(top.header_at, top.first_row, names), above, body, looks, notes)


def _length(records: list[Record], header: int | None) -> int:
    rows = [record.cells for record in records if record.line >= (header or 0)]
    return usual_length([row for row in rows if not (row[0] or "").startswith("#")] or rows)


def _length_under(heading: Cells, below: list[Cells], length: int) -> int:
    """Where few rows disagree, the header says how long a row is."""
    alike = sum(len(row) == length for row in below)
    if heading and len(heading) != length and sum(len(row) == len(heading) for row in below) >= alike:
        return len(heading)
    return length


def _place(records: list[Record], line: int) -> int | None:
    if not line:
        return None
    for at, record in enumerate(records):
        if record.line <= line <= record.last_line and not is_blank(record.cells):
            return at
    raise BadFile(f"--header: line {line} is blank, or beyond the end of the file.")


def _put_together(records: list[Record], length: int, dialect: Dialect) -> list[Record]:
    """Join a broken header, and rows roughly, so that their pieces are not taken for titles."""
    if all(len(record.cells) == length for record in records):
        return records
    found = list(runs([len(record.cells) for record in records], length))
    if not found:
        return records
    rough = [glued([records[at].cells for at in run], None) for run in found]
    later = rough[len(rough) // 2 :][:30]
    kinds = [{kind_of(cell) for cell in column} - {""} for column in zip(*later, strict=True)]
    holds_readings = {"reading"} in kinds
    rows, done, has_begun = list[Record](), 0, False
    for run, cells in zip(found, rough, strict=True):
        pieces = records[run.start : run.stop]
        fits = all(kind_of(cell) in seen for cell, seen in zip(cells, kinds, strict=True) if cell and seen)
        is_heading = (
            not has_begun
            and length > 2
            and _is_broken_heading(pieces, cells, records[run.stop :][:1], rough, kinds)
        )
        if len(run) > 1 and ((fits and (has_begun or holds_readings)) or is_heading):
            rows += [*records[done : run.start], _as_one(pieces, dialect)]
            done = run.stop
        has_begun = has_begun or len(run) == 1 or done > 0
    return rows + records[done:]


def _is_broken_heading(
    pieces: list[Record], cells: Cells, following: list[Record], rough: list[Cells], kinds: list[set[str]]
) -> bool:
    if any(kind_of(cell) == "reading" for cell in cells) or any(is_blank(piece.cells) for piece in pieces):
        return False
    return any(
        kind_of(cell) == "reading" and seen == {"reading"}
        for record in following
        for cell, seen in zip(record.cells, kinds, strict=False)
    ) and not (pieces[0].cells[0] or "").startswith("#")


def _as_one(pieces: list[Record], dialect: Dialect) -> Record:
    cells = list(pieces[0].cells)
    for above, below in pairwise(pieces):
        cells[-1:] = [f"{cells[-1] or ''}{above.line_end}{below.cells[0] or ''}", *below.cells[1:]]
    return Record(pieces[0].line, dialect.spell(cells) + pieces[-1].line_end, cells)


def _are_row_names(heading: Cells, rows: list[Cells], *, is_quoted: bool) -> bool:
    names = [row[0] or "" for row in rows]
    if len(set(names)) < len(names) or not names[0]:
        return False
    if is_quoted:
        return True
    if _NAMES_ROWS.search(heading[0] or "") or not all(row[-1] for row in rows):
        return False
    is_counted = names == [str(number) for number in range(1, len(names) + 1)]
    return is_counted or not any(map(is_value, names))


def _names(
    header: Cells, heading: Cells, first_row: Record | None, whole: list[Cells]
) -> tuple[Cells, list[str]]:
    """Fit the header to the whole rows, and say what that took."""
    if not whole or not first_row:
        return header, []
    length, width = len(whole[0]), len(header)
    while any(not is_blank(row[width:]) for row in whole if width < length):
        width += 1
    if heading and len(heading) == length - 1 == width - 1:
        # As R writes a table: each row starts with its name, which has no heading.
        if _are_row_names(heading, whole, is_quoted=first_row.raw.startswith('"')):
            return [None, *heading], ["The first column is taken to be the one without a heading."]
        note = f"The header has a cell less than the rows. Column {length} is taken to have no heading."
        return [*heading, None], [note]
    if len(heading) == length + 1 and heading[-1] and heading.count(None) == 1 and len(whole) > 2:
        return [name for name in heading if name is not None], ["An empty heading too many is left out."]
    return [*header, *[None] * (width - len(header))], []
