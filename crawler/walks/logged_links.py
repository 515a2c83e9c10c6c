"""For `reclean`: the links of a logged page, matched with what was fetched for them at the time."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import urldefrag

from cleaning.cells import clean_column
from cleaning.columns import Flag
from crawler.linked_files.local import path_link
from crawler.linked_files.shelf import Unavailable, is_url
from crawler.walks.calls import Call
from crawler.walks.fetcher import Fetched
from crawler.walks.link_lists import read_links
from pipelines.errors import GleaneryError, PageError
from pipelines.pages.page import LinkedFile, Page
from pipelines.pages.reader import PARENT, Reader
from pipelines.source.checks import is_web_address
from pipelines.source.load import SourceFile
from pipelines.source.secrets import Secrets

Listing = Callable[[], Page | None]
FilesOf = Callable[[Sequence[str]], Mapping[str, LinkedFile]]


class LoggedLinks:
    def __init__(self, file: SourceFile, files_of: FilesOf) -> None:
        self._source_file, self._parts, self._files_of = file, file.source.each_part, files_of
        self._readers = [Reader(part) for part in self._parts]
        self._listing: tuple[Page, Fetched] | None = None
        self._parents: dict[str, list[Mapping[str, Any]]] | None = None

    def parent_of(self, page: Page, listing: Listing) -> Mapping[str, Any] | None:
        """Only the fields that were then declared are logged of the list's row. Others come from the list."""
        logged, source, reader = page.parent or {}, self._parts[page.part - 1], self._readers[page.part - 1]
        if not source.follow or set(reader.parent_fields) <= logged.keys():
            return logged
        if not (fetched := self._opened_list(listing)) or not fetched.document:
            return logged
        if self._parents is None:
            self._parents = {}
            with suppress(PageError):
                for link in read_links(fetched.page, fetched.document, source, reader.parent_fields):
                    with suppress(PageError):
                        self._parents.setdefault(self._absolute(fetched, link.target), []).append(link.parent)
        rows = self._parents.get(urldefrag(page.url).url, [])
        return next((row for row in rows if all(row.get(f, v) == v for f, v in logged.items())), logged)

    def add_files(self, page: Page, listing: Listing) -> None:
        """A link that is new is marked as not fetched, so the next run gets it."""
        source, files = self._parts[page.part - 1], {}
        names = [name for name, column in source.columns.items() if column.type == "file"]
        if not (names and page.rows):
            return
        own = None if page.is_file else self._opened(page)
        for name in names:
            is_listed = page.parent is not None and any(f.startswith(PARENT) for f in source.fields_of(name))
            holder = (self._opened_list(listing) if is_listed else None) or own
            cells = clean_column(page.rows.cells[name], source.specs[name]).values.drop_nulls().unique()
            found = {cell: self._file(cell, page, holder) for cell in cells}
            known = self._files_of([file.link for file in found.values()])
            files[name] = {cell: known.get(file.link, file) for cell, file in found.items()}
        page.files = files

    def _file(self, cell: str, page: Page, holder: Fetched | None) -> LinkedFile:
        try:
            if holder or is_url(cell):
                link = self._absolute(holder, cell) if holder else urldefrag(cell).url
                if not (link.startswith("${") or is_web_address(link)):
                    raise PageError
            else:
                folder = self._source_file.folder
                link = path_link(cell, folder / page.url, folder)
        except (PageError, ValueError, Unavailable) as error:
            problem = (
                str(error) if isinstance(error, Unavailable) else "the link is no http or https address."
            )
            return LinkedFile(cell, flag=Flag.BAD_LINK, problem=problem)
        return LinkedFile(link, flag=Flag.NOT_FETCHED, problem="it has not been asked for yet.")

    def _absolute(self, holder: Fetched, link: str) -> str:
        url = urldefrag(holder.absolute(link)).url
        return url if holder.call.url == _address(holder.page) else self._secrets.hide_in_url(url)

    @cached_property
    def _secrets(self) -> Secrets:
        return self._source_file.secrets()

    def _revealed(self, url: str) -> str:
        """A link cannot be joined to an address whose origin is hidden in a secret."""
        if not url.startswith("${"):
            return url
        if not is_web_address(revealed := self._secrets.restore(url, self._secrets.values, url=True)):
            raise GleaneryError(
                f"{self._source_file.name}: the links of {url} cannot be followed, "
                "since the source file no longer has that secret as an address."
            )
        return revealed

    def _opened_list(self, listing: Listing) -> Fetched | None:
        if not (page := listing()):
            return None
        if not self._listing or self._listing[0] is not page:
            self._listing, self._parents = (page, self._opened(page)), None
        return self._listing[1]

    def _opened(self, page: Page) -> Fetched:
        url, reader = self._revealed(_address(page)), self._readers[page.part - 1]
        fetched = Fetched(Call(url, url), page)
        with suppress(PageError):
            is_list = page.kind == "list"
            fetched.document = reader.open(page, reader.body_of(page), is_list=is_list) if page.body else None
        return fetched


def _address(page: Page) -> str:
    return page.final_url or page.url
