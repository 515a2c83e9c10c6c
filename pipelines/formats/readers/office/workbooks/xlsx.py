"""Workbooks of Excel 2007 and later."""

from functools import cache, partial

from pipelines.formats.readers.model import Table
from pipelines.formats.readers.office.grids import ValueGrid
from pipelines.formats.readers.office.packages import Package, attribute, undamaged
from pipelines.formats.readers.office.workbooks.sheets import Sheet, calamine_book, calamine_grid, tables_of
from pipelines.formats.readers.office.workbooks.xlsx_survey import Surveyor


def tables(package: Package) -> list[Table]:
    content = package.content
    book = cache(partial(calamine_book, content))

    def load(name: str, part: str) -> ValueGrid:
        return calamine_grid(content, book, name, surveyor.survey(part), with_merged=True)

    sheets = []
    with undamaged("workbook"):
        root, related = package.root(package.main), package.related(package.main)
        from_1904 = any(one.get("date1904") in ("1", "true") for one in root.iterfind("{*}workbookPr"))
        surveyor = Surveyor(package, dict(related.values()), from_1904=from_1904)
        for sheet in root.iterfind("{*}sheets/{*}sheet"):
            kind, part = related.get(attribute(sheet, "id"), ("", ""))
            if kind == "worksheet" and surveyor.has_cells(part):
                name, is_hidden = sheet.get("name"), sheet.get("state", "visible") != "visible"
                sheets.append(Sheet(name, is_hidden, partial(load, name, part)))
    return tables_of(content, sheets)
