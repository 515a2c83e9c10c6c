"""Gives each page the files that its `type: file` columns link to."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncGenerator, Callable, Iterable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urldefrag

from scrapy.crawler import Crawler

from cleaning.cells import clean_column
from cleaning.columns import Flag
from crawler.closing import is_closing
from crawler.downloads.hosts import is_own
from crawler.linked_files.local import path_link, read_inside
from crawler.linked_files.pipeline import LinkedFilesPipeline
from crawler.linked_files.shelf import Shelf, Unavailable, is_url
from crawler.walks.calls import Call, Start, starts_of
from crawler.walks.fetcher import Fetched
from pipelines.errors import PageError
from pipelines.formats.base import excerpt
from pipelines.media import require_media
from pipelines.pages.page import LinkedFile, Page
from pipelines.pages.reader import PARENT
from pipelines.source.checks import is_web_address
from pipelines.source.load import SourceFile
from pipelines.source.model import Source
from pipelines.source.secrets import Secrets
from pipelines.wording import plural

if TYPE_CHECKING:
    from crawler.walks.login import Session

# From a column's name and a cell's text to a link, and from a link to its request.
Resolve = Callable[[str, str], str]
CallFor = Callable[[str], Call]

# As with drift, fewer dead links than this can be chance.
_LEAST_FOR_ALL = 3
_DEAD = (Flag.BAD_LINK, Flag.NO_FILE)


class FileColumns:
    def __init__(
        self,
        crawler: Crawler,
        file: SourceFile,
        source: Source,
        secrets: Secrets,
        met: dict[str, Flag | None],
    ) -> None:
        """`met` has what became of each link in this run. The parts of a source share it."""
        settings = crawler.settings
        self.session: Session | None = None
        self._crawler, self._source, self._secrets, self._folder = crawler, source, secrets, file.folder
        self._names = [name for name, column in source.columns.items() if column.type == "file"]
        dedup = file.source.dedup
        if dedup and dedup.match and set(self._names) & set(dedup.options.match or source.columns):
            require_media()
        self._shelf = Shelf(file.folder, str(settings["FILES_STORE"] or "files"), file.name)
        self._is_preview = settings.getbool("GLEANERY_PREVIEW")
        # Each download is held in memory until it is whole.
        self._width = 2 * settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        self._turns = asyncio.Semaphore(self._width)
        self._met = met

    async def of_web(self, start: Start, fetched: Fetched, listing: Fetched | None = None) -> Page:
        """`listing` is the list that led to a detail page."""

        def resolve(name: str, cell: str) -> str:
            is_listed = any(field.startswith(PARENT) for field in self._source.fields_of(name))
            try:
                url = (listing if listing and is_listed else fetched).absolute(cell)
            except PageError:
                url = ""
            return self._web_link(url, start.restore(url, url=True))

        call_for = partial(start.linked, fetched.call.as_get(), found_at=fetched.final_url)
        return await self._with_files(fetched.page, resolve, call_for)

    async def of_local(self, page: Page, path: Path) -> Page:
        def resolve(_: str, cell: str) -> str:
            return self._web_link(cell, cell) if is_url(cell) else path_link(cell, path, self._folder)

        return await self._with_files(page, resolve, self._call_without_page)

    async def retried(self, owed: Iterable[tuple[str, str]]) -> AsyncGenerator[Page]:
        """Yield a page for each column and link that failed before, and that this run has not met."""
        for name, link in owed:
            if name in self._names and link not in self._met and not is_closing(self._crawler):
                file = await self._file(name, link, self._call_without_page)
                problem = file.problem if file.flag == Flag.NOT_FETCHED else None
                yield Page(link, kind="none", files={name: {link: file}}, problem=problem)

    def notes(self) -> list[str]:
        flags = sorted(flag for flag in self._met.values() if flag)
        kinds = ", ".join(f"{flags.count(flag):,} {flag}" for flag in dict.fromkeys(flags))
        return [f"{plural(len(flags), 'file')} not kept ({kinds}): see gleanery_files"] if flags else []

    @cached_property
    def _pipeline(self) -> LinkedFilesPipeline:
        return LinkedFilesPipeline(self._crawler, self._shelf, self._secrets)

    def _web_link(self, url: str, with_secrets: str) -> str:
        if not is_web_address(with_secrets):
            raise Unavailable(Flag.BAD_LINK, "the link is no http or https address.")
        return self._secrets.hide_in_url(urldefrag(url).url)

    def _call_without_page(self, link: str) -> Call:
        if self._source.files:
            return Call(link, link)
        starts = partial(starts_of, self._source, self._secrets)
        own = (start for start in starts() if is_own(start.restore(link, url=True), start.address))
        start = next(own, None) or next(starts())
        return start.linked(start.call().as_get(), link, found_at=start.address)

    async def _with_files(self, page: Page, resolve: Resolve, call_for: CallFor) -> Page:
        """Return a copy, since paging would take a file's problem for the page's."""
        if not page.rows:
            return page
        cells = (
            (name, cell)
            for name in self._names
            for cell in clean_column(page.rows.cells[name], self._source.specs[name])
            .values.drop_nulls()
            .unique(maintain_order=True)
        )
        files: dict[str, dict[str, LinkedFile]] = defaultdict(dict)

        async def work() -> None:
            for name, cell in cells:
                try:
                    link = resolve(name, cell)
                except Unavailable as error:
                    files[name][cell] = self._failed(cell, error)
                else:
                    files[name][cell] = await self._file(name, link, call_for)

        await asyncio.gather(*(work() for _ in range(self._width)))
        problems = [page.problem, *(self._problem(name, files[name].values()) for name in sorted(files))]
        return replace(page, files=files, problem=" ".join(filter(None, problems)) or None)

    async def _file(self, name: str, link: str, call_for: CallFor) -> LinkedFile:
        if self._is_preview:
            return LinkedFile(link)
        self._met[link] = None
        try:
            if not (file := self._shelf.find(link)):
                async with self._turns:
                    await self._fetch(link, self._source.columns[name].max_size, call_for)
            return (
                file
                or self._shelf.find(link)
                or self._failed(link, Unavailable(Flag.NOT_FETCHED, "it was not kept."))
            )
        except Unavailable as error:
            return self._failed(link, error)
        except (PageError, OSError, ValueError) as error:
            return self._failed(link, Unavailable(Flag.NOT_FETCHED, str(error)))

    async def _fetch(self, link: str, limit: int, call_for: CallFor) -> None:
        if is_closing(self._crawler):
            raise PageError("the run was stopped first.")
        if self._source.files and not is_url(link):
            await asyncio.to_thread(lambda: self._shelf.keep(link, read_inside(link, self._folder, limit)))
        else:
            await self._pipeline.fetch(link, call_for(link), limit, self.session)

    def _failed(self, link: str, error: Unavailable) -> LinkedFile:
        self._met[link] = error.flag
        return LinkedFile(link, flag=error.flag, problem=self._secrets.hide_in_url(str(error)))

    def _problem(self, name: str, found: Iterable[LinkedFile]) -> str | None:
        """A file that may yet come makes the run incomplete. A dead link is a bad cell, unless all are."""
        files = sorted(found, key=lambda file: file.link)
        if failed := [file for file in files if file.flag == Flag.NOT_FETCHED]:
            more = f" and {len(failed) - 1:,} more" if failed[1:] else ""
            return f"column {name}: {excerpt(failed[0].link, 200)}{more}: {failed[0].problem}"
        are_dead = len(files) >= _LEAST_FOR_ALL and all(file.flag in _DEAD for file in files)
        if are_dead and not self._source.columns[name].optional:
            example = f"{excerpt(files[0].link, 200)}: {files[0].problem}"
            return f"column {name}: none of {len(files):,} links leads to a file, like {example}"
        return None
