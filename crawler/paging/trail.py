"""The bookmarks that a window's pages leave, and taking the window up again at one of them."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from zlib import crc32

from crawler.walks.fetcher import Fetched
from crawler.walks.link_lists import Link
from pipelines.errors import PageError
from pipelines.pages.page import Page
from pipelines.position.marks import Window
from pipelines.position.model import Bookmark

Pager = Callable[[Bookmark | None], AsyncGenerator[Fetched]]

_EXPIRED = (400, 401, 403, 404, 409, 410, 422)


class Trail:
    def __init__(self, window: Window, recipe: str) -> None:
        """`recipe` is a digest of how the pages are asked for and read."""
        self._window, self._recipe = window, recipe
        self._left = window.bookmark if window.bookmark and window.bookmark["recipe"] == recipe else {}
        # The rows or links on the pages so far, and the totals that the first and the last of them gave.
        self.rows = 0
        self.totals: list[int] = []
        self._pages = 0
        self._here: Bookmark = {}

    def is_done(self) -> bool:
        """Whether an earlier run stored the window's last page."""
        if self._left.get("last_of") != self._bounds:
            return False
        self.rows, self.totals = self._left["rows"] + self._left["count"], self._left["totals"]
        return True

    async def pages(self, pager: Pager) -> AsyncGenerator[Fetched]:
        """Go on from the last stored page if it still has one of its rows. If not, rows may have moved."""
        if place := self._left.get("place"):
            async with aclosing(pager(place)) as pages:
                if opening := await self._opening(pages):
                    self.rows, self.totals = self._left["rows"], self._left["totals"]
                    self._pages = self._left["pages_before"]
                    while opening:
                        yield opening.pop(0)
                    async for fetched in pages:
                        yield fetched
                    return
        async with aclosing(pager(None)) as pages:
            async for fetched in pages:
                if place and not self._pages:
                    fetched.page.notes.append("the paging could not be resumed, and began again")
                yield fetched

    def mark(self, fetched: Fetched, page: Page, *, is_paged: bool, has_details: bool) -> None:
        """Give a bookmark to a page of rows or of links."""
        self._here = {"recipe": self._recipe, "pages_before": self._pages, "place": fetched.place}
        self._here |= {"rows": self.rows, "count": fetched.count, "totals": self.totals}
        self.rows += fetched.count
        if is_paged:
            page.outline = fetched.outline
            self._here["ends"] = fetched.outline.ends
        if not has_details and (fetched.is_last or not is_paged):
            self._here["last_of"] = self._bounds
        # A hole or an empty page is no place to find again.
        self._stamp(page, is_place=bool(fetched.count) or "last_of" in self._here)

    def links_done(self, links: list[Link], listing: Page) -> int:
        """Return how many of the list's first links an earlier run has followed."""
        count, checksum = self._left.get("links", (0, 0))
        if not count or self._here["pages_before"] != self._left["pages_before"]:
            return 0
        if count > len(links) or checksum != _checksum(links[:count]):
            return 0
        self._pages, self._here["links"] = self._left["pages"], (count, checksum)
        listing.bookmark = self._here | {"pages": self._pages}
        return int(count)

    def mark_detail(self, page: Page, links: list[Link], at: int) -> None:
        count, checksum = self._here.get("links", (0, 0))
        self._here["links"] = (at + 1, _checksum(links[count : at + 1], checksum))
        self._stamp(page, is_place=True)

    @property
    def _bounds(self) -> str:
        return f"{self._window.start} {self._window.end}"

    def _stamp(self, page: Page, *, is_place: bool) -> None:
        self._pages += 1
        page.is_repeat = self._pages <= self._left.get("pages", 0)
        page.bookmark = self._here | {"pages": self._pages} if is_place else None

    async def _opening(self, pages: AsyncGenerator[Fetched]) -> list[Fetched]:
        """Return the last stored page and the one after it, or nothing if they cannot be trusted."""
        try:
            again = await anext(pages, None)
        except PageError:
            return []
        if again is None or again.page.problem or not again.has_any(self._left["ends"]):
            return []
        if again.links:
            return [again]
        following = await anext(pages, None)
        if following and following.page.problem and following.page.status in _EXPIRED:
            return []
        return [again, following] if following else [again]


def _checksum(links: list[Link], before: int = 0) -> int:
    for link in links:
        before = crc32(f"{link.target}\n".encode(errors="replace"), before)
    return before
