"""Documents of Word 2003 and earlier."""

from itertools import accumulate
from typing import Any

from pipelines.formats.readers.content import Content
from pipelines.formats.readers.libraries import library
from pipelines.formats.readers.model import BadFile, Table
from pipelines.formats.readers.office.documents.cells import TableCell, tables_of, unfolded
from pipelines.formats.readers.office.grids import ValueGrid
from pipelines.formats.readers.office.packages import undamaged

Node = dict[str, Any]

_IN_A_BOX = "A text box seems to hold a table, which cannot be read. Save the document as docx."


def tables(content: Content) -> list[Table]:
    oxide = library("office_oxide", "Reading doc")
    with undamaged("document"), content.open() as file:
        with oxide.Document.from_bytes(file.read(), "doc") as document:
            root = document.to_ir()
        warnings = [f"In the document, {one.rstrip('.')}." for one in root["metadata"].get("warnings", [])]
        elements = [element for section in root["sections"] for element in section["elements"]]
        if any(one["type"] == "text_box" and "\t\t" in _text(one) for one in elements):
            warnings.append(_IN_A_BOX)
        grids = [_grid(content, rows, warnings) for rows in _tables(elements)]
    if warnings and not grids:
        raise BadFile(warnings[-1])
    return tables_of(content, grids)


def _grid(content: Content, rows: list[list[TableCell]], warnings: list[str]) -> ValueGrid:
    folded = _folded(rows) if any("nested" in warning for warning in warnings) else rows
    grid = unfolded(content, _on_fewest_columns(folded))
    if folded != rows:
        grid.remarks.add("note", None, "A table inside a cell is given as that cell's text.")
    for warning in warnings:
        grid.remarks.add("note", None, warning)
    return grid


def _children(node: Node) -> list[Node]:
    keys = ("sections", "elements", "rows", "cells", "items", "content")
    inside = [child for key in keys for child in node.get(key) or ()]
    return [*inside, node["nested"]] if node.get("nested") else inside


def _tables(elements: list[Node]) -> list[list[list[TableCell]]]:
    found: list[list[list[TableCell]]] = []
    above: list[TableCell] = []
    for element in elements:
        rows = [[_cell(cell) for cell in row["cells"]] for row in element.get("rows", ())]
        # office-oxide starts a new table at a row whose cells have other widths.
        if len(rows) == 1 and len(rows[0]) == len(above) > 1:
            found[-1].append(
                [TableCell(cell.text, like.across) for cell, like in zip(rows[0], above, strict=True)]
            )
        else:
            found += [rows] if rows else _tables(_children(element))
        above = found[-1][-1] if rows else []
    return found


def _cell(node: Node) -> TableCell:
    return TableCell(_text(node), max(node.get("col_span", 1), 1), node.get("row_span", 1))


def _text(node: Node) -> str:
    kind = node.get("type")
    if kind == "text":
        is_raised = node.get("vertical_align") == "superscript" and node["text"][:1].isdecimal()
        return f"{'^' * is_raised}{node['text']}"
    if kind == "line_break":
        return "\n"
    return ("" if kind in ("paragraph", "heading") else "\n").join(map(_text, _children(node)))


def _folded(rows: list[list[TableCell]]) -> list[list[TableCell]]:
    """office-oxide gives the rows of an inner table as rows of the outer, without their widths."""
    whole = max(rows, key=lambda row: sum(cell.across for cell in row), default=[])
    width = sum(cell.across for cell in whole)
    if any(cell.down > 1 for row in rows for cell in row):
        return rows
    folded: list[list[TableCell]] = []
    is_open = False
    for row in rows:
        is_part = len(row) == sum(cell.across for cell in row) < width
        if is_part and is_open and folded[-1]:
            last = folded[-1][-1]
            folded[-1][-1] = TableCell("\n".join(cell.text or "" for cell in (last, *row)), last.across)
        elif is_part and len(row) <= len(whole):
            folded.append([TableCell(cell.text, like.across) for cell, like in zip(row, whole, strict=False)])
        else:
            folded.append(list(row))
        is_open = is_part
    return folded


def _on_fewest_columns(rows: list[list[TableCell]]) -> list[list[TableCell]]:
    """A column at whose edge no cell ends is none."""
    if any(cell.down > 1 for row in rows for cell in row):
        return rows
    ends = [list(accumulate((cell.across for cell in row), initial=0)) for row in rows]
    rank = {end: at for at, end in enumerate(sorted({end for row in ends for end in row}))}
    return [
        [TableCell(cell.text, rank[edges[at + 1]] - rank[edges[at]]) for at, cell in enumerate(row)]
        for row, edges in zip(rows, ends, strict=True)
    ]
