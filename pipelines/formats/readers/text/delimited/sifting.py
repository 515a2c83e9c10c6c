"""Sets aside the lines of delimited text that are no data."""

from collections import deque
from collections.abc import Iterable, Iterator

import polars as pl

from pipelines.formats.pages.csv_cutting import Cells, Record
from pipelines.formats.readers.framing import LAST_ROWS, footnotes_of
from pipelines.formats.readers.model import Kind, Remarks
from pipelines.formats.readers.text.delimited.regular import RegularRows
from pipelines.formats.readers.text.delimited.structure import Structure, is_blank


class LineSieve:
    def __init__(self, structure: Structure) -> None:
        self._structure, self._width = structure, len(structure.top.header)
        self._header = _tidy(structure.heading.cells) if structure.heading else []
        filled = [row for row in structure.body if not is_blank(row)]
        self._rows_are_marked = 2 * sum(
            _is_marked(row) and len(row) == structure.length for row in filled
        ) > len(filled)
        self._has_comments = any(
            _is_marked(record.cells) for record in structure.above if record is not structure.heading
        )

    def kind_of(self, record: Record) -> Kind | None:
        """Return None for data."""
        cells, is_lone = record.cells, self._structure.length == 1
        first = (cells[0] or "").strip()
        if (
            not first
            and is_blank(cells)
            and not (is_lone and record.raw.strip(" \t\r\n" + self._structure.dialect.sep))
        ):
            return "blank"
        # In one column, a word may well be the same as its heading.
        if (
            self._header
            and not is_lone
            and _tidy(cells[:1]) == _tidy(self._header[:1])
            and _tidy(cells) == self._header
        ):
            return "header"
        if record.raw.startswith("#") and not self._rows_are_marked:
            is_short = len(cells) < self._width and (len(cells) == 1 or first.startswith("# "))
            return "comment" if is_short or (self._has_comments and not self._is_row(cells)) else None
        return None

    def _is_row(self, cells: Cells) -> bool:
        column = self._structure.looks.columns[0]
        return (
            len(cells) == self._structure.length
            and not column.holds_readings
            and not (cells[0] or "").startswith("# ")
        )

    def suspects(self, rows: RegularRows) -> list[int]:
        """Return the places of the whole rows that may not be plain data."""
        text, first = rows.source.text, rows.cells.to_series()
        signs = [pl.nth(at).is_not_null() for at in range(self._width, rows.cells.width)]
        if first.has_nulls() or not str(first.min())[:1].strip():
            signs.append(pl.all_horizontal(pl.all().str.contains(r"^[\s\x1c-\x1f]*$").fill_null(value=True)))
        if b"#" in text and not self._rows_are_marked:
            signs.append(pl.first().str.contains("#", literal=True))
        if self._header:
            name = max(self._header, key=len)
            # Lengths are known without a look at the text.
            if (rows.cells.to_series(at := self._header.index(name)).str.len_bytes() >= len(name)).any():
                signs.append(pl.nth(at).str.contains(name, literal=True))
        return rows.cells.select(pl.any_horizontal(signs)).to_series().arg_true().to_list() if signs else []

    def without_footnotes(
        self, records: Iterable[Record | RegularRows], remarks: Remarks
    ) -> Iterator[Record | RegularRows]:
        last, blank = deque[Record](), list[Record]()
        for record in records:
            if isinstance(record, RegularRows):
                yield from (*last, *blank)
                yield record
                last, blank = deque(), []
            elif (record.cells[0] or " ").isspace() and self.kind_of(record) == "blank":
                if len(blank) < LAST_ROWS:
                    blank.append(record)
                else:
                    remarks.add("blank", record.line)
            else:
                last += (*blank, record)
                blank.clear()
                while len(last) > LAST_ROWS:
                    yield last.popleft()
        tail = list(last)
        end = self._end_of_data(tail)
        yield from tail[:end]
        for note in (*tail[end:], *blank):
            remarks.add("blank" if is_blank(note.cells) else "footnote", note.line, note.raw.strip())

    def _end_of_data(self, tail: list[Record]) -> int:
        structure = self._structure
        end = (
            len(tail) - footnotes_of([record.cells for record in tail], structure.body, structure.top)
            if tail
            else 0
        )
        if not 0 < end < len(tail) or structure.length == 1:
            return end
        # What looks like a note may be the rest of the last record.
        seps, start = 0, end
        while start and len(tail[start - 1].cells) < structure.length:
            start -= 1
        for at in range(start, len(tail)):
            seps += len(tail[at].cells) - 1
            if at >= end > start and seps and seps % (structure.length - 1) == 0 and len(tail[at].cells) > 1:
                return at + 1
            if at == end - 1 and seps % (structure.length - 1) == 0:
                break
        return end + self._goes_on(tail[end - 1].cells, tail[end].cells)

    def _goes_on(self, row: Cells, below: Cells) -> bool:
        if len(below) > 1 or not below[0]:
            return False
        looks, at, cell = self._structure.looks, self._structure.length - 1, row[-1] or ""
        column, longer = looks.columns[at], cell + below[0]
        if column.holds_readings and not column.has_shape(longer):
            return False
        return looks.oddness(at, longer) < looks.oddness(at, cell) or below[0].lstrip()[:1].islower()


def _tidy(cells: Cells | list[str]) -> list[str]:
    """Files that were joined end to end repeat their byte-order mark too."""
    names = [(cell or "").lstrip("\ufeff").strip().strip('"') for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _is_marked(cells: Cells) -> bool:
    return (cells[0] or "").startswith("#")
