"""An HTML table as a grid: spans unfolded, and the header found by the names wanted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from lxml import etree

from pipelines.errors import PageError
from pipelines.formats.base import ABSENT
from pipelines.formats.pages.grid import Block, Grid, names_found, position, starts_with_number
from pipelines.formats.pages.html_tree import Element, first_text, text_of
from pipelines.formats.pages.row_limits import check_repeats
from pipelines.formats.pages.selectors import check_css

# What colspan and rowspan may add to a page, beyond so many for each cell that is written.
MAX_CELLS, _CELLS_FOR_EACH = 1_000_000, 3
MAX_COLUMNS = 10_000
FOOTER, BANNER = "a row of the table's footer", "one cell spans the whole row"
_HEADER_SEARCH_ROWS = 30
_MAX_COLSPAN = 1000
# Tags that are never closed put the following rows and cells inside the one before.
_CELL_ENDS = frozenset(("tr", "td", "th"))
# Most tables have no spans, and nothing but cells in their rows. They are read three times as fast.
_IS_PLAIN = etree.XPath(
    "not(.//*/@colspan or .//*/@rowspan or .//table) and count(.//tr) = count(tr | */tr[not(parent::tr)])"
    " and count(.//td) = count(.//tr/td) and count(.//th) = count(.//tr/th)"
)


@dataclass
class _Row:
    element: Element
    own: list[Element] = field(default_factory=list)
    # One for each column, with spans unfolded.
    cells: list[Element] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)

    @property
    def is_heading(self) -> bool:
        return all(cell.tag == "th" for cell in self.own) or self.is_in("thead")

    def is_in(self, section: str) -> bool:
        parent = self.element.getparent()
        return parent is not None and bool(parent.tag == section)


@dataclass
class Spans:
    """What spans have added to the tables of one page."""

    cells: int = 0
    characters: int = 0
    rows: int = 0

    def count(self, row: _Row, written_characters: int) -> None:
        self.rows += 1
        self.cells += len(row.texts) - (1 + _CELLS_FOR_EACH) * len(row.own)
        self.characters += sum(map(len, row.texts)) - written_characters
        if self.cells > MAX_CELLS:
            raise PageError(f"colspan and rowspan add more than {MAX_CELLS:,} cells.")
        check_repeats(self.characters, self.rows)


class Table:
    def __init__(self, element: Element, fields: Sequence[str], names: list[str], spans: Spans) -> None:
        if _IS_PLAIN(element):
            self.rows = _plain_rows(element, spans)
        else:
            self.rows = [row for row in _own_rows(element) if row.own]
            _unfold_spans(self.rows, spans)
        self.header, self.first_data_row, self.found = names, 0, len(fields)
        if not names:
            self._find_header(fields)
        while self.first_data_row < len(self.rows) and self._continues_header(self.first_data_row):
            self.first_data_row += 1

    def continue_from(self, above: "Table") -> None:
        """A header that stays put while the rows scroll is a table of its own, just above theirs."""
        is_only_header = above.found > 0 and above.first_data_row == len(above.rows)
        is_only_rows = self.found <= 0 and not self.first_data_row and len(self.header) == len(above.header)
        if is_only_header and is_only_rows and any(map(starts_with_number, self.rows[0].texts)):
            self.header, self.found = above.header, above.found

    def _continues_header(self, at: int) -> bool:
        """Sub-headings and units stand under the names that were asked for."""
        row = self.rows[at]
        # A thead that is never closed holds the whole table.
        if row.is_in("thead") and not self.rows[-1].is_in("thead"):
            return True
        is_spanned = at > 0 and not set(row.cells).isdisjoint(self.rows[at - 1].own)
        return (is_spanned or all(cell.tag == "th" for cell in row.own)) and not any(
            map(starts_with_number, row.texts)
        )

    def _find_header(self, fields: Sequence[str]) -> None:
        self.found = -1
        for last in range(min(len(self.rows), _HEADER_SEARCH_ROWS)):
            for first in range(last, max(last - 3, -1), -1):
                header = stacked(self.rows[first : last + 1])
                if (found := names_found(header, fields)) > self.found:
                    self.header, self.first_data_row, self.found = header, last + 1, found
            if self.found == len(fields):
                break
        if self.found <= 0:
            headings = next((at for at, row in enumerate(self.rows) if not row.is_heading), len(self.rows))
            self.first_data_row = headings
            width = max((len(row.texts) for row in self.rows), default=0)
            self.header = stacked(self.rows[:headings]) if headings else [""] * width


def _plain_rows(table: Element, spans: Spans) -> list[_Row]:
    rows = []
    for element in table.iter("tr"):
        # lxml takes longer to set up a search by tag than to give all of a row's children.
        if own := [cell for cell in element[:] if cell.tag in ("td", "th")]:
            _check_width(len(own))
            texts = [_cell_text(cell) if len(cell) else " ".join((cell.text or "").split()) for cell in own]
            rows.append(_Row(element, own, own, texts))
    spans.rows += len(rows)
    spans.cells -= _CELLS_FOR_EACH * sum(len(row.own) for row in rows)
    return rows


def _check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise PageError(f"a table has more than {MAX_COLUMNS:,} columns.")


def _own_rows(table: Element) -> Iterator[_Row]:
    row = _Row(table)
    walk = etree.iterwalk(table, events=("start",))
    for _, node in walk:
        if node.tag == "table" and node is not table:
            walk.skip_subtree()
        elif node.tag == "tr":
            yield row
            row = _Row(node)
        elif node.tag in ("td", "th"):
            if row.element is not table and next(node.iterancestors("tr", "table")) is not row.element:
                yield row
                row = _Row(table)
            row.own.append(node)
    yield row


def _span(cell: Element, name: str) -> int:
    text = cell.get(name, "").strip()
    return int(text) if text.isdecimal() and len(text) < 9 else 1


def _unfold_spans(rows: list[_Row], spans: Spans) -> None:
    reaching: dict[int, tuple[Element, str, int]] = {}
    for number, row in enumerate(rows):
        if (
            number
            and row.element.getparent() is not rows[number - 1].element.getparent()
            and (row.is_in("tbody") or row.is_in("tfoot"))
        ):
            reaching = {}
        reaching = {at: span for at, span in reaching.items() if span[2] >= number}
        columns = {at: (cell, text) for at, (cell, text, _) in reaching.items()}
        at = written = 0
        for cell in row.own:
            text, down = _cell_text(cell), _span(cell, "rowspan") or len(rows)
            for _ in range(min(_span(cell, "colspan") or 1, _MAX_COLSPAN)):
                while at in columns:
                    at += 1
                columns[at] = (cell, text)
                if down > 1:
                    reaching[at] = (cell, text, number + down - 1)
            written += len(text)
            _check_width(at + 1)
        row.cells = [columns[at][0] if at in columns else None for at in range(max(columns) + 1)]
        row.texts = [columns[at][1] if at in columns else "" for at in range(max(columns) + 1)]
        spans.count(row, written)


def _cell_text(cell: Element) -> str:
    return text_of(cell, frozenset() if len(cell) and cell.find(".//table") is not None else _CELL_ENDS)


def stacked(rows: Sequence[_Row]) -> list[str]:
    """Join the rows of a header, so that "Max" under "Wind" is "Wind Max"."""
    width = max(len(row.texts) for row in rows)
    columns = ([row.texts[at] for row in rows if at < len(row.texts)] for at in range(width))
    return [" ".join(dict.fromkeys(filter(None, texts))) for texts in columns]


class TableRows(Grid):
    def __init__(self, tables: Sequence[Table], fields: Sequence[str], only: set[Element] | None) -> None:
        super().__init__()
        self._elements: list[_Row] = []
        for table in tables:
            self.blocks.append(Block(table.header))
            headings = [row.texts for row in table.rows[: table.first_data_row]]
            names = set(table.header) - {""}
            for row in table.rows[table.first_data_row :]:
                if not names.isdisjoint(row.texts) and self.starts_block(row.texts, fields):
                    continue
                is_chosen = only is None or row.element in only
                has_content = any(row.texts) or any(len(cell) for cell in row.own)
                if is_chosen and has_content and row.texts not in headings:
                    self.add(row.texts, len(self.places) + 1, _problem(row, table.header))
                    self._elements.append(row)

    def cells(self, field: str, *, as_json: bool = False) -> Sequence[Any]:
        by_header = super().cells(field)
        if any(cell is not ABSENT for cell in by_header) or check_css(field):
            return [None if cell == "" else cell for cell in by_header]
        return [first_text(row.element, field) for row in self._elements]

    def element(self, index: int) -> Element:
        return self._elements[index].element

    def cell_elements(self, field: str) -> list[Element]:
        """Return each row's cell under a header, or nothing if there is no such header."""
        places = [at for block in self.blocks for at in [position(block.header, field)] * len(block.rows)]
        if all(at is None for at in places):
            return []
        rows = (row.cells for row in self._elements)
        return [
            row[at] if at is not None and at < len(row) else None
            for at, row in zip(places, rows, strict=True)
        ]


def _problem(row: _Row, header: list[str]) -> str | None:
    if row.is_in("tfoot"):
        return FOOTER
    if len(header) > 1 and len(row.cells) > 1 and len(set(row.cells)) == 1:
        return BANNER
    return None
