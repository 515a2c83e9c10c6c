"""Reads a logged page from its body. It needs no database, so a worker can do it."""

from collections.abc import Callable
from http import HTTPStatus

from pipelines.pages.page import Page
from pipelines.pages.reader import Reader
from pipelines.source.model import Source
from pipelines.source.templates import params_in


class Readers:
    def __init__(self, source: Source) -> None:
        self._readers = [Reader(part) for part in source.each_part]
        self._params = [
            params_in([[column.value, column.zone] for column in part.columns.values()]) - part.captured
            for part in source.each_part
        ]

    def of(self, page: Page) -> Reader:
        return self._readers[page.part - 1]

    def params_used(self, part: int) -> set[str]:
        """Return those of a request that reach its rows."""
        return self._params[part - 1]

    def read(self, page: Page, body_of: Callable[[str], bytes | None]) -> Page:
        if page.problem or page.status == HTTPStatus.NO_CONTENT:
            return page
        if unknown := self.params_used(page.part) - page.params.keys():
            page.problem = f"it was fetched without {{{min(unknown)}}}, and `params` has no one value for it."
            return page
        page.body = body_of(page.hash or "")
        return self.of(page).read(page)
