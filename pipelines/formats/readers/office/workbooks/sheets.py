"""What all kinds of workbook share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pipelines.formats.readers.content import Content
from pipelines.formats.readers.libraries import library
from pipelines.formats.readers.model import BadFile, Remarks, Table, refused
from pipelines.formats.readers.office.grids import ValueGrid, check_size, table_of
from pipelines.formats.readers.office.packages import undamaged
from pipelines.formats.readers.office.values import Value


@dataclass(frozen=True)
class Sheet:
    name: str
    is_hidden: bool
    load: Callable[[], ValueGrid]


@dataclass
class SheetSurvey:
    """How far a sheet reaches, and the cells that calamine would leave empty or get wrong."""

    height: int = 0
    width: int = 0
    cells: dict[int, dict[int, Value]] = field(default_factory=dict)
    remarks: Remarks = field(default_factory=Remarks)

    def reach(self, row: int, column: int) -> None:
        self.height, self.width = max(self.height, row + 1), max(self.width, column + 1)

    def put(self, row: int, column: int, value: Value) -> None:
        self.reach(row, column)
        self.cells.setdefault(row, {})[column] = value

    def put_formula(self, row: int, column: int, formula: str) -> None:
        self.put(row, column, f"={formula.removeprefix('=')}")
        if not self.remarks.counts["note"]:
            sentence = (
                "Formulas without a stored result are given as written. Open and save the file for theirs."
            )
            self.remarks.add("note", row + 1, sentence)

    def laid_over(self, read: Callable[[], Iterator[list[Value]]] = lambda: iter(())) -> ValueGrid:
        def rows() -> Iterator[list[Value]]:
            under = read()
            for at in range(self.height):
                row = next(under, [])
                row += [""] * (self.width - len(row))
                for column, value in self.cells.get(at, {}).items():
                    row[column] = value
                yield row

        return ValueGrid(rows, self.remarks)


def calamine_grid(
    content: Content, book: Callable[[], Any], name: str, survey: SheetSurvey, *, with_merged: bool = False
) -> ValueGrid:
    """calamine can give merged cells for xlsx, but not for ods."""
    check_size(content, f'the sheet "{name}"', survey.height, survey.width)
    sheet = book().get_sheet_by_name(name, load_merged_cells=with_merged)
    if sheet.start is None:
        return survey.laid_over()
    survey.reach(*sheet.end)
    # The rows come from the first, but the columns only from the first that is used.
    margin: list[Value] = [""] * sheet.start[1]
    grid = survey.laid_over(lambda: (margin + row[-sheet.width :] for row in sheet.iter_rows()))
    if with_merged:
        grid.merged = [(*start, *end) for start, end in sheet.merged_cell_ranges or ()]
    return grid


def calamine_book(content: Content) -> Any:
    calamine = library("python_calamine", "Reading a workbook")
    with content.open() as file:
        return content.stack.enter_context(calamine.CalamineWorkbook.from_filelike(file))


def tables_of(content: Content, sheets: Sequence[Sheet]) -> list[Table]:
    if len(sheets) == 1:
        return [table for table in [_table(content, sheets[0])] if table.columns]
    return [_Unread.of(sheet.name, partial(_table, content, sheet)) for sheet in sheets]


def _table(content: Content, sheet: Sheet) -> Table:
    with undamaged("workbook"):
        grid = sheet.load()
        if sheet.is_hidden:
            grid.remarks.add("note", None, "The sheet is hidden in the workbook.")
        return table_of(sheet.name, grid, content.hints)


class _Unread(Table):
    """A sheet that is loaded when more than its name is asked for. If that fails, its rows say why."""

    _load: Callable[[], Table]

    @classmethod
    def of(cls, name: str, load: Callable[[], Table]) -> Table:
        table = cls.__new__(cls)
        table.name, table._load = name, load
        return table

    def __getattr__(self, attribute: str) -> Any:
        if attribute not in ("header", "columns", "batches", "remarks"):
            raise AttributeError(attribute)
        try:
            loaded = self._load()
        except BadFile as error:
            loaded = refused(self.name, error)
        vars(self).update(vars(loaded) | vars(self))
        return vars(self)[attribute]
