"""From an entry in the fetch log to the page that a run would have made of it with today's source file."""

import json
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any, Protocol

from pipelines.formats.json_text import DECODER
from pipelines.pages.page import Page
from pipelines.reclean.reading import Readers
from pipelines.source.model import Source
from pipelines.source.recipe import digest
from pipelines.store.reclean.fetch_log import Fetch


class LinkResolver(Protocol):
    """What the crawler does with a page's links, done again without fetching any."""

    def parent_of(self, page: Page, listing: Callable[[], Page | None]) -> Mapping[str, Any] | None: ...

    def add_files(self, page: Page, listing: Callable[[], Page | None]) -> None: ...


class LoggedPages:
    """A `listing` is the list of links that came last before a page."""

    def __init__(
        self, source: Source, body_of: Callable[[str], bytes | None], links: LinkResolver | None
    ) -> None:
        self._parts, self._links, self._body_of = source.each_part, links, body_of
        self.readers = Readers(source)
        self._params = lru_cache(10_000)(self._params_of)
        self._list = lru_cache(1)(self._list_of)

    def page(self, fetch: Fetch, listing: Fetch | None) -> Page:
        """Return it without its body."""
        page = Page(
            fetch.url,
            self._params(fetch.part, fetch.params),
            status=fetch.status,
            content_type=fetch.content_type or "",
            kind=fetch.kind,
            part=fetch.part,
            final_url=fetch.final_url,
            fetched=fetch.fetched_at,
            is_top_up=bool(fetch.top_up),
            fetch=fetch.id,
            _hash=fetch.hash,
        )
        if fetch.part > len(self._parts):
            page.part, page.problem = 1, "its part is no longer in `parts`."
        elif fetch.kind == "detail":
            page.parent = DECODER.decode(fetch.parent or "{}")
            if self._links:
                page.parent = self._links.parent_of(page, partial(self._list, listing))
        return page

    def identity(self, page: Page) -> str:
        """Equal for pages that give the same rows. A query often differs in each run, and seldom matters."""
        part = self._parts[page.part - 1]
        url = page.url if part.captures or self._links or page.is_file else page.url.partition("?")[0]
        params = {name: page.params.get(name) for name in self.readers.params_used(page.part)}
        return digest(page.hash, page.part, url, page.final_url, page.content_type, params, page.parent)

    def read(self, page: Page) -> Page:
        return self.readers.read(page, self._body_of)

    def add_files(self, page: Page, listing: Fetch | None) -> None:
        if self._links and page.rows:
            self._links.add_files(page, partial(self._list, listing))

    def _list_of(self, listing: Fetch | None) -> Page | None:
        if not listing:
            return None
        page = self.page(listing, None)
        page.body = self._body_of(listing.hash)
        return page

    def _params_of(self, part: int, text: str) -> dict[str, str]:
        """Add those that the file has gained, where the ones that were logged leave no choice."""
        logged: dict[str, str] = json.loads(text)
        if part > len(self._parts) or self.readers.params_used(part) <= logged.keys():
            return logged
        gained: dict[str, str] = {}
        for choices in self._parts[part - 1].params:
            fitting = [c for c in choices if all(logged.get(name, c[name]) == c[name] for name in c)]
            if fitting:
                gained |= {n: v for n, v in fitting[0].items() if all(c.get(n) == v for c in fitting)}
        return gained | logged
