"""OpenDocument workbooks."""

from functools import cache, partial

from pipelines.formats.pages.html_tree import Element
from pipelines.formats.readers.model import BadFile, Table
from pipelines.formats.readers.names import local
from pipelines.formats.readers.office.grids import check_size
from pipelines.formats.readers.office.packages import PROTECTED, Package, attribute, elements, undamaged
from pipelines.formats.readers.office.workbooks.sheets import (
    Sheet,
    SheetSurvey,
    calamine_book,
    calamine_grid,
    tables_of,
)

CONTENT = "content.xml"


def tables(package: Package) -> list[Table]:
    content = package.content
    book = cache(partial(calamine_book, content))
    sheets, survey, row, cells = [], SheetSurvey(), 0, 0
    with undamaged("workbook"):
        if b"spreadsheet" not in package.archive.read("mimetype"):
            raise BadFile("of OpenDocument files, only workbooks are read. Save it as docx.")
        if package.root("META-INF/manifest.xml").find(".//{*}encryption-data") is not None:
            raise BadFile(PROTECTED)
        with package.open(CONTENT) as file:
            for element in elements(file, "table-row", "table"):
                if local(element.tag) == "table-row":
                    rows = range(row, row + int(attribute(element, "number-rows-repeated", "1")))
                    _survey_row(package, element, rows, survey)
                    row = rows.stop
                    continue
                if survey.height:
                    name = attribute(element, "name")
                    sheets.append(Sheet(name, False, partial(calamine_grid, content, book, name, survey)))
                    # calamine loads all the sheets at once.
                    cells += survey.height * survey.width
                    check_size(content, f'up to "{name}", the workbook', cells // survey.width, survey.width)
                survey, row = SheetSurvey(), 0
    return tables_of(content, sheets)


def _survey_row(package: Package, element: Element, rows: range, survey: SheetSurvey) -> None:
    columns = range(0)
    for cell in element:
        said = {local(name): value for name, value in cell.items()}
        columns = range(columns.stop, columns.stop + int(said.get("number-columns-repeated", 1)))
        if "value-type" not in said and "formula" not in said and cell.find("{*}p") is None:
            continue
        survey.reach(rows[-1], columns[-1])
        check_size(package.content, "a sheet", survey.height, survey.width)
        if said.get("value-type", "error") == "error":
            text = "\n".join("".join(line.itertext()) for line in cell.iterfind("{*}p"))
            for row, column in ((row, column) for row in rows for column in columns):
                if cell.find("{*}p") is None:
                    survey.put_formula(row, column, said.get("formula", "").removeprefix("of:"))
                else:
                    survey.put(row, column, text)
