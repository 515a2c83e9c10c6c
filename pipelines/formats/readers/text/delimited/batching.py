"""Makes batches of the records of delimited text, with every line accounted for."""

from collections.abc import Iterable, Iterator

import polars as pl

from pipelines.formats.pages.csv_cutting import MISPLACED_QUOTE, Cells, Record
from pipelines.formats.readers.model import Batch, Remarks, Unfit
from pipelines.formats.readers.text.delimited.blemishes import cleared, holds_rows, may_hold_rows
from pipelines.formats.readers.text.delimited.mending import Mended, mended
from pipelines.formats.readers.text.delimited.regular import RecordShape, RegularRows
from pipelines.formats.readers.text.delimited.rejoining.evidence import is_lone_words, may_go_on
from pipelines.formats.readers.text.delimited.rejoining.joins import Joined
from pipelines.formats.readers.text.delimited.rejoining.rejoiner import Rejoiner
from pipelines.formats.readers.text.delimited.sifting import LineSieve
from pipelines.formats.readers.text.delimited.structure import Structure, is_blank

# A batch ends once it has this much text, counting each cell as some characters more.
_BATCH_SIZE, _CELL_SIZE = 2**22, 8
_ADVICE = ". If they are short rows, give --no-rejoin"


class Batcher:
    def __init__(
        self,
        structure: Structure,
        shape: RecordShape,
        columns: list[str],
        remarks: Remarks,
        *,
        rejoin: bool | None,
    ) -> None:
        self._structure, self._shape, self._columns, self._remarks = structure, shape, columns, remarks
        self._sieve, self._width = LineSieve(structure), len(columns)
        self._rows: list[Record] = []
        self._parts: list[Batch] = []
        self._unfit: list[Unfit] = []
        self._size, self._rejoin = 0, rejoin
        self._last_row: Record | None = None

    def batches(self, records: Iterable[Record | RegularRows]) -> Iterator[Batch]:
        structure = self._structure
        rejoiner = Rejoiner(
            structure.dialect,
            structure.length,
            self._width,
            structure.looks,
            self._sieve.kind_of,
            bool(self._rejoin),
            _ADVICE,
        )
        data = self._sieve.without_footnotes(cleared(records, self._shape, self._remarks), self._remarks)
        for found in data if self._rejoin is False else rejoiner.rejoined(data):
            if isinstance(found, Record):
                if self._rejoin is not False and not self._width <= len(found.cells) <= structure.length:
                    self._doubt_last_row(found)
                if row := self._fitted(found):
                    self._last_row = found
                    self._rows.append(row)
                    self._size += len(row.raw) + _CELL_SIZE * self._width
            elif isinstance(found, Joined):
                self._add_joined(found.record)
            elif isinstance(found, Unfit):
                self._add_unfit(found)
            else:
                self._add_regular(found)
            if self._size > _BATCH_SIZE:
                yield self._batch()
        if self._size:
            yield self._batch()

    def _doubt_last_row(self, below: Record) -> None:
        above = self._last_row
        if above and not self._sieve.kind_of(below) and may_go_on(above, below, self._structure.looks):
            note = f"The last cell may be cut short, and go on in line {below.line}."
            self._remarks.add("note", above.line, note)

    def _add_joined(self, record: Record) -> None:
        if not is_blank(record.cells[self._width :]):
            self._refuse(record, self._misfit(record))
            return
        self._last_row = record
        self._remarks.add("rejoined", record.line, record.raw.strip())
        self._rows.append(self._respelt(record, record.cells))
        self._size += len(record.raw) + _CELL_SIZE * self._width

    def _add_unfit(self, unfit: Unfit) -> None:
        self._unfit.append(unfit)
        self._size += len(unfit.raw) + len(unfit.reason)

    def _refuse(self, record: Record, reason: str) -> None:
        self._add_unfit(Unfit(record.line, record.last_line, reason, record.raw))

    def _fitted(self, record: Record) -> Record | None:
        """Return the record as a row, or account for it otherwise."""
        structure, count = self._structure, len(record.cells)
        if kind := self._sieve.kind_of(record):
            self._remarks.add(kind, record.line, record.raw.strip())
            return None
        if record.quote:
            if record.quote == "open" or not self._width <= count <= structure.length:
                self._refuse(record, MISPLACED_QUOTE)
                return None
            self._remarks.add("mended", record.line, "A stray quote is taken as text.")
            record = self._respelt(record, record.cells)
        if holds_rows(record, self._shape):
            lines = f"lines {record.line}-{record.last_line}"
            note = (
                f"A quoted cell makes one row of {lines}, which look like rows. Are its quotes ditto marks?"
            )
            self._remarks.add("note", record.line, note)
        if count == self._width or (
            self._width < count <= structure.length and is_blank(record.cells[self._width :])
        ):
            return record
        is_short_row = self._rejoin is False and count < self._width
        found = (
            Mended(record.cells)
            if is_short_row
            else mended(record, structure.length, structure.dialect, structure.looks)
        )
        if not found or not is_blank(found.cells[self._width :]):
            self._refuse(record, self._misfit(record))
            return None
        if found.how:
            self._remarks.add("mended", record.line, found.how)
            return self._respelt(record, found.cells)
        if count < self._width:
            note = "This row has fewer cells than the header. The last ones count as blank."
            if self._rejoin is None and is_lone_words(record):
                note += " It may be a heading, or the start of the next row's first cell."
            self._remarks.add("note", record.line, note)
        return Record(record.line, record.raw, found.cells + [None] * (self._width - count))

    def _misfit(self, record: Record) -> str:
        count, sep = len(record.cells), self._structure.dialect.sep
        fact = f"{count} cell{'s' * (count > 1)} under a header of {self._width}"
        if count < self._width:
            return f"{fact}, with no telling which are missing"
        return f"{fact}. Put quotes around a cell that has {sep!r} in it, or name every column"

    def _respelt(self, record: Record, cells: Cells) -> Record:
        return Record(record.line, self._structure.dialect.spell(cells) + record.line_end, cells)

    def _add_regular(self, rows: RegularRows) -> None:
        self._close_rows()
        cells, lines = rows.cells, rows.lines
        written = (
            pl.Series(rows.written(range(len(lines))), dtype=pl.String) if self._shape.as_written else None
        )
        places = sorted({*self._sieve.suspects(rows), *may_hold_rows(rows, self._shape)})
        if places:
            suspects = zip(
                places, lines[places], rows.written(places), cells[places].iter_rows(), strict=True
            )
            gone = [at for at, line, raw, row in suspects if not self._fitted(Record(line, raw, list(row)))]
            kept = (
                pl.repeat(True, len(lines), eager=True).scatter(gone, False) if gone else [True] * len(lines)
            )
            cells, lines, written = (
                cells.filter(kept),
                lines.filter(kept),
                None if written is None else written.filter(kept),
            )
        cells = cells if cells.width == self._width else cells[:, : self._width]
        cells.columns = self._columns
        self._parts.append(Batch(cells, lines, written=written))
        self._size += len(rows.source.text) + _CELL_SIZE * self._width * len(lines)

    def _close_rows(self) -> None:
        rows, self._rows = self._rows, []
        if not rows and self._parts:
            return
        columns = zip(*(row.cells for row in rows), strict=False) if rows else [()] * self._width
        cells = pl.DataFrame(
            [pl.Series(name, cells, pl.String) for name, cells in zip(self._columns, columns, strict=False)]
        )
        written = None
        if self._shape.as_written:
            written = pl.Series(
                [
                    row.raw if row.raw.endswith(("\r", "\n")) else row.raw + self._shape.line_end
                    for row in rows
                ],
                dtype=pl.String,
            )
        self._parts.append(
            Batch(cells, pl.Series([row.line for row in rows], dtype=pl.Int64), written=written)
        )

    def _batch(self) -> Batch:
        self._close_rows()
        parts, unfit = self._parts, self._unfit
        self._parts, self._unfit, self._size = [], [], 0
        if len(parts) == 1:
            return Batch(parts[0].cells, parts[0].lines, unfit=unfit, written=parts[0].written)
        written = [part.written for part in parts if part.written is not None]
        return Batch(
            pl.concat([part.cells for part in parts]),
            pl.concat([part.lines for part in parts]),
            unfit=unfit,
            written=pl.concat(written) if written else None,
        )
