"""The tables of a document, in which a merged cell is repeated in each place that it covers."""

from collections.abc import Sequence
from dataclasses import dataclass

from pipelines.formats.base import excerpt
from pipelines.formats.readers.content import Content
from pipelines.formats.readers.model import BadFile, Table, refused
from pipelines.formats.readers.office.grids import ValueGrid, check_size, table_of

_PROSE_CHARACTERS = 200


@dataclass(frozen=True)
class TableCell:
    # None continues the cell above.
    text: str | None
    across: int = 1
    down: int = 1


def unfolded(content: Content, rows: Sequence[Sequence[TableCell]]) -> ValueGrid:
    check_size(
        content, "a table", len(rows), max((sum(cell.across for cell in row) for row in rows), default=0)
    )
    lines: list[list[str]] = []
    # The last row that a cell from above covers, by column.
    covered: dict[int, int] = {}
    for at, row in enumerate(rows):
        above, line = lines[-1] if lines else [], list[str]()
        for cell in (*row, TableCell("", 0)):
            while covered.get(len(line), -1) >= at:
                line.append(above[len(line)])
            if cell.down > 1:
                covered |= dict.fromkeys(range(len(line), len(line) + cell.across), at + cell.down - 1)
            text = "".join(above[len(line) : len(line) + 1]) if cell.text is None else cell.text
            line += [text] * cell.across
        covered = {column: last for column, last in covered.items() if column < len(line)}
        check_size(content, "a table", len(rows), len(line))
        lines.append(line)
    return grid_of(content, lines, {at for at, row in enumerate(rows) if len(row) == 1 < row[0].across})


def grid_of(content: Content, lines: list[list[str]], banners: set[int]) -> ValueGrid:
    width = max(map(len, lines), default=0)
    check_size(content, "a table", len(lines), width)
    if sum(len(cell) for line in lines for cell in line) > content.max_unpacked:
        raise BadFile(f"its merged cells repeat more than {content.max_unpacked >> 20:,} MiB of text.")
    banners = {at for at in banners if len(set(lines[at]) - {""}) == 1 and lines[at][0]}
    return ValueGrid(lambda: (line + [""] * (width - len(line)) for line in lines), empty="", banners=banners)


def tables_of(content: Content, grids: Sequence[ValueGrid]) -> list[Table]:
    """Number the tables as they stand. Where there are real ones, boxes of prose are only mentioned."""
    texts = {f"table {place}": _texts(grid) for place, grid in enumerate(grids, 1)}
    named = {name: grid for name, grid in zip(texts, grids, strict=True) if texts[name]}
    boxes = [name for name, grid in named.items() if _is_box(grid, texts[name])]
    boxes = boxes if len(boxes) < len(named) else []
    tables = [_table(content, name, grid, len(named)) for name, grid in named.items() if name not in boxes]
    if not tables:
        raise BadFile("the document holds no table.")
    for table in tables if boxes else ():
        listing = excerpt(", ".join(f'{name} ("{excerpt(texts[name][0], 30)}")' for name in boxes[:9]), 300)
        table.remarks.add("note", None, f"Boxes of text are not listed as tables: {listing}.")
    return tables


def _table(content: Content, name: str, grid: ValueGrid, count: int) -> Table:
    try:
        return table_of(name, grid, content.hints)
    except BadFile as error:
        if count == 1:
            raise
        return refused(name, error)


def _texts(grid: ValueGrid) -> list[str]:
    return [text for row in grid.rows() for cell in row if (text := str(cell).strip())]


def _is_box(grid: ValueGrid, texts: list[str]) -> bool:
    is_one_column = len(next(iter(grid.rows()))) == 1
    return is_one_column and (len(texts) == 1 or sum(map(len, texts)) > _PROSE_CHARACTERS * len(texts))
