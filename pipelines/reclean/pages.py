"""From an entry in the fetch log to the page that a run would have made of it with today's source file."""

import json
from collections.abc import Callable, Mapping
from functools import lru_cache
from http import HTTPStatus
from typing import Any, Protocol

from pipelines.formats.json_text import DECODER
from pipelines.pages.page import Page
from pipelines.pages.reader import Reader
from pipelines.source.model import Source
from pipelines.source.recipe import digest
from pipelines.source.templates import params_in
from pipelines.store.reclean.fetch_log import Fetch


class Links(Protocol):
    """What the crawler does with a page's links, done again without fetching any."""

    def parent_of(self, page: Page, listing: Callable[[], Page | None]) -> Mapping[str, Any] | None: ...

    def add_files(self, page: Page, listing: Callable[[], Page | None]) -> None: ...


class LoggedPages:
    """Takes the fetches in order."""

    def __init__(self, source: Source, body_of: Callable[[str], bytes | None], links: Links | None) -> None:
        self._parts, self._links = source.each_part, links
        self._body_of = body_of
        self._readers = [Reader(part) for part in self._parts]
        self._used = [
            params_in([[column.value, column.zone] for column in part.columns.values()]) - part.captured
            for part in self._parts
        ]
        self._params = lru_cache(10_000)(self._params_of)
        self._list: Fetch | None = None
        self._listing: Page | None = None

    def pass_list(self, fetch: Fetch) -> None:
        """The detail pages that follow were linked from this one."""
        self._list, self._listing = fetch, None

    def page(self, fetch: Fetch) -> Page:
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
            page.parent = self._links.parent_of(page, self._last_list) if self._links else page.parent
        return page

    def identity(self, page: Page) -> str:
        """Equal for pages that give the same rows. A query often differs in each run, and seldom matters."""
        part = self._parts[page.part - 1]
        url = page.url if part.captures or self._links or page.is_file else page.url.partition("?")[0]
        params = {name: page.params.get(name) for name in self._used[page.part - 1]}
        return digest(page.hash, page.part, url, page.final_url, page.content_type, params, page.parent)

    def read(self, page: Page) -> None:
        if page.problem or page.status == HTTPStatus.NO_CONTENT:
            return
        if unknown := self._used[page.part - 1] - page.params.keys():
            page.problem = f"it was fetched without {{{min(unknown)}}}, and `params` has no one value for it."
            return
        page.body = self._body_of(page.hash or "")
        self._readers[page.part - 1].read(page)
        if self._links and page.rows:
            self._links.add_files(page, self._last_list)

    def _last_list(self) -> Page | None:
        if self._list and not self._listing:
            self._listing = self.page(self._list)
            self._listing.body = self._body_of(self._list.hash)
        return self._listing

    def _params_of(self, part: int, text: str) -> dict[str, str]:
        """Add those that the file has gained, where the ones that were logged leave no choice."""
        logged: dict[str, str] = json.loads(text)
        if part > len(self._parts) or self._used[part - 1] <= logged.keys():
            return logged
        gained: dict[str, str] = {}
        for choices in self._parts[part - 1].params:
            fitting = [c for c in choices if all(logged.get(name, c[name]) == c[name] for name in c)]
            if fitting:
                gained |= {n: v for n, v in fitting[0].items() if all(c.get(n) == v for c in fitting)}
        return gained | logged
