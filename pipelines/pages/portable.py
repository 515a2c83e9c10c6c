"""A read page on its way to another process. Its parsed document stays behind."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from pipelines.formats.base import Rows
from pipelines.pages.page import Page
from pipelines.pages.reader import Reader


class _LeftBehind(Rows):
    """Knows what cleaning asks of every page. For a raw row, it reads the page again."""

    page: Page
    reader: Reader

    def __init__(self, rows: Rows) -> None:
        self.places, self.rejected, self._names = rows.places, rows.rejected, rows.field_names()
        self.has_header, self.is_relative, self.is_typed = rows.has_header, rows.is_relative, rows.is_typed
        self._raw = {index: rows.raw(index) for index in rows.rejected}

    def cells(self, field: str, *, as_json: bool = False) -> Sequence[Any]:
        return self._again.cells(field, as_json=as_json)

    def raw(self, index: int) -> str:
        return self._raw.get(index) or self._again.raw(index)

    def field_names(self) -> list[str]:
        return self._names

    @cached_property
    def _again(self) -> Rows:
        rows = self.reader.read(self.page).rows
        assert rows is not None
        return rows.origin


def packed(page: Page) -> Page:
    """Return it in a form that pickles."""
    if page.rows is None:
        return page
    return replace(page, rows=replace(page.rows, origin=_LeftBehind(page.rows.origin)))


def unpacked(page: Page, reader: Reader) -> Page:
    if page.rows is not None and isinstance(origin := page.rows.origin, _LeftBehind):
        origin.page, origin.reader = replace(page, rows=None, notes=[]), reader
    return page
