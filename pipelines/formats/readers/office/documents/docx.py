"""Documents of Word 2007 and later.

The XML is read directly, since python-docx leaves out tracked insertions and the fields of forms.
"""

from collections.abc import Iterator

from pipelines.formats.pages.html_tree import Element
from pipelines.formats.readers.model import Table
from pipelines.formats.readers.names import local
from pipelines.formats.readers.office.documents.cells import TableCell, tables_of, unfolded
from pipelines.formats.readers.office.packages import Package, attribute, undamaged

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Deleted text, a drawing's copy for older programs, the reading aid over a character, and settings.
_NOT_TEXT = frozenset(("del", "moveFrom", "Fallback", "rt", "pPr", "rPr", "sdtPr", "tcPr"))
# The font Symbol shows other characters than those that are stored.
_SYMBOLS = dict(zip("abdeglmpqrstwDSW\xa3\xb3\xb4\xb0\xb1\xbb", "αβδεγλµπθρστωΔΣΩ≤≥×°±≈", strict=True))


def tables(package: Package) -> list[Table]:
    with undamaged("document"):
        found = list(_within(package.root(package.main), "tbl"))
        grids = [unfolded(package.content, _rows(table)) for table in found]
        # A table inside another is part of that one's cell, and also a table of its own.
        for table in found:
            inner = [one for child in table for one in _within(child, "tbl")]
            grids += [unfolded(package.content, _rows(one)) for one in inner]
            found += inner
    return tables_of(package.content, grids)


def _within(element: Element, name: str) -> Iterator[Element]:
    """Yield the outermost elements of a name, whatever wraps them."""
    for child in element:
        if (tag := local(child.tag)) == name:
            yield child
        elif len(child) and tag not in _NOT_TEXT:
            yield from _within(child, name)


def _rows(table: Element) -> list[list[TableCell]]:
    return [_cells(row) for row in _within(table, "tr") if row.find("{*}trPr/{*}del") is None]


def _cells(row: Element) -> list[TableCell]:
    skipped = int(_setting(row, "trPr", "gridBefore") or 0)
    cells = [TableCell("", skipped)] if skipped > 0 else []
    for cell in _within(row, "tc"):
        text = "\n".join(map(_text, _within(cell, "p")))
        across = max(int(_setting(cell, "tcPr", "gridSpan") or 1), 1)
        if cells and not text and _setting(cell, "tcPr", "hMerge") in ("", "continue"):
            cells[-1] = TableCell(cells[-1].text, cells[-1].across + across)
        else:
            continues = not text.strip() and _setting(cell, "tcPr", "vMerge") in ("", "continue")
            cells.append(TableCell(None if continues else text, across))
    return cells


def _setting(element: Element, group: str, name: str) -> str | None:
    found = element.find(f"{{*}}{group}/{{*}}{name}")
    return None if found is None else attribute(found, "val")


def _text(element: Element) -> str:
    tag = local(element.tag)
    if tag == "t":
        return str(element.text or "")
    if tag == "sym":
        code = int(attribute(element, "char", "FFFD"), 16)
        return (
            _SYMBOLS.get(chr(code & 0xFF), chr(code)) if attribute(element, "font") == "Symbol" else chr(code)
        )
    if tag in _CHARACTERS or tag in _NOT_TEXT:
        return _CHARACTERS.get(tag, "")
    text = "".join(map(_text, element))
    is_raised = tag == "r" and text[:1].isdecimal() and _setting(element, "rPr", "vertAlign") == "superscript"
    # Run together, 10 and a raised 3 would be 103.
    return f"^{text}" if is_raised else text
