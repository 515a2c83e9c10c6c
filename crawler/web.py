"""All the pages of a `url` source, in order of address, page and link."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from typing import TYPE_CHECKING

from scrapy.crawler import Crawler

from crawler.calls import Start, starts_of
from crawler.fetcher import Fetched, Fetcher
from crawler.link_lists import Link
from crawler.ordering import in_order
from crawler.paging.numbers import Counter
from crawler.paging.pointers import Pointers
from pipelines.errors import PageError
from pipelines.formats.base import ABSENT
from pipelines.page import Page
from pipelines.source.model import Source
from pipelines.source.secrets import Secrets

if TYPE_CHECKING:
    from crawler.linked_files.columns import FileColumns


class Web:
    def __init__(
        self,
        crawler: Crawler,
        source: Source,
        secrets: Secrets,
        files: "FileColumns | None",
        *,
        one_by_one: bool,
    ) -> None:
        self._source, self._secrets, self._files = source, secrets, files
        self._fetcher = Fetcher(crawler, source, secrets)
        if files:
            files.session = self._fetcher.session
        settings, renderer = crawler.settings, self._fetcher.renderer
        width = min(
            2 * settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"),
            settings.getint("CONCURRENT_REQUESTS") or 16,
        )
        # A stream that waits for its turn keeps its browser, so there must be one for each.
        width = 1 if one_by_one else renderer.size if renderer else width
        self._starts_at_once = 1 if source.follow else width
        self._details_at_once = max(width - 1, 1) if source.next and source.next.click else width

    async def pages(self) -> AsyncGenerator[Page]:
        chains = map(self._chain, starts_of(self._source, self._secrets))
        async with aclosing(in_order(chains, self._starts_at_once)) as pages:
            async for page in pages:
                page.problem = page.problem and self._secrets.hide(page.problem)
                yield page

    async def close(self) -> None:
        if self._fetcher.renderer:
            await self._fetcher.renderer.close()

    async def _chain(self, start: Start) -> AsyncGenerator[Page]:
        followed: set[int] = set()
        try:
            async with aclosing(self._paged(start)) as listed:
                async for fetched in listed:
                    yield await self._files.of_web(start, fetched) if self._files else fetched.page
                    details = (self._detail(start, fetched, link) for link in _new(fetched, followed))
                    async with aclosing(in_order(details, self._details_at_once)) as pages:
                        async for page in pages:
                            yield page
        except PageError as error:
            yield Page(self._secrets.hide_in_url(start.address), start.params, problem=str(error))

    def _paged(self, start: Start) -> AsyncGenerator[Fetched]:
        paging = self._source.next
        if paging is None:
            return self._fetcher.each(start.call())
        if paging.click:
            return self._clicked(start, paging.click)
        if paging.counts:
            return Counter(paging, self._source.rows, start, self._fetcher).pages()
        return Pointers(paging, start, self._fetcher).pages()

    async def _clicked(self, start: Start, button: str) -> AsyncGenerator[Fetched]:
        is_first = True
        async with aclosing(self._fetcher.each(start.call())) as pages:
            async for fetched in pages:
                if (
                    is_first
                    and fetched.count
                    and fetched.document
                    and fetched.document.find(button) is ABSENT
                ):
                    fetched.page.notes.append(
                        f'a first page has no "{button}" to click, so it was taken for the last'
                    )
                is_first = False
                yield fetched

    async def _detail(self, start: Start, listing: Fetched, link: Link) -> AsyncGenerator[Page]:
        try:
            call = start.linked(
                listing.call.as_get(), listing.absolute(link.target), found_at=listing.final_url
            )
        except PageError as error:
            yield Page(
                self._secrets.hide_in_url(link.target), start.params, parent=link.parent, problem=str(error)
            )
        else:
            fetched = await self._fetcher.one(call, link.parent)
            yield await self._files.of_web(start, fetched, listing) if self._files else fetched.page


def _new(listing: Fetched, followed: set[int]) -> Iterator[Link]:
    """A list often links to a page twice, by its name and by its picture."""
    for link in listing.links:
        place = listing.final_url if not link.target.startswith(("/", "http:", "https:")) else ""
        identity = hash((place.partition("?")[0], link.target, repr(link.parent)))
        if identity not in followed:
            followed.add(identity)
            yield link
