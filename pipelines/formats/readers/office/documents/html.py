"""The tables of a web page, whatever its name."""

import re

from w3lib.encoding import html_body_declared_encoding

from pipelines.errors import PageError
from pipelines.formats.pages import html_tables, html_tree
from pipelines.formats.readers.content import Content
from pipelines.formats.readers.decoding import utf8_blocks
from pipelines.formats.readers.model import BadFile, Remarks, Table
from pipelines.formats.readers.office.documents.cells import grid_of, tables_of
from pipelines.formats.readers.office.grids import ValueGrid

_PROLOGUE = re.compile(r"(?:\s+|<\?[^>]*>|<!--.*?-->)*+", re.DOTALL)
_PAGE = re.compile(r"<(?:!doctype\s+html|html)[\s>]", re.IGNORECASE)
_FRAGMENT = re.compile(
    r"<(?:head|meta|style|title|link|body|div|table|center|font|h\d|p|b|br)[\s/>]", re.IGNORECASE
)
# Stands for <br> while white space is collapsed. Unicode keeps it for such use.
_BREAK = "\ufdd0"
_PARTS = [re.compile(rf"<{tag}[\s>]", re.IGNORECASE) for tag in ("table", "tr", "t[dh]")]


def is_one(first_text: str) -> bool:
    start = prologue.end() if (prologue := _PROLOGUE.match(first_text)) else 0
    if _PAGE.match(first_text, start):
        return True
    return bool(_FRAGMENT.match(first_text, start)) and all(part.search(first_text) for part in _PARTS)


def tables(content: Content) -> list[Table]:
    remarks = Remarks()
    text = b"".join(utf8_blocks(content, html_body_declared_encoding(content.first_bytes), remarks)).decode()
    spans = html_tables.Spans()
    try:
        page = html_tree.parse(text)
        found = list(page.iter("table"))
        filled = [one for one in found if not _is_frame(one)]
        for line_break in page.iter("br"):
            line_break.text = _BREAK
        grids = [_grid(content, html_tables.Table(one, [], [], spans)) for one in filled]
    except PageError as error:
        raise BadFile(str(error)) from None
    if not found:
        raise BadFile("this is a web page without a table.")
    if text.lower().rfind("</table") < text.lower().rfind("<table"):
        remarks.add("note", None, "The page's last table is never closed, so the file may be cut off.")
    for grid in grids:
        grid.remarks.add_notes(remarks)
    return tables_of(content, grids)


def _is_frame(table: html_tree.Element) -> bool:
    """A table that only arranges other tables."""
    if table.find(".//table") is None:
        return False
    return not html_tree.text_of(table, frozenset(["table"]))


def _with_breaks(text: str, line_end: str) -> str:
    return line_end.join(line.strip() for line in text.split(_BREAK)).strip()


def _grid(content: Content, table: html_tables.Table) -> ValueGrid:
    rows = table.rows
    for row in rows:
        if _BREAK in "".join(row.texts):
            row.texts = [_with_breaks(text, " " if row.is_heading else "\n") for text in row.texts]
    banners = {
        at for at, row in enumerate(rows) if len(row.own) == 1 < len(row.cells) == row.cells.count(row.own[0])
    }
    grid = grid_of(content, [row.texts for row in rows], banners)
    start = next((at for at in range(len(rows)) if at not in banners and any(rows[at].texts)), len(rows))
    end = next((at for at in range(start, len(rows)) if not rows[at].is_heading), len(rows))
    # Where every row is marked as a heading, the marks say nothing.
    if start < end < len(rows) and (headings := [rows[at] for at in range(start, end) if at not in banners]):
        grid.marked = (max(set(range(start, end)) - banners), html_tables.stacked(headings))
    return grid
