"""An xlsx workbook of one sheet. What a number or date cell would round is written as text."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, BinaryIO

import polars as pl

from pipelines.errors import GleaneryError
from pipelines.formats.spreadsheets import is_formula

if TYPE_CHECKING:
    from xlsxwriter import Workbook

MOST_ROWS = 1_048_575
_LONGEST_TEXT = 32_767
_LARGEST_NUMBER = 10**15 - 1
# Excel believes in a 29 February 1900.
_FIRST_DATE, _LAST_DATE = datetime.fromisoformat("1900-03-01"), datetime.fromisoformat("9999-12-31")
_OTHER_FORMATS = "CSV, Parquet and JSON Lines have no such limit."


def check_height(rows: int) -> None:
    if rows > MOST_ROWS:
        raise GleaneryError(f"An xlsx sheet holds at most {MOST_ROWS:,} rows. {_OTHER_FORMATS}")


def write_workbook(schema: pl.Schema, frames: Iterable[pl.DataFrame], file: BinaryIO) -> list[str]:
    # Slow to import, and every command that writes a file comes by here.
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with TemporaryDirectory(prefix="gleanery-") as scratch:
        whole = Path(scratch, "whole.xlsx")
        book = Workbook(whole, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet = _Sheet(book, schema)
        for frame in frames:
            sheet.add(frame)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        with whole.open("rb") as written:
            copyfileobj(written, file)
    return list(sheet.notes)


class _Exact(float):
    """XlsxWriter formats a number to 16 digits, and some need 17."""

    def __format__(self, _: str) -> str:
        return repr(self).upper()


class _Sheet:
    def __init__(self, book: "Workbook", schema: pl.Schema) -> None:
        self.notes: dict[str, None] = {}
        self._sheet, self._names, self._row = book.add_worksheet(), schema.names(), 0
        # Without it, text becomes a formula as soon as somebody edits the cell.
        self._quoted = book.add_format({"quote_prefix": True})
        self._whole = book.add_format({"num_format": "0"})
        self._seconds = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self._milliseconds = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss.000"})
        self._sheet.freeze_panes(1, 0)
        for column, (name, dtype) in enumerate(schema.items()):
            self._sheet.set_column(column, column, max(len(name) + 2, 23 if dtype.is_temporal() else 16))
            self._text(column, name)

    def add(self, frame: pl.DataFrame) -> None:
        check_height(self._row + frame.height)
        by_type: dict[type, Any] = {
            str: self._text,
            int: self._integer,
            float: self._float,
            bool: self._bool,
            datetime: self._time,
        }
        for cells in frame.iter_rows():
            self._row += 1
            for column, cell in enumerate(cells):
                if cell is not None:
                    by_type[type(cell)](column, cell)

    def _text(self, column: int, text: str) -> None:
        if self._sheet.write_string(self._row, column, text, self._quoted if is_formula(text) else None):
            raise GleaneryError(
                f'Row {self._row:,} has more than {_LONGEST_TEXT:,} characters in "{self._names[column]}", '
                f"which an xlsx cell cannot hold. {_OTHER_FORMATS}"
            )

    def _integer(self, column: int, number: int) -> None:
        if abs(number) > _LARGEST_NUMBER:
            self._as_text(column, str(number), "numbers of more than 15 digits")
        else:
            self._sheet.write_number(self._row, column, number, self._whole)

    def _float(self, column: int, number: float) -> None:
        self._sheet.write_number(self._row, column, _Exact(number))

    def _bool(self, column: int, value: bool) -> None:
        self._sheet.write_boolean(self._row, column, value)

    def _time(self, column: int, time: datetime) -> None:
        if time.microsecond % 1000:
            self._as_text(column, f"{time.isoformat()}Z", "times finer than a millisecond")
        elif not _FIRST_DATE <= time < _LAST_DATE:
            self._as_text(column, f"{time.isoformat()}Z", "times outside its calendar")
        else:
            style = self._milliseconds if time.microsecond else self._seconds
            self._sheet.write_datetime(self._row, column, time, style)

    def _as_text(self, column: int, text: str, what: str) -> None:
        self.notes[f'A spreadsheet cannot hold {what}, so those in "{self._names[column]}" are text.'] = None
        self._sheet.write_string(self._row, column, text)
