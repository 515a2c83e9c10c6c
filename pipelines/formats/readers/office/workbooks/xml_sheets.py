"""The XML workbooks of Excel 2003, which reporting programs hand out as .xls."""

import re
from contextlib import suppress
from datetime import datetime

from pipelines.formats.pages.html_tree import Element
from pipelines.formats.readers.content import Content
from pipelines.formats.readers.model import Table
from pipelines.formats.readers.names import local
from pipelines.formats.readers.office.grids import ValueGrid, check_size
from pipelines.formats.readers.office.packages import attribute, elements, undamaged
from pipelines.formats.readers.office.values import Value, day_or_moment
from pipelines.formats.readers.office.workbooks.sheets import Sheet, SheetSurvey, tables_of

_ROOT = re.compile(r"<(?:\w+:)?Workbook\s[^>]*urn:schemas-microsoft-com:office:spreadsheet")
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,99})(\.\d+)?([eE][-+]?\d\d?)?")


def is_one(first_text: str) -> bool:
    return bool(_ROOT.search(first_text, 0, 4096))


def tables(content: Content) -> list[Table]:
    sheets, survey, row = [], SheetSurvey(), 0
    with undamaged("workbook"), content.open() as file:
        for element in elements(file, "Row", "Worksheet"):
            if local(element.tag) == "Row":
                row = int(attribute(element, "Index", str(row + 1)))
                _read_row(element, row - 1, survey)
                row += int(attribute(element, "Span", "0"))
                continue
            if survey.height:
                is_hidden = "Hidden" in element.findtext("{*}WorksheetOptions/{*}Visible", "")
                sheets.append(_sheet(content, attribute(element, "Name"), survey, is_hidden=is_hidden))
            survey, row = SheetSurvey(), 0
    return tables_of(content, sheets)


def _sheet(content: Content, name: str, survey: SheetSurvey, *, is_hidden: bool) -> Sheet:
    def load() -> ValueGrid:
        check_size(content, f'the sheet "{name}"', survey.height, survey.width)
        return survey.laid_over()

    return Sheet(name, is_hidden, load)


def _read_row(element: Element, row: int, survey: SheetSurvey) -> None:
    column = 0
    for cell in element.iterfind("{*}Cell"):
        column = int(attribute(cell, "Index", str(column + 1)))
        if min(row, column - 1) < 0 or column - 1 in survey.cells.get(row, ()):
            raise ValueError(f"line {cell.sourceline} gives a cell a place that is taken or does not exist")
        if (data := cell.find("{*}Data")) is not None and (text := "".join(data.itertext())):
            survey.put(row, column - 1, _value(attribute(data, "Type"), text))
        elif data is None and (formula := attribute(cell, "Formula")):
            survey.put_formula(row, column - 1, formula)
        column += int(attribute(cell, "MergeAcross", "0"))


def _value(kind: str, text: str) -> Value:
    if kind == "Number" and (number := _NUMBER.fullmatch(text.strip())):
        return float(text) if any(number.groups()) else int(text)
    if kind == "Boolean" and text in ("0", "1"):
        return text == "1"
    if kind == "DateTime":
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            # A time of day is written on the day before Excel's first.
            return moment.time() if text.startswith("1899-12-31") else day_or_moment(moment)
    return text
