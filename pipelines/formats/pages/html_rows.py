"""Rows in HTML: those of tables, or one for each element that a selector finds."""

import json
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from lxml import etree

from pipelines.errors import PageError
from pipelines.formats.base import ABSENT, Document, NoRows, Rows, Wanted, excerpt
from pipelines.formats.pages.html_tables import Spans, Table, TableRows
from pipelines.formats.pages.html_tree import Element, first_text, parse, select, text_of
from pipelines.formats.pages.row_limits import check_nesting, shared

HEADINGS = ("h6", "h5", "h4", "h3", "h2", "h1")
_TABLE_PARTS = ("table", "tbody", "tr")


class HtmlDocument(Document):
    def __init__(self, text: str) -> None:
        self.root = parse(text)

    def find(self, path: str, *, link: bool = False) -> Any:
        css = path.removeprefix("/")
        found = select(self.root, css)
        if not found or isinstance(found[0], str):
            return first_text(self.root, css)
        return link_of(found[0]) if link else found[0].get("value") or first_text(self.root, css)

    def rows(self, wanted: Wanted) -> Rows:
        css = wanted.rows.path or "table"
        # Browsers show a tbody that the page's source need not have.
        found = select(self.root, css) or select(self.root, _without_tbody(css))
        if not found:
            raise NoRows(f'nothing matches "{css}" for `rows`. {self._describe()}')
        if isinstance(found[0], str):
            raise PageError(f'"{css}" finds text, and `rows` needs elements.')
        if all(element.tag in _TABLE_PARTS for element in found) and (rows := _table_rows(found, wanted)):
            return _WithContext(rows, self.root)
        return _WithContext(_ElementRows(found), self.root)

    def _describe(self) -> str:
        text = excerpt(text_of(self.root), 100)
        hint = " If scripts build it, add `render: true`." if select(self.root, "script") else ""
        return (f"The page says: {text}" if text else "The page has no text.") + hint


def link_of(element: Element) -> str | None:
    """Return the address of a link, or of the link in or around an element. A dead link has none."""
    nearby = (*element.iter("a", "link"), *element.iterancestors("a"))
    href: str = next((a.get("href") for a in (element, *nearby) if a.get("href") is not None), "").strip()
    is_off = element.get("aria-disabled") == "true" or element.get("disabled") is not None
    if is_off or any(
        "disabled" in e.get("class", "").split() for e in (element, element.getparent()) if e is not None
    ):
        return None
    if href.lower().startswith("javascript:") or element.tag in ("button", "input"):
        raise PageError("the link needs a browser. For paging, write `next: {click: SELECTOR}`.")
    return None if href.startswith("#") else href or None


def _without_tbody(css: str) -> str:
    words = css.replace(">", " > ").split()
    kept = [
        w
        for at, w in enumerate(words)
        if w != "tbody" and not (w == ">" and words[at + 1 : at + 2] == ["tbody"])
    ]
    return " ".join(kept) if kept and kept[0] != ">" else css


def _table_rows(found: list[Element], wanted: Wanted) -> TableRows | None:
    around = [e if e.tag == "table" else next(e.iterancestors("table"), None) for e in found]
    if any(table is None for table in around):
        return None
    names = wanted.names.given if wanted.names else []
    fields = [field for field in wanted.fields if not field.startswith(("/", "../"))]
    is_whole = found[0].tag == "table"
    # The readings may be in a table inside the one that was named.
    elements = dict.fromkeys(
        inner
        for table in around
        if table is not None
        for inner in (table.iter("table") if is_whole else [table])
    )
    check_nesting(list(elements))
    spans = Spans()
    tables = [Table(element, fields, names, spans) for element in elements]
    for above, below in pairwise(tables):
        below.continue_from(above)
    most = max(table.found for table in tables)
    if most <= 0 and found[0].tag == "tr" and not any(field.startswith("column_") for field in fields):
        return None
    if most <= 0 or names:
        tables = [table for element, table in zip(elements, tables, strict=True) if element in around]
        tables = tables if wanted.rows.path else [max(tables, key=lambda table: len(table.rows))]
    else:
        # A table that lacks a column may still hold readings; one that shares a name or two is another table.
        tables = [table for table in tables if table.found == most or table.found > max(1, len(fields) / 2)]
    only = None if is_whole else {row for element in found for row in element.iter("tr")}
    return TableRows(tables, fields, only)


class _ElementRows(Rows):
    def __init__(self, elements: list[Element]) -> None:
        self._elements = [e for e in elements if e.tag != "tr" or e.find(".//td") is not None]
        check_nesting(self._elements)
        self.places = range(1, len(self._elements) + 1)
        self.rejected = {}

    def element(self, index: int) -> Element:
        return self._elements[index]

    def cells(self, field: str, *, as_json: bool = False) -> Sequence[Any]:
        if field == ".":
            return [text_of(element) or None for element in self._elements]
        # A lone pseudo-element means the row itself, not everything in it.
        if field.startswith("::attr(") and field.endswith(")"):
            return [element.get(field[7:-1].strip("'\""), ABSENT) for element in self._elements]
        return [first_text(element, field) for element in self._elements]

    def raw(self, index: int) -> str:
        markup = etree.tostring(self._elements[index], method="html", encoding="unicode", with_tail=False)
        return json.dumps(markup, ensure_ascii=False)

    def field_names(self) -> list[str]:
        inside = [node for element in self._elements[:5] for node in element.iterdescendants()]
        return list(dict.fromkeys(f".{name}" for node in inside for name in node.get("class", "").split()))


class _WithContext(Rows):
    """Adds `/CSS` (in the page), `../CSS` (in the nearest ancestor that has it) and links."""

    def __init__(self, rows: TableRows | _ElementRows, root: Element) -> None:
        self._rows, self._root = rows, root
        self.places, self.rejected, self.has_header = rows.places, rows.rejected, rows.has_header

    def cells(self, field: str, *, as_json: bool = False) -> Sequence[Any]:
        height = len(self.places)
        if field.startswith("/"):
            return shared([first_text(self._root, field[1:])] * height, height)
        if field.startswith("../"):
            known: dict[Element, Any] = {}
            return shared((_inherited(self._rows.element(at), field, known) for at in range(height)), height)
        return self._rows.cells(field)

    def links(self, field: str) -> Sequence[Any]:
        if "::" in field:
            return self.cells(field)
        if isinstance(self._rows, TableRows) and (cells := self._rows.cell_elements(field)):
            return [ABSENT if cell is None else link_of(cell) for cell in cells]
        found = (select(self._rows.element(at), field) for at in range(len(self.places)))
        return [link_of(elements[0]) if elements else ABSENT for elements in found]

    def raw(self, index: int) -> str:
        return self._rows.raw(index)

    def field_names(self) -> list[str]:
        return self._rows.field_names()


def _inherited(element: Element, field: str, known: dict[Element, Any]) -> Any:
    css = field.replace("../", "")
    for ancestor in element.iterancestors():
        if ancestor not in known:
            found = select(ancestor, css) if not css.startswith("::") else ancestor.xpath(f"@{css[7:-1]}")
            # Several matches belong to the row's neighbours, not to what encloses it.
            texts = {match.strip() if isinstance(match, str) else text_of(match) for match in found}
            known[ancestor] = texts
        if known[ancestor]:
            if len(known[ancestor]) == 1:
                return next(iter(known[ancestor])) or None
            return _heading_above(element, css, known)
    return ABSENT


def _heading_above(row: Element, tag: str, known: dict[Any, Any]) -> Any:
    """Of several headings side by side, a table belongs to the last one before it."""
    table = next(row.iterancestors("table"), None)
    if table is None or tag not in HEADINGS:
        return ABSENT
    if (table, tag) not in known:
        found = table.xpath(f"preceding::{tag}[1]")
        known[table, tag] = text_of(found[0]) or None if found else ABSENT
    return known[table, tag]
