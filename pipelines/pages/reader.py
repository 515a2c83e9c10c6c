"""Field filtering: from a page's bytes to the text of the declared columns."""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from typing import Any
from urllib.parse import unquote, urlsplit

import polars as pl

from pipelines.errors import PageError
from pipelines.formats.base import ABSENT, Document, Rows, Wanted
from pipelines.formats.json_text import Number, dumps
from pipelines.formats.pages.bodies import Body
from pipelines.formats.pages.bundles import Bundle, Choice, Found, document_of
from pipelines.formats.pages.grid import Grid
from pipelines.formats.pages.joined_rows import JoinedRows
from pipelines.formats.pages.json_groups import rows_key
from pipelines.pages.page import Page, TextRows, typed_column, zone_column
from pipelines.source.broker import ARRIVED, TOPIC
from pipelines.source.model import Format, Source
from pipelines.source.templates import fill, params_in
from pipelines.text import storable

PARENT = "../"
HEAD_CHARACTERS = 20_000
_ISO_TIME = r"^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:\d\d)?)?$"
TOO_DEEP = "it is nested too deeply."


def reject_column(name: str) -> str:
    """Beside a column that `reject` names, the value for which its row is rejected."""
    return f"_reject {name}"


class Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._zone_fields = {
            name: column.zone
            for name, column in source.columns.items()
            if column.zone and column.fixed_zone is None
        }
        fields = [field for name in source.columns for field in source.fields_of(name)]
        for name, substitute in source.absent.items():
            fields += substitute.fields if name in fields else ()
        fields += [zone for zone in self._zone_fields.values() if not params_in(zone)]
        self.parent_fields = [field.removeprefix(PARENT) for field in fields if field.startswith(PARENT)]
        own = [field for field in fields if not field.startswith((PARENT, "/"))]
        rows_at = source.follow.rows if source.follow else source.rows
        reaches_out = len(own) < len(fields) or bool(source.absent or self._zone_fields)
        self.wanted = Wanted(rows_at, own or fields, source.names, source.pivot, source.csv, reaches_out)
        self.format: Format | None = source.format or ("csv" if source.csv else None)
        needs_objects = any(column.type == "json" for column in source.columns.values())
        key = None if needs_objects else rows_key(self.wanted)
        self._choice = Choice(self.format, source.table, source.layout, key)

    def body_of(self, page: Page) -> Body:
        name = page.url if page.is_file else page.url.partition("?")[0]
        return Body(page.body or b"", name, page.content_type, self._source.encoding, page.notes)

    def open(self, page: Page, body: Body, *, is_list: bool = False) -> Document:
        """The keys for finding rows are not about a list of links."""
        try:
            return document_of(body, Choice() if is_list else self._choice, page.fetched)
        except RecursionError:
            raise PageError(TOO_DEEP) from None

    def rows(self, page: Page, body: Body, document: Document) -> TextRows:
        try:
            self._heed_complaints(page, document)
            if isinstance(document, Bundle):
                found = document.each(self.wanted)
            else:
                found = [Found(document.rows(self.wanted), body.text)]
            page.notes += dict.fromkeys(note for one in found for note in one.rows.notes)
            if any(one.rows.is_relative for one in found):
                if page.is_file:
                    page.notes.append("relative times were counted from when the file was read")
                else:
                    page.request = None
            return _in_sequence([self._filter(page, one) for one in found])
        except RecursionError:
            raise PageError(TOO_DEEP) from None

    def rows_of_message(self, page: Page, body: Body) -> Rows:
        choice = Choice(self.format or "json", self._source.table, self._source.layout)
        document = document_of(body, choice, page.fetched)
        self._heed_complaints(page, document)
        return document.rows(self.wanted)

    def read(self, page: Page) -> Page:
        """Fill in the page's rows, or else its problem."""
        try:
            if page.kind == "messages":
                from pipelines.messages.reading import MessageReader  # it builds on this module

                page.rows = MessageReader(self._source, self, page).read()
                return page
            body = self.body_of(page)
            page.rows = self.rows(page, body, self.open(page, body))
        except PageError as error:
            page.problem = str(error)
        return page

    def _heed_complaints(self, page: Page, document: Document) -> None:
        if not (complaints := self._source.complaints):
            return
        if complaints.error and (said := document.message(complaints.error)):
            raise PageError(f"the server says: {said}")
        if complaints.warning and (said := document.message(complaints.warning)):
            page.notes.append(f"the server warns: {said}")

    def _filter(self, page: Page, found: Found) -> TextRows:
        height = len(found.rows.places)
        values = {**page.params, **self._captured(page, found)} if height else {}
        if self._source.is_pushed:
            # The page was fetched before the source moved to a broker.
            values |= {TOPIC: "", ARRIVED: f"{page.fetched.isoformat()}Z"}

        def constant(template: str) -> pl.Series:
            return pl.repeat(
                fill(template, values, {}) if height else "", height, dtype=pl.String, eager=True
            )

        return self.filter(page, found.rows, constant)

    def filter(self, page: Page, rows: Rows, constant: Callable[[str], pl.Series]) -> TextRows:
        """`constant` fills a template for each row."""
        source = self._source
        cells: list[pl.Series] = []
        absent: dict[str, list[int]] = {}
        for name, column in source.columns.items():
            if column.value is not None:
                cells.append(constant(column.value).alias(name))
                continue
            as_json = column.type == "json"
            fields = [self._cells(rows, page, field, as_json=as_json) for field in source.fields_of(name)]
            parts = list(map(_texts, fields))
            if lacking := sorted({index for _, indexes in parts for index in indexes}):
                absent[name] = lacking
            joined = _joined([part for part, _ in parts], whole=column.type != "text")
            # Delimited text has no other way to write "nothing".
            cells.append((joined.replace("", None) if isinstance(rows, Grid) else joined).alias(name))
            if column.expects_notation:
                cells.append(_typed(rows, fields[0], joined, column.type).alias(typed_column(name)))
        for name, zone in self._zone_fields.items():
            zones = constant(zone) if params_in(zone) else _zones(rows, page, zone)
            cells.append(zones.alias(zone_column(name)))
        cells += [constant(template).alias(reject_column(name)) for name, template in source.reject.items()]
        return TextRows(pl.DataFrame(cells), absent, rows)

    def _cells(self, rows: Rows, page: Page, field: str, *tried: str, as_json: bool) -> Sequence[Any]:
        cells, substitute = _cells(rows, page, field, as_json=as_json), self._source.absent.get(field)
        if substitute is None or field in tried or ABSENT not in cells:
            return cells
        others = [
            self._cells(rows, page, other, field, *tried, as_json=as_json) for other in substitute.fields
        ]
        spare = list(map(_together, zip(*others, strict=True))) if others else [substitute.value] * len(cells)
        return [other if cell is ABSENT else cell for cell, other in zip(cells, spare, strict=True)]

    def _captured(self, page: Page, table: Found) -> dict[str, str]:
        found: dict[str, str] = {}
        for where, pattern in self._source.captures.items():
            path = page.url if page.is_file else unquote(urlsplit(page.url).path)
            subjects = {
                "url": [unquote(page.url), page.url],
                "file": [
                    form
                    for name in filter(None, (table.member, path, table.name))
                    for form in (name.rpartition("/")[2], name)
                ],
                "head": [table.head[:HEAD_CHARACTERS].replace("\r\n", "\n").replace("\r", "\n")],
            }.get(where, [])
            if not (match := next(filter(None, map(pattern.search, subjects)), None)):
                raise PageError(f"the pattern in `capture.{where}` does not match.")
            found |= match.groupdict("")
        return found


def _in_sequence(tables: list[TextRows]) -> TextRows:
    if not tables[1:]:
        return tables[0]
    absent: dict[str, list[int]] = {}
    for table, start in zip(tables, accumulate(map(len, tables), initial=0), strict=False):
        for name, indexes in table.absent.items():
            absent.setdefault(name, []).extend(start + index for index in indexes)
    origin = JoinedRows([table.origin for table in tables])
    return TextRows(pl.concat([table.cells for table in tables]), absent, origin)


def _typed(rows: Rows, cells: Sequence[Any], text: pl.Series, column_type: str) -> pl.Series:
    if not rows.is_typed:
        return pl.repeat(False, len(text), eager=True)
    if column_type == "time":
        return text.str.contains(_ISO_TIME).fill_null(False)
    return pl.Series([isinstance(cell, Number) for cell in cells], dtype=pl.Boolean)


def _cells(rows: Rows, page: Page, field: str, *, as_json: bool = False) -> Sequence[Any]:
    parent: Mapping[str, Any] = page.parent or {}
    if field.startswith(PARENT) and field.removeprefix(PARENT) in parent:
        value = parent[field.removeprefix(PARENT)]
        return [dumps(value) if as_json and value is not None else value] * len(rows.places)
    if field == "." and isinstance(rows, Grid):
        return list(map(rows.raw, range(len(rows.places))))
    return rows.cells(field, as_json=True) if as_json else rows.texts(field)


def _together(cells: tuple[Any, ...]) -> Any:
    if len(cells) == 1 or ABSENT in cells:
        return cells[0] if len(cells) == 1 else ABSENT
    texts = [(as_text(cell) or "").strip() for cell in cells]
    return " ".join(texts) if all(texts) else None


def _zones(rows: Rows, page: Page, field: str) -> pl.Series:
    zones, lacking = _texts(_cells(rows, page, field))
    if len(lacking) == len(zones) and not field.startswith((PARENT, "/")):
        return _texts(rows.cells(f"/{field}"))[0]
    return zones


def _texts(cells: Sequence[Any]) -> tuple[pl.Series, list[int]]:
    """Return the cells as text, and which of them are absent."""
    try:
        return pl.Series(values=cells, dtype=pl.String), []
    except (TypeError, ValueError):
        lacking = [index for index, cell in enumerate(cells) if cell is ABSENT]
        return pl.Series(values=[as_text(cell) for cell in cells], dtype=pl.String), lacking


def as_text(cell: Any) -> str | None:
    if cell is None or cell is ABSENT:
        return None
    return storable(cell if isinstance(cell, str) else dumps(cell))


def _joined(parts: list[pl.Series], *, whole: bool) -> pl.Series:
    """Join fields with spaces. A time or number with a part missing would be a wrong one."""
    if len(parts) == 1:
        return parts[0]
    trimmed = [pl.lit(part.str.strip_chars().replace("", None)) for part in parts]
    joined = pl.concat_str(trimmed, separator=" ", ignore_nulls=not whole)
    return pl.select(joined.replace("", None)).to_series()
