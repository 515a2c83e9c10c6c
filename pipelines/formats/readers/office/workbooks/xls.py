"""Workbooks of Excel 2003 and earlier. xlrd keeps their error cells, which calamine gives as empty."""

from collections.abc import Iterator
from functools import partial
from io import StringIO
from typing import Any

from pipelines.formats.readers.content import Content
from pipelines.formats.readers.libraries import library
from pipelines.formats.readers.model import Table
from pipelines.formats.readers.office.grids import ValueGrid, check_size
from pipelines.formats.readers.office.packages import undamaged
from pipelines.formats.readers.office.values import Value, is_padding_format, moment_of, padded
from pipelines.formats.readers.office.workbooks.sheets import Sheet, tables_of

# Instruments still write the sheets of Excel 2 to 4, which have no container.
BARE = (
    b"\x09\x00\x04\x00",
    b"\x09\x02\x06\x00",
    b"\x09\x04\x06\x00",
    b"\x09\x08\x10\x00",
    b"\x09\x08\x08\x00",
)


def tables(content: Content) -> list[Table]:
    xlrd = library("xlrd", "Reading xls")
    with undamaged("workbook"), content.open() as file:
        book = xlrd.open_workbook(
            file_contents=file.read(),
            logfile=StringIO(),
            encoding_override=content.hints.encoding,
            formatting_info=True,
            ragged_rows=True,
        )
    sheets = [
        Sheet(sheet.name, bool(sheet.visibility), partial(_grid, content, xlrd, sheet))
        for sheet in book.sheets()
        if any(cell != "" for at in range(sheet.nrows) for cell in sheet.row_values(at))
    ]
    return tables_of(content, sheets)


def _grid(content: Content, xlrd: Any, sheet: Any) -> ValueGrid:
    book = sheet.book
    # Cells that only have a colour or a border count for nothing.
    ends = [
        max((at + 1 for at, cell in enumerate(sheet.row_values(row)) if cell != ""), default=0)
        for row in range(sheet.nrows)
    ]
    height, width = max(at + 1 for at, end in enumerate(ends) if end), max(ends)
    check_size(content, f'the sheet "{sheet.name}"', height, width)

    def value(row: int, column: int, kind: int, stored: Any) -> Value:
        if kind == xlrd.XL_CELL_DATE:
            style = book.xf_list[sheet.cell_xf_index(row, column)]
            code = book.format_map[style.format_key].format_str or "d"
            return moment_of(stored, code, from_1904=bool(book.datemode))
        if kind == xlrd.XL_CELL_ERROR:
            return str(xlrd.error_text_from_code.get(stored, "#N/A"))
        return bool(stored)

    coded = {xlrd.XL_CELL_DATE, xlrd.XL_CELL_ERROR, xlrd.XL_CELL_BOOLEAN}

    codes = (book.format_map.get(style.format_key) for style in book.xf_list)
    paddings = {
        at: code.format_str
        for at, code in enumerate(codes)
        if code and is_padding_format(code.format_str or "")
    }

    def rows() -> Iterator[list[Value]]:
        for at in range(height):
            row = sheet.row_values(at, 0, width)
            for column, kind in enumerate(sheet.row_types(at, 0, width)):
                if kind in coded:
                    row[column] = value(at, column, kind, row[column])
                elif paddings and kind == xlrd.XL_CELL_NUMBER:
                    code = paddings.get(sheet.cell_xf_index(at, column))
                    row[column] = padded(row[column], code) if code else row[column]
            yield row + [""] * (width - len(row))

    return ValueGrid(
        rows, merged=[(top, left, low - 1, right - 1) for top, low, left, right in sheet.merged_cells]
    )
