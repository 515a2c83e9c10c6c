"""The pages of one window of one address, in order of page and link."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from crawler.paging.backwards import Backwards
from crawler.paging.numbers import Counter
from crawler.paging.pointers import Pointers
from crawler.paging.totals import shortfall, totals_after
from crawler.paging.trail import Trail
from crawler.passes.origin import Entries
from crawler.top_ups.habits import Habits
from crawler.walks.calls import Call, Start
from crawler.walks.fetcher import Fetched, Fetcher
from crawler.walks.ordering import in_order
from pipelines.errors import PageError
from pipelines.formats.base import ABSENT
from pipelines.pages.page import Page
from pipelines.position.marks import Window, WindowEnd
from pipelines.position.model import Bookmark
from pipelines.source.model import Source
from pipelines.source.recipe import digest
from pipelines.source.secrets import Secrets

if TYPE_CHECKING:
    from crawler.linked_files.columns import FileColumns


@dataclass(frozen=True, repr=False)
class Walker:
    part: Source
    number: int
    # A digest of how the pages are asked for and read.
    recipe: str
    secrets: Secrets
    fetcher: Fetcher
    files: "FileColumns | None"
    details_at_once: int
    # It is shown each page, if there are top-ups to come.
    habits: Habits | None

    async def walk(self, start: Start, window: Window) -> Entries:
        start, trail = start.during(window.start, window.end), Trail(window, self.recipe)
        url, is_whole = None, True
        if not trail.is_done():
            async with aclosing(self._chain(start, window, trail)) as pages:
                async for page in pages:
                    page.window, page.problem = window, page.problem and self.secrets.hide(page.problem)
                    url, is_whole = url or page.url, is_whole and not page.problem
                    yield page
        problem = shortfall(trail.rows, trail.totals) if is_whole else None
        yield WindowEnd(window, url or self._shown(start), problem)

    async def _chain(self, start: Start, window: Window, trail: Trail) -> AsyncGenerator[Page]:
        part, followed = self.part, set[int]()
        try:
            async with aclosing(trail.pages(partial(self._paged, start, window))) as listed:
                async for fetched in listed:
                    if self.habits:
                        self.habits.learn(start, fetched, rows_before=trail.rows)
                    if part.expect.total:
                        trail.totals = totals_after(fetched, part.expect.total, trail.totals)
                    page = await self.files.of_web(start, fetched) if self.files else fetched.page
                    trail.mark(fetched, page, is_paged=bool(part.next), has_details=bool(part.follow))
                    done = trail.links_done(fetched.links, page)
                    yield page
                    new = (at for at in _new(fetched, followed) if at >= done)
                    details = (self._detail(start, fetched, at) for at in new)
                    async with aclosing(in_order(details, self.details_at_once)) as pages:
                        async for at, page in pages:
                            trail.mark_detail(page, fetched.links, at)
                            yield page
        except PageError as error:
            yield self.failure(start, error)

    def key_of(self, start: Start) -> str:
        return digest(self.number, start.key)

    def failure(self, start: Start, error: PageError) -> Page:
        return Page(self._shown(start), start.params, part=self.number, problem=str(error))

    def _shown(self, start: Start) -> str:
        return self.secrets.hide_in_url(start.address)

    def _paged(self, start: Start, window: Window, place: Bookmark | None) -> AsyncGenerator[Fetched]:
        paging = self.part.next
        if paging is None:
            return self.fetcher.each(start.call())
        if paging.click:
            return self._clicked(start, paging.click)
        if paging.back:
            return Backwards(self.part, start, window, self.fetcher).pages(place)
        if paging.counts:
            return Counter(paging, self.part.rows, start, self.fetcher).pages(place)
        return Pointers(paging, start, self.fetcher, self.secrets).pages(place)

    async def _clicked(self, start: Start, button: str) -> AsyncGenerator[Fetched]:
        is_first = True
        async with aclosing(self.fetcher.each(start.call())) as pages:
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

    async def _detail(self, start: Start, listing: Fetched, at: int) -> AsyncGenerator[tuple[int, Page]]:
        link = listing.links[at]
        try:
            call = start.linked(
                listing.call.as_get(), listing.absolute(link.target), found_at=listing.final_url
            )
        except PageError as error:
            page = self.fetcher.page(Call(link.target, "", params=start.params), link.parent)
            yield at, replace(page, problem=str(error))
        else:
            fetched = await self.fetcher.one(call, link.parent)
            yield at, await self.files.of_web(start, fetched, listing) if self.files else fetched.page


def _new(listing: Fetched, followed: set[int]) -> Iterator[int]:
    """A list often links to a page twice, by its name and by its picture."""
    for at, link in enumerate(listing.links):
        place = listing.final_url if not link.target.startswith(("/", "http:", "https:")) else ""
        identity = hash((place.partition("?")[0], link.target, repr(link.parent)))
        if identity not in followed:
            followed.add(identity)
            yield at
