"""A lead's addresses and files, whose pages come from hands."""

from collections.abc import AsyncGenerator, Iterable, Iterator
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import partial

from scrapy.crawler import Crawler

from crawler.cluster.lead import Lead
from crawler.cluster.link import link_of
from crawler.cluster.shares import FileShare, WindowShare, can_be_shared
from crawler.passes.origin import Address, Entries, Origin
from crawler.walks.calls import Start, starts_of
from crawler.walks.local_files import Listed, LocalFiles
from crawler.walks.ordering import in_order
from crawler.walks.web import Web
from pipelines.errors import PageError
from pipelines.pages.page import Page
from pipelines.pages.reader import Reader
from pipelines.position.marks import Window, WindowEnd
from pipelines.source.model import Source

# Each share under way holds a piece in the lead's memory.
_MOST_SHARES = 64
_FILES_IN_A_SHARE, _BYTES_IN_A_SHARE = 100, 4 * 2**20


async def spread(crawler: Crawler, source: Source, origins: list[Origin]) -> list[Origin]:
    link = link_of(crawler)
    lead = Lead(link, len(await (await link.client()).nthreads()))

    def shared(origin: Origin) -> Origin:
        if lead.workers < 2 or not can_be_shared(source, origin.part):
            return origin
        if isinstance(origin, Web):
            return _SpreadWeb(origin, lead)
        assert isinstance(origin, LocalFiles)
        return _SpreadFiles(origin, lead)

    return list(map(shared, origins))


class _SpreadWeb:
    def __init__(self, web: Web, lead: Lead) -> None:
        self._walker, self._lead, self._reader = web.walker, lead, Reader(web.part)
        self.part, self.width = web.part, min(web.width * lead.workers, _MOST_SHARES)

    def addresses(self) -> Iterator[Address]:
        for start in starts_of(self.part, self._walker.secrets):
            yield Address(self._walker.key_of(start), self, partial(self._walk, start))

    def _walk(self, start: Start, window: Window) -> Entries:
        return (self._walker.walk if self._lead.keeps_next() else self._walk_elsewhere)(start, window)

    async def _walk_elsewhere(self, start: Start, window: Window) -> Entries:
        """The writer knows a window by its identity, which does not survive the journey."""
        share = WindowShare(self._walker.number, window)
        try:
            async with aclosing(self._lead.entries(share, self._reader)) as entries:
                async for entry in entries:
                    assert isinstance(entry, Page | WindowEnd)
                    yield replace(entry, window=window)
                    if isinstance(entry, WindowEnd):
                        return
        except PageError as error:
            page = self._walker.failure(start.during(window.start, window.end), error)
            yield replace(page, window=window)
            yield WindowEnd(window, page.url)


class _SpreadFiles:
    width = 1

    def __init__(self, files: LocalFiles, lead: Lead) -> None:
        self._files, self._lead, self._reader, self.part = files, lead, Reader(files.part), files.part

    def addresses(self) -> Iterator[Address]:
        yield self._files.address(self, self._pages)

    def _pages(self, listed: Iterable[Listed]) -> AsyncGenerator[Page]:
        read = (
            self._files.pages(share) if self._lead.keeps_next() else self._read_elsewhere(share)
            for share in self._shares(listed)
        )
        return in_order(read, min(2 * self._lead.workers, _MOST_SHARES))

    def _shares(self, listed: Iterable[Listed]) -> Iterator[list[Listed]]:
        share, size = [], 0
        for file in listed:
            share.append(file)
            with suppress(OSError):
                size += (self._files.folder / file.name).stat().st_size
            if len(share) == _FILES_IN_A_SHARE or size >= _BYTES_IN_A_SHARE:
                yield share
                share, size = [], 0
        if share:
            yield share

    async def _read_elsewhere(self, files: list[Listed]) -> AsyncGenerator[Page]:
        done = 0
        try:
            async with aclosing(
                self._lead.entries(FileShare(self._files.number, files), self._reader)
            ) as pages:
                async for page in pages:
                    assert isinstance(page, Page)
                    done += 1
                    yield page
        except PageError as error:
            yield replace(self._files.page(files[min(done, len(files) - 1)]), problem=str(error))
